"""Streams an export to a file, a pipe or a terminal."""

import codecs
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from live.cli.remote import display
from live.cli.remote.text import printable, say
from live.client import Client
from live.client.reads import Scope
from live.errors import Invalid


async def export_file(
    client: Client,
    board: str,
    scope: Scope,
    groups: Literal["all"] | None,
    file: Path,
    format: Literal["csv", "jsonl", "xlsx"],
) -> None:
    page = await client.top(board, 1, **scope)
    piped = str(file) == "-"
    if format == "xlsx" and piped and sys.stdout.isatty():
        raise Invalid("a workbook cannot be shown in a terminal: name a file")
    bars = display.progress()
    bars.disable |= piped and sys.stdout.isatty()
    with _standard_output() if piped else _whole_or_nothing(file) as write, bars:
        bar = bars.add_task("Exporting", total=None if groups or format == "xlsx" else page.total)
        scope = scope | Scope(period=page.period)
        async for chunk in client.export(board, format, groups=groups, **scope):
            write(chunk)
            bars.advance(bar, chunk.count(b"\n"))
    if not piped:
        say(f"Exported {board} ({page.period}) to {file}.")


@contextmanager
def _standard_output() -> Iterator[Callable[[bytes], object]]:
    if sys.stdout.isatty():
        decode = codecs.getincrementaldecoder("utf-8-sig")().decode
        yield lambda chunk: print(*map(printable, re.split("\r?\n", decode(chunk))), sep="\n", end="")
    else:
        yield sys.stdout.buffer.write
    sys.stdout.flush()


@contextmanager
def _whole_or_nothing(file: Path) -> Iterator[Callable[[bytes], object]]:
    """An export that breaks off leaves no short file, and spares an earlier one."""
    if file.exists() and not file.is_file():  # A device or a named pipe must not be replaced.
        with file.open("wb") as stream:
            yield stream.write
        return
    file = file.resolve()
    file.parent.stat()  # So that an error names the missing folder, not the partial file.
    partial = file.with_name(f"{file.name}.{os.getpid()}.part")
    try:
        with partial.open("xb") as stream:
            yield stream.write
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
