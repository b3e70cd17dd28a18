"""Every seat that a player has had in a league. Redis holds only the latest."""

from collections.abc import Iterable

from live.ranking.effects import Seated
from live.ranking.leagues import Seat
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import Rows

_SEATS = Bulk("seats", "board, player, start", "seat")


def add(rows: Rows, board: int, seated: Seated) -> None:
    for player, seat in zip(seated.players, seated.seats):
        if seat:
            rows.put(_SEATS, (board, player, Seat.parse(seat).start), seat)
        else:
            rows.write(_SEATS).run("DELETE FROM seats WHERE board = ? AND player = ?", board, player)


def in_period(db: Transaction, board: int, players: Iterable[str], start: int) -> dict[str, Seat]:
    sql = "SELECT seat FROM seats WHERE board = ? AND player = ? AND start = ?"
    return {player: Seat.parse(seat) for player in players if (seat := db.value(sql, board, player, start))}


def of_player(db: Transaction, board: int, player: str) -> list[Seat]:
    sql = "SELECT seat FROM seats WHERE board = ? AND player = ? ORDER BY start"
    return [Seat.parse(seat) for (seat,) in db.rows(sql, board, player)]
