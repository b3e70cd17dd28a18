"""The cells of an .xlsx, .xls or .ods file.

The library allocates every cell up to the furthest one in use, and aborts if it cannot. So it runs in a child
process, this module, whose memory and time are limited.
"""

import io
import json
import re
import resource
import subprocess
import sys
import zipfile
from collections import defaultdict
from contextlib import suppress
from datetime import time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from live import codec
from live.errors import Invalid, Refusal
from live.importing import markup

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNPACKED = 128 * 2**20
MAX_CELLS = 2_000_000
_TOO_LARGE = f"the workbook has over {MAX_UNPACKED >> 20} MiB unpacked or {MAX_CELLS:,} cells: save it as CSV"


class Sheet(NamedTuple):
    rows: list[list[Any]]
    """A cell is a number, or text as the sheet shows it: 1:02:03, 85% or #DIV/0!."""
    hidden: set[int]
    """Rows, counted from 1."""


def sheets(data: bytes) -> dict[str, Sheet]:
    """Those that are visible and not empty."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise Refusal("too_large", _TOO_LARGE)
    child = subprocess.run([sys.executable, "-P", "-m", __name__], input=data, capture_output=True)
    if child.returncode == 1 and not re.search(b"limit exceeded|MemoryError", child.stderr):
        raise Invalid("the file is damaged, has a password or is no workbook: save it again as .xlsx or CSV")
    if child.returncode:
        raise Refusal("too_large", _TOO_LARGE)
    return {name: Sheet(rows, {*hidden}) for name, rows, hidden in codec.from_json(child.stdout)}


def _plain(cell: Any) -> Any:
    if isinstance(cell, time):
        cell = timedelta(0, cell.second, cell.microsecond, minutes=cell.minute, hours=cell.hour)
    if isinstance(cell, timedelta):
        minutes, millis = divmod(round(abs(cell.total_seconds()) * 1000), 60_000)
        sign = "-" if cell < timedelta() else ""
        clock = f"{sign}{minutes // 60}:{minutes % 60:02}:{millis / 1000:06.3f}"
        return clock.removesuffix(".000")
    if type(cell) is float:  # A spreadsheet shows 15 digits; the rest is rounding error.
        return int(cell) if cell.is_integer() else float(f"{cell:.15g}")
    return cell if type(cell) is int else str(getattr(cell, "value", cell))  # An error has a value.


def _as_shown(rows: list[list[Any]], marks: markup.Markup) -> list[list[Any]]:
    """A merged cell holds for each of its rows. Across columns it stays in the first, as a title does."""
    rows = [[*map(_plain, row)] for row in rows]
    height, width = len(rows), len(rows[0])
    for row, column in marks.percentages:
        if row < height and column < width and type(number := rows[row][column]) in (int, float):
            rows[row][column] = f"{Decimal(str(number)).scaleb(2):f}%"
    for (top, column), (bottom, _) in marks.merged:
        # Rows that hold nothing else only make the cell taller.
        for cells in rows[top + 1 : bottom + 1] if column < width else ():
            if cells.count("") < width:
                cells[column] = rows[top][column]
    return rows


def _convert() -> None:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    for limit, most in ((resource.RLIMIT_AS, 2**30), (resource.RLIMIT_CPU, 30), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError):  # The limit is lower already, or macOS does not have it.
            resource.setrlimit(limit, (most, most))
    data, marks = io.BytesIO(sys.stdin.buffer.read()), defaultdict[str, markup.Markup](markup.Markup)
    is_open_document = False
    if data.getvalue().startswith(MAGIC[0]):
        with zipfile.ZipFile(data) as archive:
            marks |= markup.by_sheet(archive)
            is_open_document = "content.xml" in archive.namelist()
    data.seek(0)
    book = CalamineWorkbook.from_filelike(data)
    visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
    loaded = (book.get_sheet_by_name(name, load_merged_cells=not is_open_document) for name in visible)
    used = [sheet for sheet in loaded if sheet.height]
    if sum((sheet.total_height + 1) * (sheet.total_width + 1) for sheet in used) > MAX_CELLS:
        sys.exit(2)  # The parent takes 1, the status of an exception, for a damaged file.
    converted = []
    for sheet in used:
        own = marks[sheet.name]
        own.merged += [] if is_open_document else sheet.merged_cell_ranges
        rows = _as_shown(sheet.to_python(False, preserve_errors=True), own)
        converted.append((sheet.name, rows, [row + 1 for row in own.hidden]))
    print(json.dumps(converted))


if __name__ == "__main__":
    _convert()
