"""The steps of an import: ask the server, check the file, send it."""

import asyncio
import io
import os
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TextIO

from msgspec import Raw

from live.cli.remote import display
from live.cli.remote.connection import explained, run
from live.cli.remote.importing.check import Check, Problems
from live.cli.remote.importing.choices import Choices
from live.cli.remote.importing.results import Destination
from live.cli.remote.importing.spool import Spool
from live.cli.remote.text import count, printable, say
from live.client import Client, LiveError
from live.client.reads import Scope
from live.client.writer import ARRAY
from live.errors import Invalid, quoted
from live.ranking.periods import window_of
from live.wire import MAX_PAGE, PeriodInfo

IN_FLIGHT = 3
"""Arrays under way at once, so that the worker, Redis and the recorder all have work."""
PATIENCE = 120
"""Seconds to keep trying an array while the server is away or busy."""


def import_file(
    url: str,
    data_dir: Path,
    board: str,
    scope: Scope,
    file: Path,
    choices: Choices,
    write: bool,
    skip_bad: bool,
) -> None:
    with explained(), _spool() as spool:
        to = run(url, data_dir, lambda client: _look(client, board, scope))
        check = Check(to, choices, spool)
        with _opened(file, choices.encoding) as text, display.progress() as bars:
            status = os.fstat(text.fileno())
            bar = bars.add_task("Checking ", total=status.st_size)
            check.run(
                text, status.st_mtime_ns // 1000, lambda: bars.update(bar, completed=text.buffer.tell())
            )
            bars.update(bar, completed=status.st_size)
        _warn(*check.notes)
        obstacles = check.questions
        if check.bad.total and not skip_bad:
            obstacles += [*check.bad.lines(), f"Fix {count(check.bad.total, 'bad row')}, or add --skip-bad."]
        if obstacles:
            raise Invalid("\n".join(["nothing was imported.", *obstacles]))
        if check.bad.total:
            _warn(f"Skipped {count(check.bad.total, 'bad row')}:", *check.bad.lines())
        results = count(len(spool), "result")
        place = ", ".join(filter(None, [to.period, scope.get("group")]))
        if write:
            pinned = scope | Scope(period=to.period)  # An import that runs past midnight fills one period.
            run(url, data_dir, lambda client: _send(client, board, pinned, spool), PATIENCE)
        say(f"{'Imported' if write else 'Would import'} {results} into {board} ({place}).")


@contextmanager
def _spool() -> Iterator[Spool]:
    try:
        with closing(Spool()) as spool:
            yield spool
    except* sqlite3.OperationalError as failures:
        raise Invalid(
            f"the temporary file failed ({failures.exceptions[0]}): set TMPDIR to a folder with room"
        ) from None


def _warn(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


async def _look(client: Client, board: str, scope: Scope) -> Destination:
    rules = await client.board(board)
    period = (await client.top(board, 1, **scope)).period
    await client.set_results(board, [], **scope)  # May this key import?
    periods = await client.periods(board, window_of(period), MAX_PAGE)
    if _is_final(period, periods.periods):
        raise Invalid(f"the period {period} is final, so its results cannot change")
    banned: set[str] = set()
    after = None
    while True:
        page = await client.request("GET", f"/v1/boards/{board}/players", banned=True, after=after)
        banned.update(entry["player"] for entry in page["players"])
        if not (after := page["next"]):
            return Destination(rules, period, periods.now, banned)


def _is_final(period: str, listed: list[PeriodInfo]) -> bool:
    """An old period with no scores is not listed, but is final if a later one is."""
    final = (known.period for known in listed if known.state == "final")
    return any((len(period), period) <= (len(later), later) for later in final)


@contextmanager
def _opened(file: Path, encoding: str) -> Iterator[TextIO]:
    """The file as text that can be read twice. A pipe is copied to disk for that."""
    with ExitStack() as stack:
        data = sys.stdin.buffer if str(file) == "-" else stack.enter_context(file.open("rb"))
        if not data.seekable():
            pipe, data = data, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, data)
            data.seek(0)
        try:
            text = stack.enter_context(io.TextIOWrapper(data, encoding, newline=""))
        except LookupError:
            raise Invalid(
                f"--encoding is {quoted(encoding)}: expected a name such as cp1252 or utf-16"
            ) from None
        try:
            yield text
        except UnicodeError as error:
            raise Invalid(
                f"the file is not {encoding.removesuffix('-sig').upper()} text ({error}).\n"
                "Save it as CSV UTF-8, or name its encoding: "
                "--encoding cp1252 for Excel's plain CSV, utf-16 for its Unicode Text."
            ) from None


async def _send(client: Client, board: str, scope: Scope, spool: Spool) -> None:
    arrays = spool.arrays(ARRAY)
    refused = Problems()

    async def sender() -> None:
        for rows in arrays:
            receipt = await client.set_results(board, [Raw(result) for _, result in rows], **scope)
            for rejection in receipt.rejected:
                refused.add(rows[rejection.index][0], rejection.message)
            bars.advance(bar, len(rows))

    with display.progress() as bars:
        bar = bars.add_task("Importing", total=len(spool))
        try:
            async with asyncio.TaskGroup() as senders:
                for _ in range(IN_FLIGHT):
                    senders.create_task(sender())
        except* LiveError as failures:
            reason = failures.exceptions[0]
            raise Invalid(
                f"{reason}\nPart of the file may be imported. It is safe to run this again."
            ) from None
    if refused.total:
        summary = f"the server refused {count(refused.total, 'row')} and took {len(spool) - refused.total:,}."
        raise Invalid("\n".join([summary, *refused.lines()]))
