"""The reveal: showing a frozen board's hidden results, player by player.

It goes up from the lowest place that spectators see now, or by final place, as a countdown.
"""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from live.errors import Refusal
from live.ranking.addresses import Address
from live.ranking.countdown import MOST_PLACES
from live.record.by_player import held, players, reveals
from live.service.current.access import Access
from live.service.current.revision import Revision
from live.service.hosting import countdown, reveal_steps
from live.service.hosting.countdown import Shown
from live.service.hosting.reveal_steps import BATCH, Coming, Revealed, Step, can_hide, find, names_of
from live.service.reads.opening import open_ranking
from live.service.reads.rankings import Ranking
from live.store.presence import present
from live.wire import Count, Request, Scope

_ONE_BY_ONE = 200
"""With more players than this still to reveal, they go in batches."""

Order = Literal["present", "final"]


class OrderedScope(Scope, frozen=True, kw_only=True):
    order: Order | None = None


async def _order(access: Access, query: OrderedScope) -> Order:
    """The one that is asked for, where that is possible. A countdown that has begun goes on."""
    if await countdown.covered(access.ranking(replace(query, audience="public"))) is not None:
        return "final"
    if query.order != "final":
        return "present"
    total, _ = await access.ranking(replace(query, audience=None)).counts([])
    return "final" if total <= MOST_PLACES else "present"


class Status(Struct, omit_defaults=True):
    viewers: int
    held: int
    hidden: int
    frozen: bool
    order: Order
    next: Coming | None
    last: Step | None
    countdown: Shown | None = None


async def status(access: Access, query: OrderedScope) -> Status:
    """How many are watching, and what waits for the host."""
    board, order, coming = access.board, await _order(access, query), None
    viewers = await present(access.backend.store, access.revision.shards[0].viewers)
    public, true = (access.ranking(replace(query, audience=audience)) for audience in ("public", None))
    if order == "final":
        now = await countdown.waiting(public)
        count, coming = now.players, await countdown.coming(true, now)
    else:
        count = len(hidden := await _hidden(public))
        for move in await _moves(public, hidden[:1]):
            (name,) = await names_of(true, [move.player])
            coming = Coming(move.player, name, move.before, move.to)
    waiting = await access.revision.recorded(held.count, board.id)
    so_far, is_frozen = await last_step(access, query), bool(board.frozen_since)
    return Status(
        sum(viewers.values()), waiting, count, is_frozen, order, coming, so_far.last, so_far.countdown
    )


async def _hidden(public: Ranking) -> list[players.Hidden]:
    if not can_hide(public):
        return []
    return await public.revision.recorded(players.hidden, public.board.id, public.address)


class LastStep(Struct, omit_defaults=True):
    last: Step | None
    countdown: Shown | None = None


async def last_step(access: Access, query: Scope) -> LastStep:
    """The step that the running reveal took last, and what a countdown has shown."""
    public = access.ranking(replace(query, audience="public"))
    if not public.address.public:
        return LastStep(None)
    if shown := await countdown.shown(public):
        best = (Step(e.player, e.name, None, e, shown.covered + 1, shown.covered) for e in shown.entries)
        return LastStep(next(best, None), shown)
    last = await access.revision.recorded(reveals.last_step, access.board.id, public.address)
    if not last:
        return LastStep(None)
    (step,) = await _steps(public, [_Move(last.player, last.rank_before, None)])
    has_been_taken_off = last.has_entry and not step.entry
    return LastStep(None if has_been_taken_off else step)


class RevealRequest(Request):
    steps: Count | None = None
    until: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    remaining: Annotated[int, Meta(ge=0, le=10**9)] | None = None

    @property
    def most_steps(self) -> int | None:
        return self.steps or (1 if self.until is None else None)


async def reveal(access: Access, query: OrderedScope, body: RevealRequest) -> Revealed:
    """Show the hidden results of the lowest-placed players."""
    if not access.board.frozen_since:
        raise Refusal("conflict", "The board is not frozen", reason="not_frozen")
    await access.backend.features.catch_up(access.revision)
    public, order = access.ranking(replace(query, audience="public")), await _order(access, query)
    if query.order not in (None, order):
        raise _only(order)
    if order == "present":
        return await _reveal_by_present_place(access, public, body)
    now = await countdown.waiting(public)
    if body.remaining not in (None, now.players):
        return Revealed([], now.players, repeated=True)
    return await countdown.advance(public, now, body.most_steps, body.until or 0)


def _only(order: Order) -> Refusal:
    if order == "final":
        return Refusal("conflict", "order is 'present': a countdown has begun", "order", "counting_down")
    message = f"order is 'final': expected a ranking of at most {MOST_PLACES:,} entries"
    return Refusal("conflict", message, "order", "too_many_places", MOST_PLACES)


async def _reveal_by_present_place(access: Access, public: Ranking, body: RevealRequest) -> Revealed:
    hidden = await _hidden(public)
    if body.remaining not in (None, len(hidden)):
        return Revealed([], len(hidden), repeated=True)
    wanted, done, steps = hidden[: body.most_steps], 0, list[Step]()

    async def reveal_batch(_: Revision) -> None:
        nonlocal done, wanted
        waiting = wanted[done:]
        batch = waiting[: 1 if len(waiting) <= _ONE_BY_ONE else min(BATCH, len(waiting) - _ONE_BY_ONE)]
        moves = [*takewhile(lambda move: move.is_below(body.until or 0), await _moves(public, batch))]
        steps.extend(await _take_steps(access, public, moves))
        done += len(moves)
        if len(moves) < len(batch):
            wanted = wanted[:done]

    await reveal_batch(access.revision)
    # If the board changes now, the reveal stops: starting over would take more steps than were asked for.
    while wanted[done:] and await access.backend.catalog.attempt(access.revision, reveal_batch):
        pass
    return Revealed(steps, len(hidden) - done, repeated=bool(done and not steps))


class _Move(NamedTuple):
    """A player's public rank, and the one that revealing them would give."""

    player: str
    before: int | None
    to: int | None

    def is_below(self, place: int) -> bool:
        return all(rank is None or rank > place for rank in (self.before, self.to))


async def _moves(public: Ranking, hidden: Sequence[players.Hidden]) -> list[_Move]:
    if not hidden:
        return []
    shown = await find(public, [player for player, _ in hidden])
    keys = [public.board.rank_key(rung) for _, rung in hidden]
    moves = []
    for (player, _), key, ahead in zip(hidden, keys, (await public.counts(keys))[1]):
        old = shown.get(player)
        to = sum(ahead) + 1 - bool(old and old.rung < key) if key else None
        moves.append(_Move(player, old.rank if old else None, to))
    return moves


async def _take_steps(access: Access, public: Ranking, moves: Sequence[_Move]) -> list[Step]:
    """A player whom another request has revealed meanwhile is left out."""
    if not moves:
        return []
    shown = await reveal_steps.make_public(access.revision, public.address, [move.player for move in moves])
    # If the board changes from here on, only the telling starts over: the steps have been taken.
    announce = partial(_announce, public, [move for move in moves if move.player in shown])
    return await access.backend.catalog.use(access.board.name, announce, trust_cache=True)


async def _announce(watched: Ranking, moves: Sequence[_Move], revision: Revision) -> list[Step]:
    period, group, _ = watched.address
    is_frozen = bool(revision.board.frozen_since)
    steps = await _steps(open_ranking(revision, watched.period, Address(period, group, is_frozen)), moves)
    if is_frozen:
        await reveal_steps.announce(revision, watched.address, steps)
    return steps


async def _steps(public: Ranking, moves: Sequence[_Move]) -> list[Step]:
    """As the public board now shows them."""
    found = await find(public, [move.player for move in moves])
    names = await names_of(public, [move.player for move in moves])
    _, aheads = await public.counts([row.rung for row in found.values()])
    places = {player: sum(ahead) + 1 for player, ahead in zip(found, aheads)}
    entries = {player: public.entry(row) for player, row in found.items()}
    return [
        Step(move.player, name, move.before, entries.get(move.player), places.get(move.player))
        for move, name in zip(moves, names)
    ]
