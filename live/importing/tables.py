"""A table, and finding it among the lines of a file by its shape."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, zip_longest
from statistics import median_high
from typing import Any, Literal, NamedTuple

from live.errors import Invalid
from live.importing.cells import is_blank, is_number, is_word, says_no_result
from live.importing.choices import Choices

Row = tuple[int, list[Any] | Invalid]
"""A line's number, and its cells or what is wrong with it."""
IsHeader = Callable[[list[str]], bool]

ABSENT = -1
"""The index of a column that the file lacks. Each row ends in an extra empty cell, which this picks."""
MAX_COLUMNS = 1000
SAMPLE = 1000
"""The first so many rows show what a column holds."""
_TITLE_LINES = 50


class Section(NamedTuple):
    """One of several tables that stand below one another."""

    title: str
    headings: list[str]
    header_line: int
    lines: range
    """Those of its rows."""


@dataclass
class Table:
    kind: Literal["csv", "json", "workbook"]
    all_rows: Callable[[], Iterable[Row]]
    headings: list[str]
    """Empty text where a column has none."""
    header_line: int = 0
    separator: str = ""
    is_guess: bool = False
    """Whether the first row was taken for the header only for want of a better one."""
    sections: Sequence[Section] = ()
    """If the file has several tables, those that are to be read."""

    def rows(self) -> Iterator[Row]:
        """Those below the header. Each has one empty cell more than there are columns, for ABSENT."""
        width = len(self.headings)
        for line, cells in self.all_rows():
            if line <= self.header_line or (self.sections and line not in self.section_at(line).lines):
                continue
            if isinstance(cells, Invalid):
                yield line, cells
            elif len(cells) > width and self.separator and not is_blank(cells[width]):
                advice = f"quote any value that holds {self.separator!r}"
                yield line, Invalid(f"it has more cells than the header's {width}: {advice}")
            else:
                yield line, cells[:width] + [""] * (1 + max(0, width - len(cells)))

    def section_at(self, line: int) -> Section:
        return self.sections[bisect(self.sections, line, key=lambda section: section.lines.start) - 1]

    @cached_property
    def sample(self) -> list[list[Any]]:
        return [cells for _, cells in islice(self.rows(), SAMPLE) if isinstance(cells, list)]

    @cached_property
    def beside(self) -> set[int]:
        """The columns of notes and legends: an empty column sets them apart, and they fill other rows."""
        rows_in = [
            {row for row, cells in enumerate(self.sample) if not is_blank(cells[n])}
            for n in range(len(self.headings))
        ]
        runs = groupby(range(len(rows_in)), lambda n: bool(rows_in[n] or self.headings[n]))
        blocks = [[*columns] for is_filled, columns in runs if is_filled]
        if self.kind == "json" or len(blocks) < 2:
            return set()
        main = max(blocks, key=lambda block: sum(len(rows_in[n]) for n in block))
        ours = set().union(*(rows_in[n] for n in main))

        def is_beside(block: list[int]) -> bool:
            theirs = set().union(*(rows_in[n] for n in block))
            is_one_column_of_ours = len(block) == 1 and self.headings[block[0]]
            return not (theirs <= ours and (2 * len(theirs) > len(ours) or is_one_column_of_ours))

        return {n for block in blocks if block is not main and is_beside(block) for n in block}

    @cached_property
    def labels(self) -> list[str]:
        """What the user calls each column: its heading if that is unique, or else its number."""
        headings = enumerate(self.headings, 1)
        return [text if text and self.headings.count(text) == 1 else f"Column {n}" for n, text in headings]

    def titles(self) -> int:
        return sum(line < self.header_line for line, _ in islice(self.all_rows(), _TITLE_LINES))


def texts(cells: list[Any]) -> list[str]:
    """A row as headings."""
    return [" ".join(str(cell).split()) for cell in cells[:MAX_COLUMNS]]


def filled(cells: list[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


class _Line(NamedTuple):
    number: int
    cells: list[str]
    split: Table


def with_header(splits: list[Table], choices: Choices, is_header: IsHeader) -> Table:
    """`splits` are the ways to cut the file's lines into cells.

    A line with known headings decides among them. Failing that, it is the one that cuts the most lines.
    """
    top = sorted(_first_lines(splits, choices.header_line), key=lambda line: (line.number, -len(line.cells)))
    if not top:
        raise Invalid("the file is empty")
    is_told = choices.header or choices.header_line is not None
    header = None if is_told else next((line for line in top if is_header(line.cells)), None)
    cut_lines = [sum(len(line.cells) > 1 for line in top if line.split is split) for split in splits]
    table = header.split if header else splits[cut_lines.index(max(cut_lines))]
    top = [line for line in top if line.split is table] or top
    if choices.header_line:
        if not (header := next((line for line in top if line.number == choices.header_line), None)):
            raise Invalid(f"header_line is {choices.header_line}: that line of the file is empty")
    elif not (header or is_told or (header := _words_above_numbers(top))):
        header, table.is_guess = _first_full_row(top, is_header), True
    table.header_line = header.number if header else 0
    widths = {len(line.cells) for line in top if line.number >= table.header_line}
    if choices.header:
        table.headings = choices.header.split(",")
    else:
        table.headings = header.cells if header else [""] * max(widths)
    # Where lines differ in length, a cell past the last heading tells of a separator inside a value.
    while header and len(widths) > 1 and len(table.headings) > 1 and not table.headings[-1]:
        table.headings.pop()
    return table


def _first_lines(splits: list[Table], header_line: int | None) -> Iterator[_Line]:
    for split in splits:
        with suppress(Invalid):  # An open quote is reported when the rows are read.
            rows = (row for row in split.all_rows() if row[0] >= (header_line or 0))
            for number, cells in islice(rows, _TITLE_LINES):
                if isinstance(cells, list):
                    yield _Line(number, texts(cells), split)


def _words_above_numbers(top: list[_Line]) -> _Line | None:
    """Of the lines above the first row of numbers, the one with the most words in columns of numbers."""
    wide = [line for line in top if filled(line.cells) > 1]
    if not wide:
        return None
    columns = ([*filter(None, column)] for column in zip_longest(*(line.cells for line in wide)))
    numeric = [n for n, cells in enumerate(columns) if cells and 2 * sum(map(is_number, cells)) >= len(cells)]
    usual = median_high(filled(line.cells) for line in wide)
    best, most = None, (0, 0)
    for line in (line for line in wide if 2 * len(line.cells) > usual):
        cells = [line.cells[n] for n in numeric if line.cells[n:]]
        merit = sum(map(is_word, cells)), filled(line.cells)
        if merit[0] and merit >= most:
            best, most = line, merit
        elif 2 * merit[1] > usual and (not merit[0] or any(map(is_number, cells))):
            break
    return best


def _first_full_row(top: list[_Line], is_header: IsHeader) -> _Line | None:
    """None if it holds a score and no heading for the players."""
    usual = median_high(filled(line.cells) for line in top)
    first = next(line for line in top if filled(line.cells) >= usual)
    is_numbered = any(is_number(cell) or says_no_result(cell) for cell in first.cells)
    return None if is_numbered and not is_header([*first.cells, "score"]) else first
