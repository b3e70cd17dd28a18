"""The steps of an import: check the file, compare it with the board, and only then write anything.

The command line and the route each supply a `Server`, and show the report in their own way.
"""

import asyncio
import secrets
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from live import codec
from live.errors import Refusal
from live.importing.changes import Changes, Comparison
from live.importing.check import Check
from live.importing.choices import Choices, Question, Some, count
from live.importing.messages import ImportId, Withdrawal
from live.importing.results import Destination, Roster
from live.importing.server import Part, Server, Target
from live.importing.spool import Spooled
from live.wire import Window

_READER = ThreadPoolExecutor(1, "import")
"""One file at a time, so that memory is bounded and the event loop keeps its share of the processor."""


class Options(Choices, frozen=True, kw_only=True):
    id: ImportId | None = None
    """A repeat with the same one belongs to the same import."""
    preview: bool = False
    replace: bool = False
    roster: bool = False
    teams: bool = False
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
    has_family: bool = False
    """Whether its teams go to a family, whose boards may have leagues."""


class ImportReport(Struct):
    ready: bool
    written: bool
    id: int | None
    """Once results are written, if they can be undone."""
    period: str
    count: int
    changes: Changes | None
    """None while there are questions."""
    teams: dict[str, int]
    """How many players the file puts in each team."""
    header_line: int | None
    columns: list[str]
    cells: list[list[str]]
    fields: dict[str, str | None]
    sample: list[dict[str, Any]]
    unranked: dict[str, int]
    notes: list[str]
    bad_rows: int
    problems: list[str]
    questions: list[Question]


async def run_import(
    server: Server, upload: Upload, options: Options, on_checked: Callable[[ImportReport], None] | None = None
) -> ImportReport:
    """Writes nothing for a preview, or unless the report says `ready`. `on_checked` gets it before that."""
    loop = asyncio.get_running_loop()
    in_reader, id = partial(loop.run_in_executor, _READER), options.id or 1 + secrets.randbits(48)
    # The period is fixed here, so that an import that runs past midnight fills only one.
    target = await server.target()

    @cache
    def roster() -> Roster:
        return asyncio.run_coroutine_threadsafe(_roster(server, target.period), loop).result(60)

    if not options.roster:
        await _check_takes_results(server, target, options)
    has_cohorts = bool(target.rules.league) or (options.teams and upload.has_family)
    check = Check(
        Destination(target.rules, target.now, roster, has_cohorts), options, upload.columns, upload.most_rows
    )
    try:
        await in_reader(_read, check, upload, options)
        comparison = Comparison(server, check, target.period, id, in_reader)
        if not (options.roster or check.questions):
            await comparison.run(options.replace)
        if roster.cache_info().currsize:
            comparison.changes.new_teams = roster().new_teams[:200]
        report, teams = await in_reader(_report, check, options, target.period, comparison.changes)
        if teams:
            await server.check_teams()
        if on_checked:
            on_checked(report)
        if options.preview or not report.ready:
            return report
        arrays = await in_reader(check.spool.arrays, server.array_size)
        if options.roster:
            for rows in arrays:
                await server.add_to_roster([row.result for row in rows])
        else:
            await _withdraw(server, target.period, id, comparison.withdrawals, report.count)
            await _set_results(server, target, id, arrays, report.count)
            report.id = id if target.rules.history else None
    finally:
        # If the import was cancelled, the reader may still be using the spool.
        check.spool.interrupt()
        _READER.submit(check.spool.close)
    if teams:
        await server.put_in_teams(id, teams)
    report.written = True
    return report


async def _check_takes_results(server: Server, target: Target, options: Options) -> None:
    # An empty array is refused for the same reasons as a full one: the caller may not import, the board
    # is made from others, or the period has not begun. Only a final period is refused row by row.
    await server.set_results(target.period, Part([]))
    if target.is_final:
        raise Refusal("period_final", f"The period {target.period} is final, so its results cannot change")
    if options.replace and not target.rules.history:
        raise Refusal("conflict", "The board keeps no history, so it cannot tell what earlier imports gave")


async def _roster(server: Server, period: str) -> Roster:
    roster, after = Roster(), ""
    while after is not None:
        page = await server.players(after)
        for line in page["players"]:
            roster.add(line["player"], line["name"], line.get("groups", ()))
        after = page["next"]
    roster.add_teams(await server.other_teams())
    after = ""
    while after is not None:
        page = await server.groups(period, after)
        roster.add_teams(line["group"] for line in page["groups"])
        after = page["next"]
    return roster


def _read(check: Check, upload: Upload, options: Options) -> None:
    if options.roster:
        check.roster(upload.file)
    else:
        check.results(upload.file, upload.saved)
    if check.teams and not options.teams:
        check.notes.append("Left out the teams, since teams=true was not given.")


def _report(
    check: Check, options: Options, period: str, changes: Changes
) -> tuple[ImportReport, dict[str, str]]:
    """With the team to put each player in."""
    teams = _teams(check) if options.teams else {}
    first = check.spool.select(f"ORDER BY line LIMIT {200 if options.roster else 20}")
    report = ImportReport(
        ready=not check.questions and (options.skip_bad or not check.bad.total),
        written=False,
        id=None,
        period=period,
        count=len(check.spool),
        changes=None if check.questions else changes,
        teams=Counter(teams.values()),
        header_line=check.header_line,
        columns=check.labels,
        cells=check.cells,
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
    """A result's team is the last of its groups. The table that it stands in is no team."""
    rows = ((row, codec.from_json(row.result).get("groups")) for row in check.spool.select("ORDER BY line"))
    return {
        row.player: groups[-1] for row, groups in rows if groups and groups[-1] != row.section
    } | check.teams


async def _withdraw(
    server: Server, period: str, id: int, withdrawals: list[Withdrawal], results: int
) -> None:
    """The first request also puts the import in the log, so one that breaks off can be undone."""
    withdrawals = withdrawals or [Withdrawal()]
    for withdrawal in withdrawals:
        more = bool(results) or withdrawal is not withdrawals[-1]
        await server.withdraw(period, id, replace(withdrawal, results=results, more=more), preview=False)


async def _set_results(
    server: Server, target: Target, id: int, arrays: Iterator[list[Spooled]], total: int
) -> None:
    """The server may still refuse a row, as for a player who was banned since the check."""
    refused, code = Some(), ""
    all_but_last = islice(arrays, max(0, total - 1) // server.array_size)

    async def send(arrays: Iterator[list[Spooled]], more: bool) -> None:
        nonlocal code
        for rows in arrays:
            receipt = await server.set_results(target.period, Part([row.result for row in rows], id, more))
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
        outcome = f" and took {total - refused.total:,}"
        if target.rules.history and code != "period_final":
            await server.undo(id)
            outcome = ", so the import has been undone"
        summary = f"The server refused {count(refused.total, 'row')}{outcome}."
        raise Refusal(code, "\n".join([summary, *refused.lines()]))
