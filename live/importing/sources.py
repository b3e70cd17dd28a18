"""A file of any kind as one table: its headings, and its rows with their line numbers."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from statistics import median_high
from typing import Any, BinaryIO, Literal, TextIO

from live import codec
from live.errors import Invalid, quoted
from live.importing import workbook
from live.importing.choices import Choices, Question, Unanswered

Row = tuple[int, list[Any] | Invalid]
"""A line's number, and its cells or what is wrong with it."""
IsHeader = Callable[[list[str]], bool]

ABSENT = -1
"""The index of a column that the file lacks. Each row ends in an extra empty cell, which this picks."""
MAX_COLUMNS = 1000
_SEPARATORS = "\t;|,"
"""A comma may be a decimal mark or part of a name, so any other separator that fits comes first."""
_TITLE_LINES = 50
_JSON = re.compile(r'\[?\s*\{\s*"|\[\s*(]|\[\s*["\d])')
_FENCE = re.compile(r"```\w*")


@dataclass
class Table:
    kind: Literal["csv", "json", "workbook"]
    all_rows: Callable[[], Iterable[Row]]
    headings: list[str]
    """Empty text where a column has none."""
    header_line: int = 0
    separator: str = ""

    def rows(self) -> Iterator[Row]:
        """Those below the header. Each has one empty cell more than there are columns, for ABSENT."""
        width = len(self.headings)
        for line, cells in self.all_rows():
            if line <= self.header_line:
                continue
            if isinstance(cells, Invalid):
                yield line, cells
            elif len(cells) > width and _filled(cells[width:]):
                advice = f": quote any value that holds {self.separator!r}" if self.separator else ""
                yield line, Invalid(f"it has more cells than the header's {width}{advice}")
            else:
                yield line, cells[:width] + [""] * (1 + max(0, width - len(cells)))

    @cached_property
    def sample(self) -> list[list[Any]]:
        return [cells for _, cells in islice(self.rows(), 1000) if isinstance(cells, list)]

    @cached_property
    def labels(self) -> list[str]:
        """What the user calls each column: its heading if that is unique, or else its number."""
        headings = enumerate(self.headings, 1)
        return [text if text and self.headings.count(text) == 1 else f"Column {n}" for n, text in headings]

    def titles(self) -> int:
        return sum(line < self.header_line for line, _ in islice(self.all_rows(), _TITLE_LINES))


def read_table(file: BinaryIO, choices: Choices, is_header: IsHeader) -> Table:
    """The kind of file is told from its content. Decoding errors may come from any later read."""
    is_workbook = file.read(4) in workbook.MAGIC
    file.seek(0)
    if is_workbook:
        rows = _sheet(file.read(), choices.sheet)
        return _with_header([Table("workbook", lambda: rows, [])], choices.header, is_header)
    try:
        text = io.TextIOWrapper(file, choices.encoding, newline="")
    except (LookupError, ValueError):
        raise Invalid(f"encoding is {quoted(choices.encoding)}: expected a name such as cp1252") from None
    start = [line for _, line in islice(_json_lines(text), 3)]
    if choices.format == "jsonl" or (not choices.format and _JSON.match("".join(start))):
        return _json_table(text, start[:2])
    tables = [Table("csv", partial(_csv_rows, text, mark), [], separator=mark) for mark in _SEPARATORS]
    return _with_header(tables, choices.header, is_header)


def _sheet(data: bytes, name: str | None) -> list[Row]:
    sheets = workbook.sheets(data)
    if name not in sheets and sheets and (name or len(sheets) > 1):
        raise Unanswered(Question("Which sheet of the workbook is it?", "sheet", [*sheets]))
    rows = sheets.get(name or next(iter(sheets), ""), [])
    return [(line, cells) for line, cells in enumerate(rows, 1) if "".join(map(str, cells)).strip()]


def _filled(cells: list[Any]) -> int:
    return sum(bool(str(cell).strip()) for cell in cells)


def _with_header(tables: list[Table], given: str | None, is_header: IsHeader) -> Table:
    """Of the ways to split a file, the one with the first line that is known for a header; failing that,
    the one that splits most lines. Its first full row is then the header, unless it holds a number
    and no heading for the players."""
    top = []
    for table in tables:
        with suppress(Invalid):  # An open quote is reported when the rows are read.
            for line, cells in islice(table.all_rows(), _TITLE_LINES):
                if isinstance(cells, list):
                    top.append((line, [str(cell).strip() for cell in cells[:MAX_COLUMNS]], table))
    if not top:
        raise Invalid("the file is empty")
    top.sort(key=lambda row: (row[0], -len(row[1])))
    found = None if given else next((row for row in top if is_header(row[1])), None)
    if not found:
        best = max(tables, key=lambda table: sum(len(row[1]) > 1 for row in top if row[2] is table))
        top = [row for row in top if row[2] is best] or top
        usual = median_high(_filled(row[1]) for row in top)
        found = next(row for row in top if _filled(row[1]) >= usual)
        numbered = any(re.match(r"[-+]?\d", cell) for cell in found[1])
        if given or (numbered and not is_header([*found[1], "score"])):
            best.headings = given.split(",") if given else [""] * max(len(row[1]) for row in top)
            return best
    line, headings, table = found
    while len(headings) > 1 and not headings[-1]:
        headings.pop()
    table.header_line, table.headings = line, headings
    return table


def _csv_rows(text: TextIO, separator: str) -> Iterator[Row]:
    text.seek(0)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    while True:
        try:
            for cells in reader:
                if (content := "".join(cells)).strip(_SEPARATORS + " \xa0") and not _FENCE.fullmatch(content):
                    yield line, cells
                line = reader.line_num + 1
            return
        except csv.Error as error:
            problem = f"a quote is not closed where it should be ({error})"
            if reader.line_num > line:  # Nothing after an open quote can be trusted.
                raise Invalid(f"line {line}: {problem}") from None
            yield line, Invalid(problem)
            line += 1


def _json_lines(text: TextIO) -> Iterator[tuple[int, str]]:
    text.seek(0)
    stripped = enumerate(map(str.strip, text), 1)
    return ((number, line) for number, line in stripped if line and not line.startswith(("//", "```")))


def _json_table(text: TextIO, start: list[str]) -> Table:
    """An object on each line, or one array whose items are counted as lines. Every key is a column."""
    array = None
    two_objects = len(start) == 2 and all(line.startswith("{") for line in start)
    is_json_lines = two_objects and not start[0].endswith(("[", ","))
    if start and not is_json_lines:
        array = codec.decode("\n".join(line for _, line in _json_lines(text)).encode(), Any, False)
    if isinstance(array, dict):
        arrays = [v for v in array.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        # An object that holds no array of objects is one result, unless it only wraps other things.
        is_result = not arrays and any(not isinstance(v, dict | list) for v in array.values())
        array = [array] if is_result else arrays[0] if len(arrays) == 1 else []

    def objects() -> Iterator[tuple[int, dict[str, Any] | Invalid]]:
        for line, item in enumerate(array, 1) if isinstance(array, list) else _json_lines(text):
            try:
                item = item if isinstance(array, list) else codec.decode(item.encode(), Any, False)
            except Invalid as error:
                item = error
            yield line, item if isinstance(item, dict | Invalid) else Invalid("expected a JSON object")

    def rows() -> Iterator[Row]:
        for line, item in objects():
            if isinstance(item, dict):
                yield line, ["" if item.get(key) is None else item[key] for key in keys]
            else:
                yield line, item

    keys = dict.fromkeys(key for _, item in objects() if isinstance(item, dict) for key in item)
    if not keys:
        raise Invalid('expected one JSON array with an object for each row: [{"name": "Ada", "score": 3}]')
    if len(keys) > MAX_COLUMNS:
        raise Invalid(f"the JSON has {len(keys):,} different keys: expected at most {MAX_COLUMNS:,}")
    return Table("json", rows, [*keys])
