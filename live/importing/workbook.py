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
from contextlib import suppress
from datetime import time, timedelta
from typing import Any

from live import codec
from live.errors import Invalid, Refusal

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNPACKED = 128 * 2**20
MAX_CELLS = 2_000_000
_TOO_LARGE = f"the workbook has over {MAX_UNPACKED >> 20} MiB unpacked or {MAX_CELLS:,} cells: save it as CSV"


def sheets(data: bytes) -> dict[str, list[list[Any]]]:
    """The rows of each visible sheet that is not empty. A cell is text or a number."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise Refusal("too_large", _TOO_LARGE)
    child = subprocess.run([sys.executable, "-P", "-m", __name__], input=data, capture_output=True)
    if child.returncode == 1 and not re.search(b"limit exceeded|MemoryError", child.stderr):
        raise Invalid("the file is damaged, has a password or is no workbook: save it again as .xlsx or CSV")
    if child.returncode:
        raise Refusal("too_large", _TOO_LARGE)
    return dict(codec.from_json(child.stdout))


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
    return cell if type(cell) is int else str(cell)


def _convert() -> None:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    for limit, most in ((resource.RLIMIT_AS, 2**30), (resource.RLIMIT_CPU, 30), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError):  # The limit is lower already, or macOS does not have it.
            resource.setrlimit(limit, (most, most))
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
    used = [sheet for sheet in map(book.get_sheet_by_name, visible) if sheet.height]
    if sum((sheet.total_height + 1) * (sheet.total_width + 1) for sheet in used) > MAX_CELLS:
        sys.exit(2)  # The parent takes 1, the status of an exception, for a damaged file.
    print(json.dumps({s.name: [[*map(_plain, row)] for row in s.to_python(False)] for s in used}))


if __name__ == "__main__":
    _convert()
