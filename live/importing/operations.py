"""Results files, pasted rosters and typed scores, read by the same code as on the command line."""

import io
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, to_builtins

from live import codec
from live.auth.callers import HOST
from live.batching import in_parts
from live.errors import Invalid, quoted
from live.importing import comparing, teams, undoing, withdrawing
from live.importing.choices import Mark
from live.importing.driver import ImportReport, Options, Upload, run_import
from live.importing.messages import Change, ImportedPlayers, Known, Undone, Withdrawal
from live.importing.numerals import meanings
from live.importing.server import Part, Server, Target
from live.ranking import patterns
from live.ranking.times import moment
from live.record.by_player import whereabouts
from live.service.current.access import Access, Call
from live.service.families import acting, promoting
from live.service.hosting import roster
from live.service.reads import pages
from live.service.scores import submitting
from live.service.scores.planning import ResultsQuery
from live.wire import MAX_ARRAY, MAX_PAGE, Number, Receipt, Request, Rules, Scope, Submission, Subscore

MAX_ROWS = 100_000


class ImportQuery(Options, frozen=True, kw_only=True):
    encoding: Literal["utf-8-sig", "cp1252", "utf-16"] = "utf-8-sig"
    columns: str = "{}"
    family: str | None = None
    """A prefix of the board. New players and teams go to its roster."""
    teams_from: str | None = None


async def import_file(call: Call, board: str, query: ImportQuery, body: bytes) -> ImportReport:
    """Set results, or add players, from a file or pasted text. The body is the file itself."""
    if query.family and not (patterns.is_prefix(query.family) and patterns.reach([query.family], board)):
        raise Invalid(f"family is {quoted(query.family)}: expected the start of the board's name, and then *")
    call.caller.require(HOST, query.family or board)
    columns = codec.decode(query.columns.encode(), dict[str, str], False)
    upload = Upload(io.BytesIO(body), columns, most_rows=MAX_ROWS, has_family=bool(query.family))
    report = await run_import(_ThisServer(call, board, query), upload, query)
    if not (report.ready or query.preview):
        obstacles = [question.message for question in report.questions] + report.problems
        raise Invalid("\n".join(["Nothing was imported.", *obstacles]))
    if report.written and query.family and not query.roster:
        await promoting.newcomers(call, board, query.family)
    return report


@dataclass
class _ThisServer(Server):
    call: Call
    board: str
    query: ImportQuery
    array_size = MAX_ARRAY

    async def target(self) -> Target:
        scope = Scope(window=self.query.window, period=self.query.period, group=self.query.group)

        async def look(access: Access) -> Target:
            period, now = access.ranking(scope).period, moment(access.backend.clock.now())
            return Target(access.board.rules, period.name, access.board.is_final(period), now)

        return await self.call.on(self.board, look)

    async def players(self, after: str) -> Any:
        return to_builtins(await self.call.on(self.board, roster.listed, roster.RosterQuery(after=after)))

    async def groups(self, period: str, after: str) -> Any:
        query = pages.GroupsQuery(period=period, limit=MAX_PAGE, after=after)
        return to_builtins(await self.call.on(self.board, pages.groups, query))

    async def look_up(self, period: str, players: list[str]) -> list[Known]:
        where = comparing.Where(period=period, group=self.query.group)
        return (await self.call.on(self.board, comparing.look_up, where, players)).players

    async def imported(self, period: str, after: str) -> ImportedPlayers:
        query = comparing.ImportedQuery(period=period, group=self.query.group, after=after)
        return await self.call.on(self.board, comparing.imported, query)

    async def withdraw(self, period: str, id: int, withdrawal: Withdrawal, preview: bool) -> list[Change]:
        query = withdrawing.WithdrawalQuery(period=period, group=self.query.group, preview=preview)
        done = await self.call.on(self.board, withdrawing.withdraw, id, query, withdrawal, self.query.family)
        return done.changes

    async def undo_some(self, id: int, after: str) -> Undone:
        return await undoing.undo(self.call, self.board, str(id), undoing.UndoQuery(after))

    async def set_results(self, period: str, part: Part) -> Receipt:
        group, results = self.query.group, _decoded(part.results, list[Submission])
        query = ResultsQuery(
            period=period, group=group, keep_names=True, part_of=part.part_of, more=part.more
        )
        return await submitting.set_results(self.call, self.board, query, results)

    async def other_teams(self) -> list[str]:
        family = self.query.family
        return sorted(await self.call.backend.recorded(whereabouts.lasting_groups, family)) if family else []

    async def add_to_roster(self, players: list[bytes]) -> None:
        namings = _decoded(players, list[roster.Naming])
        if self.query.family:
            await acting.rename(self.call, self.query.family, namings)
        else:
            await self.call.on(self.board, roster.rename, namings)

    @property
    def _reach(self) -> teams.Reach:
        return teams.Reach(self.query.family, self.query.family and self.query.teams_from)

    async def check_teams(self) -> None:
        await teams.check(self.call, self.board, self._reach, self.query.roster)

    async def put_in_teams(self, id: int, by_player: dict[str, str]) -> None:
        for some in map(dict, in_parts([*by_player.items()], MAX_ARRAY)):
            if self.query.roster:
                await teams.from_roster(self.call, self.board, self._reach, some)
            else:
                await teams.from_results(self.call, self.board, self._reach, some, id)


def _decoded(items: list[bytes], kind: Any) -> Any:
    return codec.decode(b"[%b]" % b",".join(items), kind, False)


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
