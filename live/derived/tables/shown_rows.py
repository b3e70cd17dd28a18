"""The parts behind a frozen derived board's public copy.

A ban or a removal shows at once on any frozen board. Here that means: when a source no longer has an entry
of a player, what it gave before the freeze is taken off the public total, and no later score shows.
Only the parts that have changed since the freeze are kept here. The others are in `derived_parts`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from msgspec import json

from live.derived.arithmetic import Entrant, Formula, Part
from live.derived.commands import Restate
from live.derived.tables import adjustment_rows, field_rows, part_rows, past_rows
from live.derived.tables.part_rows import Changed, Exchange
from live.derived.tables.place_rows import Reading
from live.derived.tables.work_queue import PartKey, TotalKey
from live.ranking.board import Board
from live.ranking.rungs import capped
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import look_up

_ORIGIN = "source, player, period, total_group"
_SHOWN = Bulk("derived_shown", f"board, {_ORIGIN}, entrant", "total_period, frozen_since, kept")


class _Origin(NamedTuple):
    """A player's entries in a source, as far as they feed one ranking of the derived board."""

    part_key: PartKey
    group: str


class _Kept(NamedTuple):
    part: Part | None
    """As it was at the freeze."""
    left_at: int | None = None
    """While the source has no entry, the time of the last one. An unban brings back one with that time."""

    @property
    def shown(self) -> Part | None:
        return self.part if self.left_at is None else None


_decode = json.Decoder(_Kept).decode


def follow(
    db: Transaction, board: Board, formula: Formula, changed: Changed, readings: Mapping[PartKey, Reading]
) -> list[Restate]:
    """Call once the exchanges are made. `readings` are those of the rounds that still count."""
    exchanges = defaultdict[_Origin, dict[TotalKey, Exchange]](dict)
    for total_key, own in changed.items():
        for exchange in own:
            part = exchange.old or exchange.new
            assert part
            exchanges[_Origin(_key_of(part), total_key.group)][total_key] = exchange

    stored, rows = _kept_at(db, board, exchanges), []
    were = defaultdict[TotalKey, dict[PartKey, Part | None]](dict)
    for origin, by_total in exchanges.items():
        part_key, group = origin
        reading = readings.get(part_key)
        emptied = reading is not None and not (reading.parts if formula.by_group else group in reading.parts)
        before = {total_key: _Kept(exchange.old) for total_key, exchange in by_total.items()} | stored[origin]
        for total_key, old in before.items():
            new = _after(old, by_total.values(), emptied)
            if new != stored[origin].get(total_key):
                key = board.id, *part_key, group, total_key.entrant
                rows.append((*key, total_key.period, board.frozen_since, json.encode(new)))
            if new.shown != old.shown:
                were[total_key][part_key] = old.shown
    db.put(_SHOWN, rows)
    past = past_rows.at_the_freeze(db, board) if were else None
    return [_restated(db, board, past, formula, total_key, earlier) for total_key, earlier in were.items()]


def _key_of(part: Part) -> PartKey:
    return PartKey(part.source, part.player, part.period)


def _after(kept: _Kept, exchanges: Collection[Exchange], emptied: bool) -> _Kept:
    if emptied:
        return _Kept(kept.part, max(old.at for old, _ in exchanges if old))
    if kept.left_at is None:
        return kept
    is_back = kept.left_at == max((new.at for _, new in exchanges if new), default=None)
    return _Kept(kept.part if is_back else None)


def _kept_at(
    db: Transaction, board: Board, origins: Iterable[_Origin]
) -> defaultdict[_Origin, dict[TotalKey, _Kept]]:
    found = defaultdict[_Origin, dict[TotalKey, _Kept]](dict)
    keys = [(board.id, *part_key, group) for part_key, group in origins]
    rows = look_up(db, "derived_shown", f"board, {_ORIGIN}", f"{_ORIGIN}, entrant, {_SHOWN.others}", keys)
    for *part_key, group, entrant, period, frozen_since, kept in rows:
        if frozen_since == board.frozen_since:
            found[_Origin(PartKey(*part_key), group)][TotalKey(entrant, period, group)] = _decode(kept)
    return found


def _restated(
    db: Transaction,
    board: Board,
    past: Formula | None,
    present: Formula,
    total_key: TotalKey,
    earlier: Mapping[PartKey, Part | None],
) -> Restate:
    """`earlier` is what spectators saw until now of the parts that have just changed for them.

    Their entry was worked out as things stood at the freeze. If it has been revealed, then the formula may
    be the present one, and so may their penalties and the field.
    """
    parts = _parts(db, board, total_key)
    before, after = ([*filter(None, own.values())] for own in ({**parts, **earlier}, parts))
    plain, field = {total_key: Entrant(())}, field_rows.at_the_freeze(db, board, total_key.address)
    entrant = adjustment_rows.added_to(db, board, plain, as_frozen=True)[total_key]
    may_be_past = past and all(part.source in past.sources for part in (*before, *after))
    ways = [(past, entrant, field)] if past and may_be_past else []
    ways.append((present, entrant, field))
    entrant = adjustment_rows.added_to(db, board, plain)[total_key]
    ways.append((present, entrant, field_rows.now(db, board.id, total_key.address)))
    replaces, results = (
        [formula.result(entrant._replace(parts=own), field) for formula, entrant, field in ways]
        for own in (before, after)
    )
    return Restate(*total_key, board.frozen_since, replaces, results)


def _parts(db: Transaction, board: Board, total_key: TotalKey) -> dict[PartKey, Part | None]:
    """As spectators see them."""
    parts: dict[PartKey, Part | None] = {
        _key_of(part): part for part in part_rows.of(db, board.id, [total_key])[total_key]
    }
    sql = """SELECT source, player, period, kept FROM derived_shown
        WHERE board = ? AND entrant = ? AND total_period = ? AND total_group = ? AND frozen_since = ?"""
    for *part_key, kept in db.rows(sql, board.id, *total_key, board.frozen_since):
        parts[PartKey(*part_key)] = _decode(kept).shown
    return parts


def rescale(db: Transaction, board: int, factor: int) -> None:
    rows = []
    for *others, stored in db.rows(f"SELECT {_SHOWN.columns} FROM derived_shown WHERE board = ?", board):
        part, left_at = _decode(stored)
        rows.append(
            (*others, json.encode(_Kept(part and part._replace(cost=capped(part.cost * factor)), left_at)))
        )
    db.put(_SHOWN, rows)


def reveal(db: Transaction, board: int, entrant: str) -> None:
    db.run("DELETE FROM derived_shown WHERE board = ? AND entrant = ?", board, entrant)


def erase(db: Transaction, board: int, players: Iterable[str]) -> None:
    db.run_each("DELETE FROM derived_shown WHERE board = ? AND player = ?", [(board, p) for p in players])


def drop_thawed(db: Transaction, board: Board) -> None:
    db.run("DELETE FROM derived_shown WHERE board = ? AND frozen_since <> ?", board.id, board.frozen_since)
