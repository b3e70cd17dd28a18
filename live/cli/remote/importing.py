"""`live import`: how it reaches the server, and what it prints."""

import asyncio
import os
import shlex
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import Raw

from live.cli.remote import display
from live.cli.remote.connection import connected, explained
from live.cli.remote.text import printable, say
from live.client import Client, LiveError
from live.client.reads import Scope
from live.client.writer import ARRAY
from live.errors import Invalid
from live.importing.choices import Question, count
from live.importing.driver import ImportReport, Options, Part, Server, Target, Upload, run_import
from live.ranking.periods import window_of
from live.wire import MAX_PAGE, PeriodInfo, Receipt

PATIENCE = 120
"""Seconds to keep trying an array while the server is away or busy."""


def import_file(
    url: str, data_dir: Path, board: str, file: Path, columns: dict[str, str], options: Options
) -> None:
    checking, importing = display.progress(), display.progress()
    imported = importing.add_task("Importing", start=False)

    def on_checked(report: ImportReport) -> None:
        checking.stop()
        _show_check(report, options.skip_bad)
        if not options.preview:
            importing.reset(imported, total=report.count)
            stack.enter_context(importing)

    async def work(client: Client) -> ImportReport:
        async with Client(url, client.token, retry_for=PATIENCE) as patient:
            server = _RemoteServer(client, patient, board, options, partial(importing.advance, imported))
            return await run_import(server, upload, options, on_checked)

    with explained(), _room_on_disk(), ExitStack() as stack:
        data = _opened(file, stack)
        status = os.fstat(data.fileno())
        watched = checking.wrap_file(data, status.st_size, description="Checking ")
        upload = Upload(watched, columns, saved=status.st_mtime_ns // 1000)
        stack.enter_context(checking)
        report = asyncio.run(connected(url, data_dir, work))
    place = ", ".join(filter(None, [report.period, options.group]))
    done = "Imported" if report.written else "Would import"
    say(f"{done} {count(report.count, 'result')} into {board} ({place}).")
    if report.unranked:
        say(f"Not ranked: {', '.join(f'{number:,} {why}' for why, number in report.unranked.items())}.")


@dataclass
class _RemoteServer(Server):
    client: Client
    patient: Client
    """Sends the file's arrays. The other client gives up soon, so that a wrong URL is reported at once."""
    board: str
    options: Options
    on_sent: Callable[[int], None]
    array_size = ARRAY
    arrays_in_flight = 3  # The worker, Redis and the recorder then all have work.

    async def target(self) -> Target:
        scope = Scope(window=self.options.window, period=self.options.period, group=self.options.group)
        rules = await self.client.board(self.board)
        period = (await self.client.top(self.board, 1, **scope)).period
        listed = await self.client.periods(self.board, window_of(period), MAX_PAGE)
        return Target(rules, period, _is_final(period, listed.periods), listed.now)

    async def players(self, banned: bool, after: str) -> Any:
        path = f"/v1/boards/{self.board}/players"
        return await self.client.request("GET", path, banned=banned, after=after or None)

    async def set_results(self, period: str, part: Part) -> Receipt:
        scope = Scope(period=period, group=self.options.group)
        if not part.results:
            return await self.client.set_results(self.board, [], **scope)
        try:
            receipt = await self.patient.set_results(
                self.board,
                map(Raw, part.results),
                keep_names=True,
                part_of=part.part_of,
                more=part.more,
                **scope,
            )
        except LiveError as error:
            raise Invalid(
                f"{error}\nPart of the file may be imported. It is safe to run this again."
            ) from None
        self.on_sent(len(part.results))
        return receipt


def _show_check(report: ImportReport, skip_bad: bool) -> None:
    """Says how the file was read, and raises with all that stands in the way unless it is ready."""
    if used := [f"{label} → {field}" for field, label in report.fields.items() if label]:
        _warn(f"Columns: {', '.join(used)}.")
    _warn(*report.notes)
    bad_rows = count(report.bad_rows, "bad row")
    if not report.ready:
        obstacles = [f"{question.message}\n{_advice(question)}" for question in report.questions]
        if report.bad_rows and not skip_bad:
            obstacles += [*report.problems, f"Fix {bad_rows}, or add --skip-bad."]
        raise Invalid("\n".join(["nothing was imported.", *obstacles]))
    if report.bad_rows:
        _warn(f"Skipped {bad_rows}:", *report.problems)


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
    except sqlite3.OperationalError as error:
        raise Invalid(f"the temporary file failed ({error}): set TMPDIR to a folder with room") from None


def _warn(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def _is_final(period: str, listed: list[PeriodInfo]) -> bool:
    """An old period with no scores is not listed, but is final if a later one is."""
    final = (known.period for known in listed if known.state == "final")
    # The names of one window sort by time, provided that S9 comes before the longer S10.
    return any((len(period), period) <= (len(later), later) for later in final)


def _opened(file: Path, stack: ExitStack) -> BinaryIO:
    """The file, such that it can be read twice. A pipe is copied to disk for that."""
    data = sys.stdin.buffer if str(file) == "-" else stack.enter_context(file.open("rb"))
    if not data.seekable():
        pipe, data = data, stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(pipe, data)
        data.seek(0)
    return data
