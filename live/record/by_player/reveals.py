"""The step that a frozen board's reveal took last, in each ranking that it was watched in."""

from typing import NamedTuple

from live import codec
from live.ranking.addresses import Address, stored_id
from live.ranking.effects import Announced
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import Rows

_LAST_STEPS = Bulk("last_steps", "board, period, grp", "player, rank_before, has_entry")


class LastStep(NamedTuple):
    player: str
    rank_before: int | None
    has_entry: bool
    """Whether it left the player on the board."""


def add(rows: Rows, board: int, told: Announced) -> None:
    step, key = codec.from_json(told.step), (stored_id(board, True), told.period, told.group)
    rows.put(_LAST_STEPS, key, step["player"], step["from"] or 0, int(bool(step["entry"])))


def forget(rows: Rows, board: int, player: str) -> None:
    """The step is open to all, so it must not go on naming a player who is banned."""
    sql = "DELETE FROM last_steps WHERE board = ? AND player = ?"
    rows.write(_LAST_STEPS).run(sql, stored_id(board, True), player)


def last_step(db: Transaction, board: int, watched: Address) -> LastStep | None:
    sql = "SELECT player, rank_before, has_entry FROM last_steps WHERE board = ? AND period = ? AND grp = ?"
    rows = db.rows(sql, stored_id(board, True), watched.period, watched.group)
    return next((LastStep(player, before or None, bool(stands)) for player, before, stands in rows), None)
