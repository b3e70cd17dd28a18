"""The parts behind a frozen derived board's public copy.

A ban or a removal shows at once on any frozen board. Here that means: when a source no longer has an entry
of a player, what it gave before the freeze is taken off the public total, and no later score shows.
Only the parts that have changed since the freeze are kept here. The others are in `derived_parts`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from msgspec import json

from live.derived.arithmetic import Formula, Part
from live.derived.commands import Restate
from live.derived.tables import part_rows
from live.derived.tables.part_rows import Exchange
from live.derived.tables.work_queue import PartKey, TotalKey
from live.ranking.board import Board
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import look_up

_PART_KEY = "board, source, player, period"
_SHOWN = Bulk("derived_shown", f"{_PART_KEY}, entrant", "frozen_since, kept")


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
    db: Transaction,
    board: Board,
    formula: Formula,
    changed: Mapping[TotalKey, list[Exchange]],
    emptied: Collection[PartKey],
) -> list[Restate]:
    """Call once the exchanges are made. `emptied` are the keys where a source now has nothing to give."""
    exchanges = defaultdict[PartKey, dict[str, Exchange]](dict)
    for total_key, own in changed.items():
        for exchange in own:
            part = exchange.old or exchange.new
            assert part
            exchanges[PartKey(part.source, part.player, total_key.period)][total_key.entrant] = exchange

    stored, rows = _kept_at(db, board, exchanges), []
    were = defaultdict[TotalKey, dict[PartKey, Part | None]](dict)
    for part_key, by_entrant in exchanges.items():
        before = {entrant: _Kept(exchange.old) for entrant, exchange in by_entrant.items()} | stored[part_key]
        for entrant, old in before.items():
            new = _after(old, by_entrant.values(), part_key in emptied)
            if new != stored[part_key].get(entrant):
                rows.append((board.id, *part_key, entrant, board.frozen_since, json.encode(new)))
            if new.shown != old.shown:
                were[TotalKey(entrant, part_key.period)][part_key] = old.shown
    db.put(_SHOWN, rows)

    restated = []
    for total_key, earlier in were.items():
        parts = _parts(db, board, total_key)
        replaces, result = (formula.result_of(filter(None, p.values())) for p in (parts | earlier, parts))
        restated.append(Restate(*total_key, board.frozen_since, replaces[: board.layout.head], result))
    return restated


def _after(kept: _Kept, exchanges: Collection[Exchange], emptied: bool) -> _Kept:
    if emptied:
        return _Kept(kept.part, max(old.at for old, _ in exchanges if old))
    if kept.left_at is None:
        return kept
    is_back = kept.left_at == max((new.at for _, new in exchanges if new), default=None)
    return _Kept(kept.part if is_back else None)


def _kept_at(
    db: Transaction, board: Board, part_keys: Iterable[PartKey]
) -> defaultdict[PartKey, dict[str, _Kept]]:
    found = defaultdict[PartKey, dict[str, _Kept]](dict)
    keys = [(board.id, *part_key) for part_key in part_keys]
    columns = "source, player, period, entrant, frozen_since, kept"
    for *part_key, entrant, frozen_since, kept in look_up(db, "derived_shown", _PART_KEY, columns, keys):
        if frozen_since == board.frozen_since:
            found[PartKey(*part_key)][entrant] = _decode(kept)
    return found


def _parts(db: Transaction, board: Board, total_key: TotalKey) -> dict[PartKey, Part | None]:
    """As spectators see them."""
    parts: dict[PartKey, Part | None] = {
        PartKey(part.source, part.player, total_key.period): part
        for part in part_rows.best_first(db, board.id, total_key)
    }
    sql = """SELECT source, player, kept FROM derived_shown
        WHERE board = ? AND entrant = ? AND period = ? AND frozen_since = ?"""
    for source, player, kept in db.rows(sql, board.id, *total_key, board.frozen_since):
        parts[PartKey(source, player, total_key.period)] = _decode(kept).shown
    return parts


def reveal(db: Transaction, board: int, entrant: str) -> None:
    db.run("DELETE FROM derived_shown WHERE board = ? AND entrant = ?", board, entrant)


def erase(db: Transaction, board: int, players: Iterable[str]) -> None:
    db.run_each("DELETE FROM derived_shown WHERE board = ? AND player = ?", [(board, p) for p in players])


def drop_thawed(db: Transaction, board: Board) -> None:
    db.run("DELETE FROM derived_shown WHERE board = ? AND frozen_since <> ?", board.id, board.frozen_since)
