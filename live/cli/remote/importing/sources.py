"""The rows of a CSV or JSON Lines file, each with its line number and the meaning of its columns."""

import csv
import itertools
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TextIO

from live import codec
from live.cli.remote.importing.headings import Columns, Headings
from live.errors import Invalid, quoted

Row = tuple[int, Columns | Invalid, list[Any]]
"""A line's number, its columns or what is wrong with it, and its cells, with an empty one added last."""

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_FENCE = re.compile(r"```\w*")
_MISSING = "Name them with --column player=HEADING --column score=HEADING"


class Table:
    """A CSV file. Its header is the first line with headings for a player and a score."""

    def __init__(self, file: TextIO, headings: Headings, header: str | None) -> None:
        self._file = file
        self._head = list(itertools.islice(file, _TITLE_LINES))
        self._skipped, self._separator, names, self._columns = self._find_header(headings, header)
        self._width = len(names)
        while not names[self._width - 1].strip():
            self._width -= 1
        self.typed_in = not headings.are_exported(names)
        self.point_is_usual = self._separator == ","
        self.titles = sum(1 for line in self._head[: self._skipped] if line.strip(_SEPARATORS + " \r\n")) - 1

    def _find_header(self, headings: Headings, header: str | None) -> tuple[int, str, list[str], Columns]:
        first = next((line for line in self._head if line.strip()), None)
        if first is None:
            raise Invalid("the file is empty")
        if header:
            names = header.split(",")
            if not (columns := headings.match(names)):
                raise Invalid(f"--header is {quoted(header)}: expected headings such as player,score")
            # A comma may be a decimal mark, so any other separator that fits comes first.
            fitting = (mark for mark in reversed(_SEPARATORS) if len(_cells(first, mark)) >= len(names))
            return 0, next(fitting, ","), names, columns
        for number, line in enumerate(self._head, 1):
            for separator in _SEPARATORS:
                names = _cells(line, separator)
                try:
                    if columns := headings.match(names):
                        return number, separator, names, columns
                except Invalid as error:
                    raise Invalid(f"line {number}: {error.message}") from None
        if first.lstrip().startswith("{"):
            raise Invalid("the file looks like JSON Lines, not CSV: add --format jsonl")
        raise Invalid(
            f"found no headings such as player and score; the file starts with {quoted(first.strip())}.\n"
            f"{_MISSING}, or if it has none, add --header player,score"
        )

    def __iter__(self) -> Iterator[Row]:
        lines = itertools.chain(self._head[self._skipped :], self._file)
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        columns, width, after_header = self._columns, self._width, self._skipped + 1
        line = after_header
        while True:
            try:
                for cells in reader:
                    if len(cells) == width and cells[columns.score].strip():
                        cells.append("")
                        yield line, columns, cells
                    elif (content := "".join(cells).strip()) and not _FENCE.fullmatch(content):
                        if "".join(cells[width:]).strip():
                            problem = (
                                f"it has more cells than the header's {width}: quote any value that holds "
                            )
                            yield line, Invalid(problem + repr(self._separator)), []
                        else:
                            yield line, columns, cells[:width] + [""] * (1 + max(0, width - len(cells)))
                    line = after_header + reader.line_num
                return
            except csv.Error as error:
                if reader.line_num + after_header > line + 1:  # Nothing after an open quote can be trusted.
                    raise Invalid(
                        f"line {line}: a quote is not closed where it should be ({error})"
                    ) from None
                yield line, Invalid(f"a quote is not closed where it should be ({error})"), []
                line += 1


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])


class JsonLines:
    typed_in = False
    point_is_usual = True
    titles = 0

    def __init__(self, file: TextIO, headings: Headings) -> None:
        self._file = file
        self._match = lru_cache(maxsize=256)(headings.match)

    def __iter__(self) -> Iterator[Row]:
        for line, text in enumerate(self._file, 1):
            if not (text := text.strip()) or text.startswith(("//", "```")):
                continue
            if text.startswith("[") and line == 1:
                raise Invalid(
                    "line 1 starts an array: expected one JSON object a line, as `jq -c '.[]'` writes"
                )
            try:
                fields = codec.decode(text.encode(), dict[str, Any], False)
                if not (columns := self._match(tuple(fields))):
                    raise Invalid(f"it has no player or no score. {_MISSING}")
            except Invalid as error:
                yield line, error, []
            else:
                yield line, columns, [*fields.values(), ""]
