"""A file of any kind as one table: its headings, and its rows with their line numbers."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, TextIO

from live.errors import Invalid, quoted
from live.importing import json_tables, workbook
from live.importing.choices import Choices, Question, Some, Unanswered, count
from live.importing.tables import IsHeader, Row, Table, filled, with_header

_SEPARATORS = "\t;|,"
"""A comma may be a decimal mark or part of a name, so any other separator that fits comes first."""
_FENCE = re.compile(r"```\w*")


def read_table(file: BinaryIO, choices: Choices, is_header: IsHeader) -> Table:
    """The kind of file is told from its content. Decoding errors may come from any later read."""
    is_workbook = file.read(4) in workbook.MAGIC
    file.seek(0)
    if is_workbook:
        rows = _sheet(file.read(), choices)
        return with_header([Table("workbook", lambda: rows, [])], choices, is_header)
    try:
        text = io.TextIOWrapper(file, choices.encoding, newline="")
    except (LookupError, ValueError):
        raise Invalid(f"encoding is {quoted(choices.encoding)}: expected a name such as cp1252") from None
    if choices.format == "jsonl" or (not choices.format and json_tables.is_json(text)):
        return json_tables.read(text, choices, is_header)
    splits = [Table("csv", partial(_csv_rows, text, mark), [], separator=mark) for mark in _SEPARATORS]
    return with_header(splits, choices, is_header)


def _sheet(data: bytes, choices: Choices) -> list[Row]:
    sheets, name = workbook.sheets(data), choices.sheet
    if name not in sheets and sheets and (name or len(sheets) > 1):
        raise Unanswered(Question("Which sheet of the workbook is it?", "sheet", [*sheets]))
    sheet = sheets.get(name or next(iter(sheets), "")) or workbook.Sheet([], set())
    rows = {line: cells for line, cells in enumerate(sheet.rows, 1) if filled(cells)}
    if (hidden := sorted(sheet.hidden & rows.keys())) and not choices.hidden:
        lines = Some(map(str, hidden)).lines()
        message = f"The sheet hides {count(len(hidden), 'row')}: {', '.join(lines)}. Do hidden rows count?"
        raise Unanswered(Question(message, "hidden", ["include", "leave-out"]))
    return [row for row in rows.items() if choices.hidden == "include" or row[0] not in sheet.hidden]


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
