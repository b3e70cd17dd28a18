"""For a board with `missing`: how many entrants each of its rankings has, and which rounds have been held."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import Struct, msgpack

from live.derived.arithmetic import Entrant, Field, Formula, Round
from live.derived.tables.part_rows import Changed
from live.derived.tables.work_queue import TotalKey
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import look_up

_FIELDS = Bulk("derived_fields", "board, period, grp", "counts")

Fields = defaultdict[Address, Field]


class _Counts(Struct, array_like=True):
    entrants: int = 0
    parts: dict[Round, int] = {}
    frozen_since: int = 0
    """The last freeze under which it has changed."""
    entrants_then: int = 0
    rounds_then: list[Round] = []

    @property
    def field(self) -> Field:
        return Field(self.entrants, {round for round, parts in self.parts.items() if parts})


_decode = msgpack.Decoder(_Counts).decode


class Followed(NamedTuple):
    fields: Fields
    has_changed: bool
    """Whether that concerns entrants whose own parts are as they were."""


def _stored(db: Transaction, board: int, addresses: Iterable[Address]) -> defaultdict[Address, _Counts]:
    keys = [(board, address.period, address.group) for address in addresses]
    rows = look_up(db, "derived_fields", _FIELDS.key, "period, grp, counts", keys)
    return defaultdict(_Counts, {Address(period, group): _decode(counts) for period, group, counts in rows})


def _store(db: Transaction, board: int, counts: Mapping[Address, _Counts]) -> None:
    db.put(_FIELDS, [(board, each.period, each.group, msgpack.encode(own)) for each, own in counts.items()])


def follow(
    db: Transaction, board: Board, formula: Formula, changed: Changed, entrants: Mapping[TotalKey, Entrant]
) -> Followed:
    """Call once for each `part_rows.exchange` in open periods. Gives the fields that its entrants are in."""
    if formula.rule.missing is None:
        return Followed(Fields(Field), False)
    addresses = {total_key.address for total_key in changed}
    counts = _stored(db, board.id, addresses)
    before = {address: counts[address].field for address in addresses}
    for address, own in counts.items():
        if board.frozen_since and own.frozen_since != board.frozen_since:
            own.frozen_since, own.entrants_then = board.frozen_since, own.entrants
            own.rounds_then = [*before[address].rounds]
    for total_key, exchanges in changed.items():
        own, has, gained = counts[total_key.address], len(entrants[total_key].parts), 0
        for old, new in exchanges:
            if part := (new if not old else old if not new else None):
                gained += 1 if new else -1
                own.parts[part.round] = own.parts.get(part.round, 0) + (1 if new else -1)
        own.entrants += bool(has) - bool(has - gained)
    for own in counts.values():
        own.parts = {round: parts for round, parts in own.parts.items() if parts}
    _store(db, board.id, counts)
    after = Fields(Field, {address: own.field for address, own in counts.items()})
    return Followed(after, any(differ(formula, before[address], after[address]) for address in addresses))


def differ(formula: Formula, one: Field, other: Field) -> bool:
    return one.rounds != other.rounds or (formula.rule.missing == "last" and one.entrants != other.entrants)


def now(db: Transaction, board: int, address: Address) -> Field:
    """Of a period that is open."""
    return _stored(db, board, [address])[address].field


def at_the_freeze(db: Transaction, board: Board, address: Address) -> Field:
    own = _stored(db, board.id, [address])[address]
    return Field(own.entrants_then, own.rounds_then) if own.frozen_since == board.frozen_since else own.field


def counted(db: Transaction, board: int, formula: Formula, period: str) -> Fields:
    """For a final period, whose counts are not kept up."""
    if formula.rule.missing is None:
        return Fields(Field)
    return Fields(Field, {address: own.field for address, own in _count(db, board, period).items()})


def count_afresh(db: Transaction, board: int) -> None:
    db.run("DELETE FROM derived_fields WHERE board = ?", board)
    _store(db, board, _count(db, board, None))


def _count(db: Transaction, board: int, period: str | None) -> dict[Address, _Counts]:
    counts, ranking = defaultdict[Address, _Counts](_Counts), "total_period, total_group"
    within = "derived_parts WHERE board = ?" + (" AND total_period = ?" if period else "")
    values = [board, period] if period else [board]
    sql = f"SELECT {ranking}, count(DISTINCT entrant) FROM {within} GROUP BY {ranking}"
    for name, group, entrants in db.rows(sql, *values):
        counts[Address(name, group)].entrants = entrants
    sql = f"SELECT {ranking}, source, period, count(*) FROM {within} GROUP BY {ranking}, source, period"
    for name, group, source, theirs, parts in db.rows(sql, *values):
        counts[Address(name, group)].parts[Round(source, theirs)] = parts
    return counts
