"""The steps of an import: look at the target, check the file, write it if it is ready, and set teams.

The command line and the console each supply a `Server`, and show the report in their own way.
"""

import asyncio
import secrets
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from msgspec import Struct

from live import codec
from live.errors import Refusal
from live.importing.check import Check
from live.importing.choices import Choices, Question, Some, count
from live.importing.results import Destination, Roster
from live.importing.spool import Spooled
from live.wire import Receipt, Rules, Window

_READER = ThreadPoolExecutor(1, "import")
"""One file at a time, so that memory is bounded and the event loop keeps its share of the processor."""


class Options(Choices, frozen=True, kw_only=True):
    preview: bool = False
    roster: bool = False
    teams: bool = False
    skip_bad: bool = False
    window: Window | None = None
    period: str | None = None
    group: str | None = None


class Upload(NamedTuple):
    file: BinaryIO
    columns: dict[str, str]
    """The column that the user chose for each of some fields."""
    saved: int | None = None
    """When the file was written, in microseconds, if that is known."""
    most_rows: int | None = None


class Target(NamedTuple):
    rules: Rules
    period: str
    is_final: bool
    now: datetime


class Part(NamedTuple):
    """One array of an import. Events tell only what they all do together."""

    results: list[bytes]
    part_of: int = 0
    more: bool = False


class ImportReport(Struct):
    ready: bool
    written: bool
    period: str
    count: int
    teams: dict[str, int]
    """How many players the file puts in each team."""
    columns: list[str]
    fields: dict[str, str | None]
    sample: list[dict[str, Any]]
    unranked: dict[str, int]
    notes: list[str]
    bad_rows: int
    problems: list[str]
    questions: list[Question]


class Server(ABC):
    """How an import reaches one ranking of one board. Each item of an array is already JSON."""

    array_size: int
    arrays_in_flight = 1

    @abstractmethod
    async def target(self) -> Target: ...

    @abstractmethod
    async def players(self, banned: bool, after: str) -> Any:
        """One page of the roster, as the API's JSON has it."""

    @abstractmethod
    async def set_results(self, period: str, part: Part) -> Receipt:
        """Keeps the names that a host gave."""

    async def other_teams(self) -> Iterable[str]:
        """Those that nobody on the board's roster need be in."""
        return ()

    async def add_to_roster(self, players: list[bytes]) -> None:
        """Needed only where the option `roster` is offered."""
        raise NotImplementedError

    async def put_in_teams(self, teams: dict[str, str]) -> None:
        """Needed only where the option `teams` is offered."""
        raise NotImplementedError


async def run_import(
    server: Server, upload: Upload, options: Options, on_checked: Callable[[ImportReport], None] | None = None
) -> ImportReport:
    """Writes nothing for a preview, or unless the report says `ready`. `on_checked` gets it before that."""
    loop = asyncio.get_running_loop()

    @cache
    def roster() -> Roster:
        return asyncio.run_coroutine_threadsafe(_roster(server, banned=False), loop).result(60)

    # The period is fixed here, so that an import that runs past midnight fills only one.
    target = await server.target()
    if not options.roster:
        await _check_takes_results(server, target)
    banned = await _roster(server, banned=True)
    destination = Destination(target.rules, target.now, banned.ids, roster)
    check = Check(destination, options, upload.columns, upload.most_rows)
    try:
        report, teams = await loop.run_in_executor(_READER, _read, check, upload, options, target.period)
        if on_checked:
            on_checked(report)
        if options.preview or not report.ready:
            return report
        arrays = await loop.run_in_executor(_READER, check.spool.arrays, server.array_size)
        if options.roster:
            for rows in arrays:
                await server.add_to_roster([row.result for row in rows])
        else:
            await _set_results(server, target.period, arrays, report.count)
    finally:
        # If the import was cancelled, the reader may still be using the spool.
        check.spool.interrupt()
        _READER.submit(check.spool.close)
    if teams:
        await server.put_in_teams(teams)
    report.written = True
    return report


async def _check_takes_results(server: Server, target: Target) -> None:
    # An empty array is refused for the same reasons as a full one: the caller may not import, the board
    # is made from others, or the period has not begun. Only a final period is refused row by row.
    await server.set_results(target.period, Part([]))
    if target.is_final:
        raise Refusal("period_final", f"The period {target.period} is final, so its results cannot change")


async def _roster(server: Server, banned: bool) -> Roster:
    roster, after = Roster(), ""
    while True:
        page = await server.players(banned, after)
        for line in page["players"]:
            roster.add(line["player"], line["name"], line.get("groups", ()))
        if not (after := page["next"]):
            roster.add_teams(() if banned else await server.other_teams())
            return roster


def _read(check: Check, upload: Upload, options: Options, period: str) -> tuple[ImportReport, dict[str, str]]:
    """The report, and the team to put each player in."""
    if options.roster:
        check.roster(upload.file)
    else:
        check.results(upload.file, upload.saved)
    teams = _teams(check) if options.teams else {}
    if check.teams and not options.teams:
        check.notes.append("Left out the teams, since teams=true was not given.")
    first = check.spool.select(f"ORDER BY line LIMIT {200 if options.roster else 20}")
    report = ImportReport(
        ready=not check.questions and (options.skip_bad or not check.bad.total),
        written=False,
        period=period,
        count=len(check.spool),
        teams=Counter(teams.values()),
        columns=check.labels,
        fields=check.fields,
        sample=[codec.from_json(row.result) for row in first],
        unranked=check.unranked,
        notes=check.notes,
        bad_rows=check.bad.total,
        problems=check.bad.lines(),
        questions=check.questions,
    )
    return report, teams


def _teams(check: Check) -> dict[str, str]:
    """A result's team is the last of its groups."""
    results = (codec.from_json(row.result) for row in check.spool.select("ORDER BY line"))
    return {each["player"]: each["groups"][-1] for each in results if each.get("groups")} | check.teams


async def _set_results(server: Server, period: str, arrays: Iterator[list[Spooled]], total: int) -> None:
    """A row that the server refuses, as for a player who was banned since the check, stops no other."""
    refused, code, import_id = Some(), "", 1 + secrets.randbits(48)
    all_but_last = islice(arrays, max(0, total - 1) // server.array_size)

    async def send(arrays: Iterator[list[Spooled]], more: bool) -> None:
        nonlocal code
        for rows in arrays:
            receipt = await server.set_results(period, Part([row.result for row in rows], import_id, more))
            for rejection in receipt.rejected:
                refused.add(f"line {rows[rejection.index].line}: {rejection.message}")
                code = code or rejection.code

    try:
        async with asyncio.TaskGroup() as senders:
            for _ in range(server.arrays_in_flight):
                senders.create_task(send(all_but_last, more=True))
    except ExceptionGroup as failures:
        first = failures.exceptions[0]
        raise first from first.__cause__
    await send(arrays, more=False)
    if refused.total:
        summary = f"The server refused {count(refused.total, 'row')} and took {total - refused.total:,}."
        raise Refusal(code, "\n".join([summary, *refused.lines()]))
