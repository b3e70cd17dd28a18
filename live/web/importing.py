"""Results files, pasted rosters and typed scores, read by the same code as on the command line."""

import asyncio
import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from live import codec
from live.errors import Invalid, Refusal, quoted
from live.importing.check import Check
from live.importing.choices import Choices, Mark, Question
from live.importing.numerals import meanings
from live.importing.results import Destination
from live.ranking.times import micros, moment
from live.service.access import Access, Call
from live.service.hosting import teams
from live.service.hosting.roster import Naming, RosterQuery, rename
from live.service.hosting.roster import listed as roster
from live.service.scores.planning import ResultsQuery
from live.service.scores.submitting import set_results
from live.wire import MAX_ARRAY, Number, Request, Rules, Scope, Submission, Subscore, Window

MAX_ROWS = 100_000
_READER = ThreadPoolExecutor(1, "import")
"""One file at a time, so that memory is bounded and the event loop keeps its share of the processor."""


class ImportQuery(Choices, frozen=True, kw_only=True):
    encoding: Literal["utf-8-sig", "cp1252", "utf-16"] = "utf-8-sig"
    preview: bool = False
    roster: bool = False
    teams: bool = False
    skip_bad: bool = False
    columns: str = "{}"
    window: Window | None = None
    period: str | None = None
    group: str | None = None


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


async def import_file(call: Call, board: str, query: ImportQuery, body: bytes) -> ImportReport:
    """Set results, or add players, from a file or pasted text. The body is the file itself."""
    loop, catalog = asyncio.get_running_loop(), call.backend.catalog

    async def on_board(operation: Any, argument: Any) -> Any:
        return await catalog.use(
            board, lambda known: operation(Access(call.backend, call.caller, known), argument)
        )

    def names() -> dict[str, str]:
        return asyncio.run_coroutine_threadsafe(on_board(_names, False), loop).result(60)  # type: ignore[no-any-return]

    rules, period = await on_board(_target, query)
    to = Destination(rules, moment(call.backend.clock.now()), (await on_board(_names, True)).keys(), names)
    report, arrays, signings = await loop.run_in_executor(_READER, _read, to, period, query, body)
    if query.preview:
        return report
    if not report.ready:
        obstacles = [question.message for question in report.questions] + report.problems
        raise Invalid("\n".join(["Nothing was imported.", *obstacles]))
    for array in arrays:
        if query.roster:
            await on_board(rename, codec.decode(array, list[Naming], False))
            continue
        scope = ResultsQuery(period=period, group=query.group, keep_names=True)
        receipt = await set_results(call, board, scope, codec.decode(array, list[Submission], False))
        for refused in receipt.rejected:
            raise Refusal(refused.code, f"{refused.message}. Part of the file may be imported")
    for start in range(0, len(signings), MAX_ARRAY):
        await on_board(teams.put, signings[start : start + MAX_ARRAY])
    report.written = True
    return report


async def _target(access: Access, query: ImportQuery) -> tuple[Rules, str]:
    period = access.ranking(Scope(window=query.window, period=query.period, group=query.group)).period
    if access.board.is_final(period) and not query.roster:
        raise Refusal("period_final", f"The period {period.name} is final, so its results cannot change")
    return access.board.rules, period.name


async def _names(access: Access, banned: bool) -> dict[str, str]:
    names: dict[str, str] = {}
    after: str | None = ""
    while after is not None:
        page = await roster(access, RosterQuery(after=after, banned=banned))
        names |= {line.player: line.name or line.player for line in page.players}
        after = page.next
    return names


def _read(
    to: Destination, period: str, query: ImportQuery, body: bytes
) -> tuple[ImportReport, list[bytes], list[teams.Signing]]:
    """The report, what there is to write as JSON arrays, and who is to be put in which team."""
    check = Check(to, query, codec.decode(query.columns.encode(), dict[str, str], False), MAX_ROWS)
    with closing(check.spool) as spool:
        if query.roster:
            check.roster(io.BytesIO(body))
        else:
            check.results(io.BytesIO(body), saved=micros(to.now))
        first = spool.select(f"ORDER BY line LIMIT {200 if query.roster else 20}")
        signings = _signings(check) if query.teams else []
        report = ImportReport(
            ready=not check.questions and (query.skip_bad or not check.bad.total),
            written=False,
            period=period,
            count=len(spool),
            teams=Counter(signing.team for signing in signings),
            columns=check.labels,
            fields=check.fields,
            sample=[codec.from_json(row.result) for row in first],
            unranked=check.unranked,
            notes=check.notes,
            bad_rows=check.bad.total,
            problems=check.bad.lines(),
            questions=check.questions,
        )
        arrays = [b"[%b]" % b",".join(row.result for row in rows) for rows in spool.arrays(MAX_ARRAY)]
        return report, arrays, signings


def _signings(check: Check) -> list[teams.Signing]:
    """A result's team is the last of its groups."""
    results = (codec.from_json(row.result) for row in check.spool.select("ORDER BY line"))
    found = {result["player"]: result["groups"][-1] for result in results if result.get("groups")}
    return [teams.Signing(player, team) for player, team in (found | check.teams).items()]


class TypedScore(Request):
    text: Annotated[str, Meta(max_length=100)] = ""
    subscore: str | None = None
    decimal_mark: Mark = "point"


class Meanings(Struct):
    values: list[Number]


async def typed_score(access: Access, body: TypedScore) -> Meanings:
    """The number that a typed score stands for, or both numbers if it could be read two ways."""
    rules = access.board.rules
    columns: dict[str | None, Rules | Subscore] = {None: rules, **{sub.name: sub for sub in rules.subscores}}
    if body.subscore not in columns:
        raise Invalid(f"subscore is {quoted(body.subscore)}: the board has none of that name")
    return Meanings(meanings(body.text, columns[body.subscore], body.subscore or "score", body.decimal_mark))
