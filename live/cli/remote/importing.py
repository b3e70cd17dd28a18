"""The steps of an import: ask the server, check the file, send it."""

import asyncio
import os
import shlex
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from msgspec import Raw

from live.cli.remote import display
from live.cli.remote.connection import explained, run
from live.cli.remote.text import printable, say
from live.client import Client, LiveError
from live.client.reads import Scope
from live.client.writer import ARRAY
from live.errors import Invalid
from live.importing.check import Check
from live.importing.choices import Choices, Question, Some, count
from live.importing.results import Destination
from live.importing.spool import Spool
from live.ranking.periods import window_of
from live.wire import MAX_PAGE, PeriodInfo, Rules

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
    chosen: dict[str, str],
    write: bool,
    skip_bad: bool,
) -> None:
    def names(banned: bool = False) -> dict[str, str]:
        return run(url, data_dir, lambda client: _names(client, board, banned))

    with explained(), _room_on_disk(), ExitStack() as stack:
        rules, period, now = run(url, data_dir, lambda client: _look(client, board, scope))
        data = _opened(file, stack)
        status = os.fstat(data.fileno())
        check = Check(Destination(rules, now, names(banned=True).keys(), names), choices, chosen)
        spool = stack.enter_context(closing(check.spool))
        with display.progress() as bars:
            watched = bars.wrap_file(data, status.st_size, description="Checking ")
            check.results(watched, saved=status.st_mtime_ns // 1000)
        if used := [f"{label} → {field}" for field, label in check.fields.items() if label]:
            _warn(f"Columns: {', '.join(used)}.")
        _warn(*check.notes)
        obstacles = [f"{question.message}\n{_advice(question)}" for question in check.questions]
        if check.bad.total and not skip_bad:
            obstacles += [*check.bad.lines(), f"Fix {count(check.bad.total, 'bad row')}, or add --skip-bad."]
        if obstacles:
            raise Invalid("\n".join(["nothing was imported.", *obstacles]))
        if check.bad.total:
            _warn(f"Skipped {count(check.bad.total, 'bad row')}:", *check.bad.lines())
        if write:
            pinned = scope | Scope(period=period)  # An import that runs past midnight fills one period.
            run(url, data_dir, lambda client: _send(client, board, pinned, spool), PATIENCE)
        place = ", ".join(filter(None, [period, scope.get("group")]))
        done = "Imported" if write else "Would import"
        say(f"{done} {count(len(spool), 'result')} into {board} ({place}).")
        if check.unranked:
            say(f"Not ranked: {', '.join(f'{number:,} {why}' for why, number in check.unranked.items())}.")


def _advice(question: Question) -> str:
    """Each answer as an option that can be pasted into a shell."""
    option = f"--{question.option.replace('_', '-')} "
    if question.field:
        option = f"--column {shlex.quote(question.field)}="
    answers = " or ".join(option + (value and shlex.quote(value)) for value in question.values)
    return f"  Add {answers}" if any(question.values) else f"  To leave the column out, add {answers}"


@contextmanager
def _room_on_disk() -> Iterator[None]:
    try:
        yield
    except* sqlite3.OperationalError as failures:
        raise Invalid(
            f"the temporary file failed ({failures.exceptions[0]}): set TMPDIR to a folder with room"
        ) from None


def _warn(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


async def _look(client: Client, board: str, scope: Scope) -> tuple[Rules, str, datetime]:
    """The board's rules, the period to fill and the server's time."""
    rules = await client.board(board)
    period = (await client.top(board, 1, **scope)).period
    await client.set_results(board, [], **scope)  # May this key import?
    periods = await client.periods(board, window_of(period), MAX_PAGE)
    if _is_final(period, periods.periods):
        raise Invalid(f"the period {period} is final, so its results cannot change")
    return rules, period, periods.now


async def _names(client: Client, board: str, banned: bool) -> dict[str, str]:
    names: dict[str, str] = {}
    after = None
    while True:
        page = await client.request("GET", f"/v1/boards/{board}/players", banned=banned, after=after)
        names |= {line["player"]: line["name"] or line["player"] for line in page["players"]}
        if not (after := page["next"]):
            return names


def _is_final(period: str, listed: list[PeriodInfo]) -> bool:
    """An old period with no scores is not listed, but is final if a later one is."""
    final = (known.period for known in listed if known.state == "final")
    return any((len(period), period) <= (len(later), later) for later in final)


def _opened(file: Path, stack: ExitStack) -> BinaryIO:
    """The file, such that it can be read twice. A pipe is copied to disk for that."""
    data = sys.stdin.buffer if str(file) == "-" else stack.enter_context(file.open("rb"))
    if not data.seekable():
        pipe, data = data, stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(pipe, data)
        data.seek(0)
    return data


async def _send(client: Client, board: str, scope: Scope, spool: Spool) -> None:
    arrays = spool.arrays(ARRAY)
    refused = Some()

    async def sender() -> None:
        for rows in arrays:
            results = [Raw(row.result) for row in rows]
            receipt = await client.set_results(board, results, keep_names=True, **scope)
            for rejection in receipt.rejected:
                refused.add(f"line {rows[rejection.index].line}: {rejection.message}")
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
