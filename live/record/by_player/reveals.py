"""How far a frozen board's reveal has got, in each ranking that it was watched in."""

from typing import NamedTuple

from live import codec
from live.ranking.addresses import Address, stored_id
from live.ranking.countdown import Contender
from live.ranking.effects import Announced
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import Rows

_LAST_STEPS = Bulk("last_steps", "board, period, grp", "player, rank_before, has_entry")
_COUNTDOWNS = Bulk("countdowns", "board, period, grp", "covered")
_COUNTED_DOWN = Bulk("counted_down", "board, period, grp, player", "")
_SAME_PLAYER = "{0}.period = e.period AND {0}.player = e.player AND {0}.grp = e.grp"
"""Joins a table to the entry `e`, but for the board."""


class LastStep(NamedTuple):
    player: str
    rank_before: int | None
    has_entry: bool
    """Whether it left the player on the board."""


def add(rows: Rows, board: int, told: Announced) -> None:
    step, key = codec.from_json(told.step), (stored_id(board, True), told.period, told.group)
    if "covered" not in step:
        return rows.put(_LAST_STEPS, key, step["player"], step["from"] or 0, int(bool(step["entry"])))
    rows.put(_COUNTDOWNS, key, step["covered"])
    if step["entry"]:
        rows.put(_COUNTED_DOWN, (*key, step["player"]))
    else:
        rows.delete(_COUNTED_DOWN, (*key, step["player"]))


def forget(rows: Rows, board: int, player: str) -> None:
    """The step is open to all, so it must not go on naming a player who is banned."""
    sql = "DELETE FROM last_steps WHERE board = ? AND player = ?"
    rows.write(_LAST_STEPS).run(sql, stored_id(board, True), player)


def last_step(db: Transaction, board: int, watched: Address) -> LastStep | None:
    sql = "SELECT player, rank_before, has_entry FROM last_steps WHERE board = ? AND period = ? AND grp = ?"
    rows = db.rows(sql, stored_id(board, True), watched.period, watched.group)
    return next((LastStep(player, before or None, bool(stands)) for player, before, stands in rows), None)


def covered(db: Transaction, board: int, watched: Address) -> int | None:
    """How many places the countdown had yet to reach after its last step. None if there is no countdown."""
    sql = "SELECT covered FROM countdowns WHERE board = ? AND period = ? AND grp = ?"
    places: int | None = db.value(sql, stored_id(board, True), watched.period, watched.group)
    return places


def counted_down(db: Transaction, board: int, watched: Address, limit: int) -> list[bytes]:
    """The best public rungs of the players whom the countdown has shown."""
    sql = f"""SELECT e.member FROM counted_down c CROSS JOIN entries e
        WHERE c.board = ? AND c.period = ? AND c.grp = ? AND e.board = c.board AND {_SAME_PLAYER.format("c")}
        ORDER BY e.member LIMIT ?"""
    return [rung for (rung,) in db.rows(sql, stored_id(board, True), watched.period, watched.group, limit)]


def contenders(db: Transaction, board: int, watched: Address) -> list[Contender]:
    """Best first."""
    sql = f"""SELECT e.player, e.member, c.player, p.member FROM entries e
        LEFT JOIN counted_down c ON c.board = -e.board AND {_SAME_PLAYER.format("c")}
        LEFT JOIN entries p ON p.board = -e.board AND {_SAME_PLAYER.format("p")}
        WHERE e.board = ? AND e.period = ? AND e.grp = ? ORDER BY e.member"""
    rows = db.rows(sql, board, watched.period, watched.group)
    return [
        Contender(player, true, shown is not None, public == true) for player, true, shown, public in rows
    ]


def leavers(db: Transaction, board: int, watched: Address) -> list[str]:
    """Those who have a public entry, and no true one any more. The lowest place comes first."""
    sql = f"""SELECT e.player FROM entries e
        LEFT JOIN entries t ON t.board = -e.board AND {_SAME_PLAYER.format("t")}
        WHERE e.board = ? AND e.period = ? AND e.grp = ? AND t.player IS NULL ORDER BY e.member DESC"""
    return [player for (player,) in db.rows(sql, stored_id(board, True), watched.period, watched.group)]
