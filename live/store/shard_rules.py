"""What the write script needs to know of one shard under one revision of its board."""

from itertools import count

from msgspec import Struct

from live.ranking import leagues
from live.ranking.addresses import shard_of
from live.ranking.board import Board
from live.ranking.effects import Origin
from live.ranking.encoding import encode, pack
from live.ranking.submissions import limits_in_units
from live.ranking.times import Duration
from live.store.keys import Shard


class _League(Struct):
    size: int
    tiers: tuple[str, ...]
    promote: int
    relegate: int
    archived: int
    """Periods that start before this have left Redis."""
    shard: int
    shards: int
    route: str
    """An id that belongs to the shard, by which the record brings the shard's counts back to it."""

    @classmethod
    def of(cls, board: Board, shard: int) -> "_League | None":
        league, shards = board.rules.league, board.generation.shards
        if not league:
            return None
        route = next(str(number) for number in count() if shard_of(b"%d" % number, shards) == shard)
        archived = leagues.archived_before(board)
        return cls(league.size, league.tiers, league.promote, league.relegate, archived, shard, shards, route)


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
    max_gain: int | None = None
    per_minute: int | None = None
    league: _League | None = None


class ShardRules:
    """Compared by identity."""

    __slots__ = ("packed", "shard")

    def __init__(self, board: Board, shard: Shard) -> None:
        rules, layout = board.rules, board.layout
        self.shard = shard
        origin = encode(Origin(board.id, layout.columns, board.frozen_since, rules.history))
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
                None if rules.limits.max_gain is None else limits_in_units(rules)[2],
                rules.limits.per_minute,
                _League.of(board, shard.index),
            )
        )
        self.packed = b"".join(map(pack, (shard.prefix, board.revision, origin, packed)))
