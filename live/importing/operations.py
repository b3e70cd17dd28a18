"""Results files, pasted rosters and typed scores, read by the same code as on the command line."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, to_builtins

from live import codec
from live.auth.callers import HOST
from live.batching import in_parts
from live.errors import Invalid, quoted
from live.importing.choices import Mark
from live.importing.driver import ImportReport, Options, Part, Server, Target, Upload, run_import
from live.importing.numerals import meanings
from live.ranking import patterns
from live.ranking.times import moment
from live.record.by_player import whereabouts
from live.service.current.access import Access, Call
from live.service.families import acting, inheriting, promoting
from live.service.hosting import members, roster
from live.service.hosting.teams import Signing, by_player, memberships
from live.service.hosting.teams import put as put_teams
from live.service.scores import submitting
from live.service.scores.planning import ResultsQuery
from live.wire import MAX_ARRAY, Number, Receipt, Request, Rules, Scope, Submission, Subscore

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
    upload = Upload(io.BytesIO(body), columns, most_rows=MAX_ROWS)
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

    async def players(self, banned: bool, after: str) -> Any:
        query = roster.RosterQuery(after=after, banned=banned)
        return to_builtins(await self.call.on(self.board, roster.listed, query))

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

    async def put_in_teams(self, teams: dict[str, str]) -> None:
        call, query = self.call, self.query
        for some in in_parts([Signing(player, team) for player, team in teams.items()], MAX_ARRAY):
            if not query.family:
                await call.on(self.board, _sign, [*some], query.roster)
            elif query.roster or query.teams_from:
                await acting.sign(call, query.family, acting.TeamsQuery(query.teams_from), [*some])
            else:
                await self._sign_from_results(query.family, some)

    async def _sign_from_results(self, family: str, signings: Sequence[Signing]) -> None:
        """One round's results say nothing of the team that a player had in another round.

        So they give a team for all rounds only to those who have none, and change others' for that round.
        """
        ids = [signing.player for signing in signings]
        known = await self.call.on(self.board, lambda access: inheriting.of(access.revision, ids))
        have_teams = {player for player, facts in known.items() if facts.lasting}
        await acting.sign(
            self.call, family, acting.TeamsQuery(), [s for s in signings if s.player not in have_teams]
        )
        await self.call.on(self.board, put_teams, [s for s in signings if s.player in have_teams])


async def _sign(access: Access, signings: list[Signing], from_roster: bool) -> None:
    """On a board with a league, results cannot move, but a roster's clubs are still lasting groups."""
    if from_roster and access.board.has_league:
        await members.put(access, memberships(by_player(signings)))
    else:
        await put_teams(access, signings)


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
