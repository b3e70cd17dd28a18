"""Moving up into a family's roster what was set on one of its boards alone.

No other board follows: this is for the boards to come, and for players who have yet to score on the others.
"""

from collections.abc import AsyncIterator, Sequence
from itertools import starmap
from typing import NamedTuple

from live.ranking import patterns
from live.ranking.board import Board
from live.ranking.player_commands import KEPT, Ban, Enrol, Rename
from live.record.by_player import players
from live.record.by_player.players import Facts
from live.record.sql.database import Transaction
from live.service.current.access import Access, Call
from live.service.families import acting, inheriting, rosters
from live.service.hosting import bans
from live.wire import ERASED, MAX_PAGE


class _Known(NamedTuple):
    own: Facts
    inherited: Facts
    has_entry: bool
    is_listed: bool
    """Whether a family has them on its roster."""

    def naming(self) -> Rename | None:
        """None if the families list them so. One who has only an entry is listed under their id."""
        both = self.own.over(self.inherited)
        name = both.name or (both.player if self.has_entry else "")
        is_new = (name, bool(both.pinned)) != (self.inherited.name, self.inherited.pinned)
        return (
            Rename(both.player, name, pin=bool(both.pinned))
            if name and (is_new or not self.is_listed)
            else None
        )

    @property
    def has_changed_groups(self) -> bool:
        is_chosen = bool(self.own.lasting and not self.own.lasting.startswith(KEPT))
        return is_chosen and self.own.groups != self.inherited.groups


async def newcomers(call: Call, board: str, prefix: str) -> None:
    """Those whom the board has and its families lack."""
    async for page in _pages(call, board):
        await _store(call, prefix, [*filter(None, (each.naming() for each in page if not each.is_listed))])


async def everything(call: Call, board: str, to: str, following: Board) -> None:
    """Names, bans and lasting groups, to hold from `following` on. `to` is a prefix, or that board."""
    async for page in _pages(call, board):
        groups = {each.own.player: each.own.groups for each in page if each.has_changed_groups}
        if groups and patterns.is_prefix(to):
            await acting.keep_groups_before(call, to, following.created, groups)
        await _store(call, to, [*filter(None, map(_Known.naming, page)), *starmap(Enrol, groups.items())])
        for player in (each.own.player for each in page if each.own.banned and not each.inherited.banned):
            if player.startswith(ERASED):
                await _begin(call, to)
                await call.on(to, bans.prepare_for_erased)
            else:
                await call.on(following.name, bans.ban, bans.Whom(player))
            await _store(call, to, [Ban(player)])


async def _begin(call: Call, to: str) -> None:
    if patterns.is_prefix(to):
        await rosters.begin(call.backend, to)


async def _store(call: Call, to: str, commands: Sequence[Rename | Enrol | Ban]) -> None:
    if commands:
        await _begin(call, to)
        await call.on(to, lambda access: access.revision.send(commands))


async def _pages(call: Call, board: str) -> AsyncIterator[list[_Known]]:
    after = ""
    while page := await call.on(board, _page_after, after):
        after = page[-1].own.player
        yield page


async def _page_after(access: Access, after: str) -> list[_Known]:
    own, entered = await access.revision.recorded(_own_after, access.board.id, after)
    lookup = inheriting.Lookup(access.backend, own)
    inherited, listed = (await lookup.on(access.revision, own)).facts, await lookup.listed(access.board)
    return [
        _Known(facts, inherited.get(player, Facts(player)), player in entered, player in listed)
        for player, facts in own.items()
    ]


def _own_after(db: Transaction, board: int, after: str) -> tuple[dict[str, Facts], set[str]]:
    """One page of players, and those who have an entry. Only the list of bans has those of erased players."""
    entered = players.entered(db, board, after, MAX_PAGE)
    listed = (players.listed(db, board, after, MAX_PAGE, only_banned) for only_banned in (False, True))
    return players.facts_of(db, board, sorted(entered.union(*listed))[:MAX_PAGE]), entered
