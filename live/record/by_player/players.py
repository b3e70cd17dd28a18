"""What the record knows of players: their entries, and their names, bans and attempts."""

from typing import Any, NamedTuple

from live.ranking import fields
from live.ranking.addresses import Address, is_public, stored_id
from live.ranking.board import Board
from live.ranking.facts import COLUMNS, TABLES
from live.record.sql.database import Transaction
from live.record.sql.rows import of_one
from live.wire import ERASED

_ROSTERED = "(name > '' OR banned = 1 OR attempts > 0 OR lasting IS NOT NULL)"
_FACTS = "SELECT player, name, banned, attempts, lasting, pinned FROM players"


class Facts(NamedTuple):
    player: str
    name: str = ""
    banned: bool = False
    attempts: int = 0
    lasting: bytes | None = None
    pinned: bool = False
    """Whether a host gave the name, so that the player cannot change it."""

    @property
    def groups(self) -> list[str]:
        return fields.stored_groups(self.lasting)


def results(db: Transaction, board: Board, player: str) -> dict[Address, bytes]:
    """The player's result in each ranking, with those of the public copy if the board is frozen."""
    sql = """SELECT e.board, e.period, e.grp, e.member FROM periods p CROSS JOIN entries e
        WHERE p.board IN (?, ?) AND e.board = p.board AND e.period = p.period AND e.player = ?"""
    rows = db.rows(sql, board.id, stored_id(board.id, bool(board.frozen_since)), player)
    return {
        Address(period, group, is_public(copy)): board.layout.stored(rung)
        for copy, period, group, rung in rows
    }


def boards_of(db: Transaction, player: str) -> list[str]:
    """The names of the boards that hold anything on the player."""
    found = [f"EXISTS (SELECT 1 FROM {table} t WHERE t.board = b.id AND t.player = ?)" for table in TABLES]
    return _boards_where(db, player, found)


def boards_showing(db: Transaction, player: str) -> list[str]:
    """The names of the boards on which the player has an entry, or is on the roster."""
    rostered = f"EXISTS (SELECT 1 FROM players t WHERE t.board = b.id AND t.player = ? AND {_ROSTERED})"
    return _boards_where(db, player, [rostered])


def _boards_where(db: Transaction, player: str, found: list[str]) -> list[str]:
    """Those on which the player has an entry, or for which one of these conditions on them holds."""
    found.append(
        """EXISTS (SELECT 1 FROM periods p CROSS JOIN entries e
        WHERE p.board = b.id AND e.board = p.board AND e.period = p.period AND e.player = ?)"""
    )
    sql = f"SELECT name FROM boards b WHERE deleted = 0 AND ({' OR '.join(found)}) ORDER BY name"
    return [row[0] for row in db.rows(sql, *[player] * len(found))]


def facts(db: Transaction, board: int, player: str) -> Facts:
    sql = f"{_FACTS} WHERE board = ? AND player = ?"
    return next((Facts(*row) for row in db.rows(sql, board, player)), Facts(player))


def exported(db: Transaction, board: int, player: str) -> dict[str, Any]:
    """The player's single facts, as their export shows them."""
    sql = "SELECT {0.column} FROM {0.table} WHERE board = ? AND player = ?"
    return {
        fact.exported[0]: fact.exported[1](db.value(sql.format(fact), board, player) or fact.unset)
        for fact in COLUMNS
        if fact.exported
    }


def roster(
    db: Transaction,
    board: int,
    after: str,
    limit: int,
    only_banned: bool,
    unnamed: bool,
    only: str | None = None,
) -> list[Facts]:
    """By id: all who have a name, a ban, attempts or lasting groups; with `unnamed`, or an entry in Redis."""
    listed = "banned = 1" if only_banned else _ROSTERED
    theirs, whose = of_one(only)
    sql = f"{_FACTS} WHERE board = ? AND player > ? {theirs} AND {listed} ORDER BY player LIMIT ?"
    found = {row[0]: Facts(*row) for row in db.rows(sql, board, after, *whose, limit)}
    if only_banned or not unnamed:
        return sorted(found.values())
    periods = db.rows("SELECT period FROM periods WHERE board = ? AND archived = 0", board)
    sql = f"""SELECT DISTINCT player FROM entries WHERE board = ? AND period = ? AND player > ? {theirs}
        AND substr(player, 1, {len(ERASED)}) <> ? ORDER BY player LIMIT ?"""
    for (period,) in periods:
        for (player,) in db.rows(sql, board, period, after, *whose, ERASED, limit):
            found.setdefault(player, Facts(player))
    return sorted(found.values())[:limit]


class Hidden(NamedTuple):
    player: str
    rung: bytes
    """The true one, or nothing if they have no entry any more."""


def hidden(db: Transaction, board: int, address: Address) -> list[Hidden]:
    """Players whose true entry is not the public one, from the lowest public place up."""
    sql = """SELECT one.player, one.member, other.member FROM entries one LEFT JOIN entries other
        ON other.board = -one.board AND other.period = one.period AND other.player = one.player
            AND other.grp = one.grp
        WHERE one.board = ? AND one.period = ? AND one.grp = ? AND ({}) ORDER BY one.member DESC"""
    ranking, differs = (address.period, address.group), "other.member IS NULL OR other.member <> one.member"
    unplaced = db.rows(sql.format("other.member IS NULL"), board, *ranking)
    placed = db.rows(sql.format(differs), stored_id(board, True), *ranking)
    return [Hidden(player, true) for player, true, _ in unplaced] + [
        Hidden(player, true or b"") for player, _, true in placed
    ]
