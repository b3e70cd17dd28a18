"""Penalties and bonuses. Each is a line of the derived board's own log, and has no other row.

So it is recorded, exported and erased as any line is, and Redis holds nothing of it but the total.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import ROUND_HALF_UP
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from live import codec
from live.derived.arithmetic import Entrant
from live.derived.tables.work_queue import StandIn, TotalKey
from live.ranking.board import Board
from live.ranking.commands import Line
from live.ranking.scores import to_units
from live.record.sql.database import Transaction
from live.record.sql.rows import look_up
from live.wire import Number

ADJUST, UNDO = "adjust", "undo"


class Detail(Struct):
    """Of the line that gives one, and of the line that withdraws it."""

    period: str
    score: Number
    reason: str
    key: str | None = None
    """What makes a request count once: the host's own id for it, or in a withdrawal the id of the line."""


class Adjustment(NamedTuple):
    id: str
    entrant: str
    detail: Detail
    is_withdrawn: bool
    stood_at_the_freeze: bool


def read_detail(text: str) -> Detail:
    return Detail(**codec.from_json(text.encode()))


def is_about_one(line: Line) -> bool:
    """On a derived board. On another, an undo is about a score."""
    return line.action in (ADJUST, UNDO)


def of(db: Transaction, board: Board, entrants: Iterable[str]) -> list[Adjustment]:
    """Oldest first."""
    if not board.adjusted:
        return []
    columns, keys = "id, player, action, detail, undone, frozen_since", [(board.id, e) for e in entrants]
    given, withdrawn_in_public = [], set()
    for id, entrant, action, detail, undone, frozen in look_up(db, "actions", "board, player", columns, keys):
        is_public = not board.frozen_since or frozen != board.frozen_since
        if action == ADJUST:
            given.append(Adjustment(id, entrant, read_detail(detail), bool(undone), is_public))
        elif action == UNDO and is_public:
            withdrawn_in_public.add(read_detail(detail).key)
    return [
        each._replace(stood_at_the_freeze=False) if each.id in withdrawn_in_public else each
        for each in sorted(given, key=lambda each: each.id)
    ]


def added_to(
    db: Transaction, board: Board, entrants: Mapping[TotalKey, Entrant], as_frozen: bool = False
) -> Mapping[TotalKey, Entrant]:
    """The same entrants with their adjustments, which count in each of their groups too."""
    sums = defaultdict[TotalKey, int](int)
    for each in of(db, board, {total_key.entrant for total_key in entrants}):
        if each.stood_at_the_freeze if as_frozen else not each.is_withdrawn:
            amount = to_units(each.detail.score, board.rules.decimals, "amount", ROUND_HALF_UP)
            sums[TotalKey(each.entrant, each.detail.period)] += amount
    if not sums:
        return entrants
    return {key: own._replace(adjustment=sums.get(key._replace(group=""))) for key, own in entrants.items()}


def pass_to_stand_in(db: Transaction, board: Board, stand_in: StandIn) -> None:
    """Call before an erasure takes the player's lines. In a final period, their total must stay as it is."""
    for each in of(db, board, [stand_in.player]):
        if not (each.is_withdrawn or board.is_open(each.detail.period)):
            detail = codec.to_json(replace(each.detail, reason="", key=None)).decode()
            sql = "UPDATE actions SET player = ?, detail = ? WHERE board = ? AND id = ?"
            db.run(sql, stand_in.id, detail, board.id, each.id)
