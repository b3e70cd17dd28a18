"""`live import`: opening the file, and what it prints."""

import asyncio
import os
import shlex
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from msgspec import convert

from live.cli.remote import display
from live.cli.remote.connection import connected, explained
from live.cli.remote.import_server import PATIENCE, RemoteServer
from live.cli.remote.text import printable, say, score
from live.client import Client
from live.errors import Invalid, quoted
from live.importing.changes import Changes, Listed
from live.importing.choices import Question, count
from live.importing.driver import ImportReport, Options, Upload, run_import
from live.importing.messages import Change, Imports
from live.wire import MAX_PAGE, BoardInfo

_NAMES_SHOWN = 10


def import_file(
    url: str, data_dir: Path, board: str, file: Path, columns: dict[str, str], options: Options
) -> None:
    checking, importing = display.progress(), display.progress()
    imported = importing.add_task("Importing", start=False)

    def on_checked(rules: BoardInfo, report: ImportReport) -> None:
        checking.stop()
        _show_check(report, options.skip_bad)
        if report.changes:
            _show_changes(report.changes, rules)
        if not options.preview:
            importing.reset(imported, total=report.count)
            stack.enter_context(importing)

    async def work(client: Client) -> ImportReport:
        async with Client(url, client.token, retry_for=PATIENCE) as patient:
            server = RemoteServer(client, patient, board, options, partial(importing.advance, imported))
            return await run_import(server, upload, options, partial(on_checked, await client.board(board)))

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


def undo_import(url: str, data_dir: Path, board: str) -> None:
    """The latest that has not been undone."""

    async def work(client: Client) -> None:
        listed = convert(await client.request("GET", f"/v1/boards/{board}/imports", limit=MAX_PAGE), Imports)
        if not (latest := next((each for each in listed.imports if not each.undone), None)):
            raise Invalid(f"{board} has no import to undo")
        async with Client(url, client.token, retry_for=PATIENCE) as patient:
            players = await RemoteServer(client, patient, board, Options()).undo(latest.id)
        what = f"{count(latest.results, 'result')} at {latest.at:%Y-%m-%d %H:%M} UTC"
        say(f"Undid the import of {what}, which put back {count(players, 'player')}.")

    with explained():
        asyncio.run(connected(url, data_dir, work))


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


def _show_changes(changes: Changes, rules: BoardInfo) -> None:
    def line(heading: str, listed: Listed, words: Callable[[Change], str] = lambda _: "") -> None:
        shown = [quoted(each.name or each.player) + words(each) for each in listed.first[:_NAMES_SHOWN]]
        more = f" and {listed.count - len(shown):,} more" if listed.count > len(shown) else ""
        _warn(*([f"{heading}: {', '.join(shown)}{more}."] if shown else []))

    line("Added", changes.added)
    line(
        "Changed",
        changes.changed,
        lambda each: f" {score(each.was or 0, rules)} → {score(each.score or 0, rules)}",
    )
    line("Removed", changes.removed, lambda each: " (for good)" * each.for_good)
    line("New players", changes.new_players)
    line("New teams", Listed(len(changes.new_teams), [*map(Change, changes.new_teams)]))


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


def _opened(file: Path, stack: ExitStack) -> BinaryIO:
    """The file, such that it can be read twice. A pipe is copied to disk for that."""
    data = sys.stdin.buffer if str(file) == "-" else stack.enter_context(file.open("rb"))
    if not data.seekable():
        pipe, data = data, stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(pipe, data)
        data.seek(0)
    return data
