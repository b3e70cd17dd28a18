"""What holds for a player on a board without being stored with them there.

That is what the rosters of the board's families say, and a ban that has outlasted an erasure. No script can
read another partition, so the worker reads these first, and sends them along with the scores.
"""

from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

from live.batching import collect, in_parts
from live.ranking import pages, stand_ins
from live.ranking.addresses import by_shard
from live.ranking.board import GUESTS, Board
from live.ranking.commands import Reading, Score
from live.record.by_player.players import Facts
from live.service.backend import Backend
from live.service.current.revision import Revision
from live.store.reader import TERM_SHIFT
from live.wire import GUEST

_PLAYERS_IN_A_QUESTION = 500


class Inherited(NamedTuple):
    facts: dict[str, Facts]
    """Only of the players of whom anything is known."""
    readings: tuple[Reading, ...] = ()
    refused_names: Mapping[str, str] = {}
    """By player, those that the board does not allow, and that `facts` leaves out."""


NOTHING = Inherited({})


class Lookup:
    """Serves one list of players on any number of boards, and reads each roster once."""

    def __init__(self, backend: Backend, players: Collection[str]) -> None:
        self._backend = backend
        self._players = players
        self._known: dict[tuple[str, ...], Inherited] = {(): NOTHING}

    async def on(self, revision: Revision, players: Collection[str]) -> Inherited:
        """For those of the list who are wanted on this board."""
        found, refused_names = await self.in_rosters(revision.board.rosters), {}
        facts = {player: found.facts[player] for player in players if player in found.facts}
        for player, own in facts.items() if revision.name_rule.is_strict else ():
            if not (own.pinned or revision.name_rule.allows(own.name)):
                facts[player], refused_names[player] = own._replace(name=""), own.name
        for player in await with_erased_bans(revision, players):
            facts[player] = Facts(player, banned=True).over(facts.get(player))
        return Inherited(facts, found.readings, refused_names)

    async def listed(self, board: Board) -> set[str]:
        """Those whom a family has put on the board's roster."""
        found = await self.in_rosters(board.listing_rosters)
        return {player for player, facts in found.facts.items() if facts.name}

    async def in_rosters(self, rosters: tuple[str, ...]) -> Inherited:
        if rosters not in self._known:
            players = self._players
            if rosters[0] == GUESTS:
                players = [player for player in players if player.startswith(GUEST)]
            read_it, use = partial(_read_roster, players), self._backend.catalog.use_if_there
            first = (await use(rosters[0], read_it, trust_cache=True) if players else None) or NOTHING
            wider = await self.in_rosters(rosters[1:])
            facts = wider.facts | {
                player: own.over(wider.facts.get(player)) for player, own in first.facts.items()
            }
            self._known[rosters] = Inherited(facts, first.readings + wider.readings)
        return self._known[rosters]


async def of(revision: Revision, players: Collection[str]) -> dict[str, Facts]:
    return (await Lookup(revision.backend, players).on(revision, players)).facts


async def stored(revision: Revision, players: Collection[str]) -> dict[str, Facts]:
    """What the board itself holds on each, which may be nothing."""
    return {player: Facts(player) for player in players} | (await read(revision, players)).facts


async def in_force(revision: Revision, players: Collection[str]) -> dict[str, Facts]:
    return await completed(revision, await stored(revision, players))


async def completed(revision: Revision, own: Mapping[str, Facts]) -> dict[str, Facts]:
    inherited = await of(revision, own)
    return {player: facts.over(inherited.get(player)) for player, facts in own.items()}


async def by_family(backend: Backend, board: Board, player: str) -> dict[str, Facts]:
    """Those of the board's families that hold anything on the player."""
    lookup = Lookup(backend, [player])
    found = {family: (await lookup.in_rosters((family,))).facts for family in board.families}
    return {family: facts[player] for family, facts in found.items() if facts}


async def banning(backend: Backend, board: Board, player: str) -> str | None:
    """A family of this board that has banned the player."""
    found = await by_family(backend, board, player)
    return next((family for family, facts in found.items() if facts.banned), None)


async def with_erased_bans(revision: Revision, players: Collection[str]) -> list[str]:
    if not revision.board.ban_key:
        return []
    by_digest = {stand_ins.of_a_ban(player, revision.board.ban_key): player for player in players}
    return [by_digest[digest] for digest in (await read(revision, by_digest)).facts]


async def _read_roster(players: Collection[str], roster: Revision) -> Inherited:
    found = await read(roster, players)
    for player in await with_erased_bans(roster, players):
        found.facts[player] = Facts(player, banned=True).over(found.facts.get(player))
    return found


async def read(revision: Revision, players: Collection[str]) -> Inherited:
    """What the board itself holds. A roster has one shard, and so gives one reading: its oldest."""
    reader, ladders = revision.backend.reader, revision.ladders()
    ids = [player.encode() for player in players]
    answers = await collect(
        reader.ask(ladders[shard], b"", pages.Roster(tuple(ids[index] for index in some)))
        for shard, own in by_shard(ids, len(ladders)).items()
        for some in in_parts(own, _PLAYERS_IN_A_QUESTION)
    )
    facts = {
        player.decode(): Facts(
            player.decode(), name.decode(), bool(banned), None, groups or None, bool(pinned)
        )
        for _, (_, rows) in answers
        for player, name, pinned, banned, groups in rows
    }
    readings = [Reading(f"{revision.board.id} {at >> TERM_SHIFT}", logged) for at, (logged, _) in answers]
    return Inherited(facts, tuple(sorted(readings)[:1]))


def pass_on(facts: Facts, score: Score) -> None:
    extras = score.own_extras()
    extras.refuse = "banned" if facts.banned else extras.refuse
    extras.default_name, extras.default_is_pinned = facts.name, facts.pinned
    extras.default_groups = facts.lasting or b""
