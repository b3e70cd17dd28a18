"""Moving up into a family's roster what was set on one of its boards alone.

No other board follows: this is for the boards to come, and for players who have yet to score on the others.
"""

from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from live.ranking import patterns
from live.ranking.board import Board
from live.ranking.player_commands import Ban, Enrol, Rename
from live.record.by_player import players
from live.record.by_player.players import Facts
from live.record.sql.database import Transaction
from live.service.current.access import Access, Call
from live.service.families import acting, inheriting, rosters
from live.wire import MAX_PAGE


class _Known(NamedTuple):
    own: Facts
    inherited: Facts


async def newcomers(call: Call, board: str, prefix: str) -> None:
    """Those whom the board has and its families lack."""
    async for page in _pages(call, board):
        await _store(call, prefix, [_naming(each) for each in page if not each.inherited.name])


async def everything(call: Call, board: str, to: str, following: Board) -> None:
    """Names, bans and lasting groups, to hold from `following` on. `to` is a prefix, or that board."""
    async for page in _pages(call, board):
        groups = {
            own.player: own.groups
            for own, inherited in page
            if own.lasting and own.groups != inherited.groups
        }
        if groups and patterns.is_prefix(to):
            await acting.keep_groups_before(call, to, following.created, groups)
        names = [_naming(each) for each in page if _has_own_name(each)]
        bans = [Ban(own.player) for own, inherited in page if own.banned and not inherited.banned]
        await _store(call, to, [*names, *(Enrol(player, own) for player, own in groups.items()), *bans])


def _has_own_name(known: _Known) -> bool:
    both = known.own.over(known.inherited)
    return not both.name or (both.name, both.pinned) != (known.inherited.name, known.inherited.pinned)


def _naming(known: _Known) -> Rename:
    both = known.own.over(known.inherited)
    return Rename(both.player, both.name or both.player, pin=bool(both.pinned))


async def _store(call: Call, to: str, commands: Sequence[Rename | Enrol | Ban]) -> None:
    if commands:
        if patterns.is_prefix(to):
            await rosters.begin(call.backend, to)
        await call.on(to, lambda access: access.revision.send(commands))


async def _pages(call: Call, board: str) -> AsyncIterator[list[_Known]]:
    after = ""
    while page := await call.on(board, _page_after, after):
        after = page[-1].own.player
        yield page


async def _page_after(access: Access, after: str) -> list[_Known]:
    own = await access.revision.recorded(_own_after, access.board.id, after)
    inherited = await inheriting.of(access.revision, own)
    return [_Known(facts, inherited.get(player, Facts(player))) for player, facts in own.items()]


def _own_after(db: Transaction, board: int, after: str) -> dict[str, Facts]:
    ids = players.listed(db, board, after, MAX_PAGE, only_banned=False) | players.entered(
        db, board, after, MAX_PAGE
    )
    return players.facts_of(db, board, sorted(ids)[:MAX_PAGE])
