"""What the record knows of players: their entries, and their names, bans and attempts."""

from collections.abc import Collection
from typing import Any, NamedTuple

from live.ranking import fields
from live.ranking.addresses import Address, is_public, stored_id
from live.ranking.board import Board
from live.ranking.facts import COLUMNS
from live.record.sql.database import Transaction
from live.record.sql.rows import look_up, of_one
from live.wire import ERASED

ROSTERED = "(t.name > '' OR banned = 1 OR used IS NOT NULL OR lasting IS NOT NULL)"
"""A condition on the table `players`, as `t`."""
_NOT_ERASED = f"substr(player, 1, {len(ERASED)}) <> '{ERASED}'"
_FACTS = "player, name, banned, used, lasting, pinned, placement"


class Facts(NamedTuple):
    player: str
    name: str = ""
    banned: bool = False
    used: str | None = None
    """Of `max_attempts`."""
    lasting: bytes | None = None
    pinned: bool = False
    """Whether a host gave the name, so that the player cannot change it."""
    placement: str | None = None

    @property
    def groups(self) -> list[str]:
        return fields.stored_groups(self.lasting)

    def over(self, wider: "Facts | None") -> "Facts":
        """With what a family holds on the player, where these say nothing."""
        if not wider:
            return self
        return self._replace(
            name=self.name or wider.name,
            banned=self.banned or wider.banned,
            lasting=self.lasting or wider.lasting,
            pinned=(self if self.name else wider).pinned,
        )


def results(db: Transaction, board: Board, player: str) -> dict[Address, bytes]:
    """The player's result in each ranking, with those of the public copy if the board is frozen."""
    sql = """SELECT e.board, e.period, e.grp, e.member FROM periods p CROSS JOIN entries e
        WHERE p.board IN (?, ?) AND e.board = p.board AND e.period = p.period AND e.player = ?"""
    rows = db.rows(sql, board.id, stored_id(board.id, bool(board.frozen_since)), player)
    return {
        Address(period, group, is_public(copy)): board.layout.stored(rung)
        for copy, period, group, rung in rows
    }


def facts(db: Transaction, board: int, player: str) -> Facts:
    return facts_of(db, board, [player])[player]


def facts_of(db: Transaction, board: int, players: Collection[str]) -> dict[str, Facts]:
    rows = look_up(db, "players", "board, player", _FACTS, ((board, player) for player in players))
    return {player: Facts(player) for player in players} | {row[0]: Facts(*row) for row in rows}


def exported(db: Transaction, board: int, player: str) -> dict[str, Any]:
    """The player's single facts, as their export shows them."""
    sql = "SELECT {0.column} FROM {0.table} WHERE board = ? AND player = ?"
    return {
        fact.exported[0]: fact.exported[1](db.value(sql.format(fact), board, player) or fact.unset)
        for fact in COLUMNS
        if fact.exported
    }


def listed(
    db: Transaction, board: int, after: str, limit: int, only_banned: bool, only: str | None = None
) -> set[str]:
    """The first by id of those who have a name, a ban, attempts or lasting groups."""
    condition = "banned = 1" if only_banned else f"{ROSTERED} AND (name > '' OR {_NOT_ERASED})"
    theirs, whose = of_one(only)
    sql = f"SELECT player FROM players t WHERE board = ? AND player > ? {theirs} AND {condition}"
    return {row[0] for row in db.rows(sql + " ORDER BY player LIMIT ?", board, after, *whose, limit)}


def entered(db: Transaction, board: int, after: str, limit: int, only: str | None = None) -> set[str]:
    """At least the first so many by id of those who have an entry in Redis."""
    theirs, whose = of_one(only)
    periods = db.rows("SELECT period FROM periods WHERE board = ? AND archived = 0", board)
    sql = f"""SELECT DISTINCT player FROM entries WHERE board = ? AND period = ? AND player > ? {theirs}
        AND {_NOT_ERASED} ORDER BY player LIMIT ?"""
    return {row[0] for (period,) in periods for row in db.rows(sql, board, period, after, *whose, limit)}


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
