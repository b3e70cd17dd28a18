"""Carries out a countdown (see `live/ranking/countdown.py`), and reads what it has shown.

A player is made public and then announced, and the record notes each announcement. One who is public but was
never announced still waits, so a step that a crash cut short is finished by the next.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from live.batching import in_parts
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.countdown import Countdown, Placing
from live.record.by_player import reveals
from live.record.sql.database import Transaction
from live.service.current.revision import Revision
from live.service.hosting import reveal_steps
from live.service.hosting.reveal_steps import BATCH, Coming, Revealed, Step, can_hide, find, names_of
from live.service.reads.opening import open_ranking
from live.service.reads.rankings import Ranking
from live.wire import Entry

_ROWS_SHOWN = 100


class Shown(Struct):
    """What spectators see of a countdown."""

    covered: int
    entries: list[Entry]
    """The best of those who have been shown, with the ranks that they keep."""


async def covered(public: Ranking) -> int | None:
    """None unless a countdown has begun."""
    if not can_hide(public):
        return None
    return await public.revision.recorded(reveals.covered, public.board.id, public.address)


async def shown(public: Ranking) -> Shown | None:
    """Nothing hidden goes into this, so a score that comes in late changes it only at the next step."""
    board, layout = public.board, public.board.layout

    def read(db: Transaction) -> tuple[int | None, list[bytes]]:
        ranking = db, board.id, public.address
        return reveals.covered(*ranking), reveals.counted_down(*ranking, _ROWS_SHOWN)

    places, rungs = await public.revision.recorded(read) if can_hide(public) else (None, [])
    if places is None:
        return None
    rows = [*zip(rungs, await public.names([*map(layout.player, rungs)]))]
    ranks = layout.ranks(rows, places + 1, places + 1 if board.shared else None)
    return Shown(places, layout.entries(rows, ranks))


class Waiting(NamedTuple):
    countdown: Countdown
    leavers: list[str]
    """They have lost their result. No place is theirs, so they go with the next step."""

    @property
    def players(self) -> int:
        return self.countdown.waiting + len(self.leavers)


async def waiting(public: Ranking) -> Waiting:
    if not can_hide(public):
        return Waiting(Countdown([], public.board.rank_key), [])
    return await public.revision.recorded(_waiting, public.board, public.address)


def _waiting(db: Transaction, board: Board, watched: Address) -> Waiting:
    ranking = db, board.id, watched
    countdown = Countdown(reveals.contenders(*ranking), board.rank_key, reveals.covered(*ranking) or 0)
    return Waiting(countdown, reveals.leavers(*ranking))


async def coming(true: Ranking, now: Waiting) -> Coming | None:
    plan = now.countdown.plan(1)
    if placings := plan.reached or plan.late[-1:]:
        player, rank, tied = placings[-1].player, placings[-1].rank, len(placings) - 1
    elif now.leavers:
        player, rank, tied = now.leavers[-1], None, 0
    else:
        return None
    (name,) = await names_of(true, [player])
    return Coming(player, name, None, rank, tied)


class _Turn(NamedTuple):
    """One player's part in a request."""

    player: str
    placing: Placing | None
    covered: int
    """How many places are still to come after it."""
    is_made_public: bool = True


async def advance(public: Ranking, now: Waiting, steps: int | None, until: int) -> Revealed:
    plan, places = now.countdown.plan(steps, until), now.countdown.covered
    turns = [
        *(_Turn(player, None, places) for player in now.leavers),
        *(_Turn(player, None, places, is_made_public=False) for player in plan.covered_again),
        *(_Turn(placing.player, placing, places) for placing in plan.late),
        *(_Turn(placing.player, placing, placing.place - 1) for placing in plan.reached),
    ]
    taken: list[Step] = []
    for batch in in_parts(turns, BATCH):
        # If the board changes, only this batch starts over: a new plan would take more steps.
        taken += await public.revision.backend.catalog.use(public.board.name, partial(_take, public, batch))
    return Revealed(taken, places - len(plan.reached))


async def _take(watched: Ranking, turns: Sequence[_Turn], revision: Revision) -> list[Step]:
    if revision.board.frozen_since != watched.board.frozen_since:
        return []
    public, players = open_ranking(revision, watched.period, watched.address), [turn.player for turn in turns]
    await reveal_steps.make_public(revision, public.address, [t.player for t in turns if t.is_made_public])
    found, steps = await find(public, players), []
    # One whose result has changed since the plan was made may belong elsewhere, so they stay covered.
    planned = {turn.player: turn.placing.rung for turn in turns if turn.placing}
    rows = {player: row for player, row in found.items() if row.rung == planned.get(player)}
    # Shards record their steps in any order, so each step says what is covered after the whole batch.
    places = turns[-1].covered + len(planned) - len(rows)
    for (player, placing, *_), name in zip(turns, await names_of(public, players)):
        step = Step(player, name, None, None, None, places)
        if placing and (row := rows.get(player)):
            step.entry = public.board.layout.entry(row.rung, row.name, placing.rank)
            step.place = placing.place
        steps.append(step)
    await reveal_steps.announce(revision, public.address, steps)
    return steps
