"""What the write script needs to know of one shard under one revision of its board."""

from collections.abc import Sequence
from itertools import count

from msgspec import Struct

from live.ranking import leagues
from live.ranking.addresses import shard_of
from live.ranking.board import Board
from live.ranking.effects import Origin
from live.ranking.encoding import encode, pack
from live.ranking.periods import Period
from live.ranking.submissions import limits_in_units
from live.ranking.times import NEVER, Duration
from live.store.keys import Shard


class _LeagueEra(Struct, omit_defaults=True):
    """The rules of the periods that start before `before`, and not in an earlier era."""

    before: int
    size: int = 0
    """0 if they have no league."""
    tiers: Sequence[str] = ()
    promote: Sequence[int] = ()
    relegate: Sequence[int] = ()
    merged: dict[str, str] | None = None
    worst_to_go_up: int | None = None
    shared: bool = False

    @classmethod
    def of(cls, board: Board, before: int) -> "_LeagueEra":
        if not (league := board.rules.league):
            return cls(before)
        ups, downs = (leagues.for_each_tier(league, moves) for moves in (league.promote, league.relegate))
        worst = leagues.worst_to_go_up(board.rules)
        return cls(before, league.size, league.tiers, ups, downs, league.merged, worst, board.shared)


class _League(Struct):
    eras: bytes
    """Packed, since only a flush that seats a player needs them."""
    archived: int
    """Periods that start before this have left Redis."""
    shard: int
    shards: int
    route: str
    """An id that belongs to the shard, by which the record brings the shard's counts back to it."""

    @classmethod
    def of(cls, board: Board, shard: int) -> "_League | None":
        window, shards = leagues.window(board), board.generation.shards
        if not window:
            return None
        ends = {NEVER, *(past.until for past in board.past_leagues)}
        ends |= {past.sealed.get(window, 0) for past in board.past_scorings}
        eras = [
            _LeagueEra.of(board.during_period(Period(window, "", end - 1, end)), end)
            for end in sorted(ends - {0})
        ]
        route = next(str(number) for number in count() if shard_of(b"%d" % number, shards) == shard)
        return cls(encode(eras), leagues.archived_before(board), shard, shards, route)


class _Packed(Struct, omit_defaults=True):
    keep: str
    sign: int
    width: int
    """Of a result's columns and time."""
    dedupe_for: int
    guest_limit: int
    shared: bool = False
    frozen: bool = False
    mirrors: bool = False
    banded: bool = False
    max_attempts: int | None = None
    attempts_since: int | None = None
    """Counts of earlier periods are no longer needed."""
    max_gain: int | None = None
    per_minute: int | None = None
    league: _League | None = None


class ShardRules:
    """Compared by identity."""

    __slots__ = ("packed", "shard")

    def __init__(self, board: Board, shard: Shard) -> None:
        rules, layout = board.rules, board.layout
        self.shard = shard
        has_past_orders = any(past.scoring.orders[0] != rules.order for past in board.past_scorings)
        origin = encode(Origin(board.id, layout.columns, board.frozen_since, rules.history, has_past_orders))
        packed = encode(
            _Packed(
                rules.keep,
                layout.sign,
                layout.head,
                Duration.parse(rules.dedupe_for, "dedupe_for").length,
                -(-rules.guest_limit // board.generation.shards),
                board.shared,
                bool(board.frozen_since),
                board.mirrors,
                bool(board.generation.exact_top),
                rules.max_attempts,
                board.sealed[rules.windows[0]] if rules.max_attempts else None,
                None if rules.limits.max_gain is None else limits_in_units(rules)[2],
                rules.limits.per_minute,
                _League.of(board, shard.index),
            )
        )
        self.packed = b"".join(map(pack, (shard.prefix, board.revision, origin, packed)))
