"""What the record says about imports.

An import is a line of the log that belongs to no player. Its results are in the trail, which notes its id.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from live.ranking.addresses import Address
from live.ranking.attempts import RESULT
from live.ranking.board import Board
from live.record.by_player import audit, players
from live.record.by_player.audit import Logged
from live.record.sql.database import Transaction
from live.record.sql.rows import look_up

NOBODY = ""


class Import(NamedTuple):
    id: int
    address: Address
    family: str | None
    """Where its new players went."""
    line: Logged


def imports(db: Transaction, board: int) -> dict[int, Import]:
    """By id, oldest first."""
    lines = ((line, line.details) for line in audit.of_player(db, board, NOBODY) if line.action == "import")
    return {
        own["id"]: Import(own["id"], Address(own["period"], own["group"]), own["family"], line)
        for line, own in lines
    }


class Standing(NamedTuple):
    facts: players.Facts
    results: dict[str, bytes]
    """In one period, by group."""


def standings(db: Transaction, board: Board, period: str, wanted: Collection[str]) -> dict[str, Standing]:
    """For those of whom the board itself holds anything. A first import is spared the search."""
    results, facts = defaultdict[str, dict[str, bytes]](dict), dict[str, players.Facts]()
    span = "AND player BETWEEN ? AND ? LIMIT 1", min(wanted, default=""), max(wanted, default="")
    if db.rows(
        f"SELECT 1 FROM entries WHERE board = ? AND period = ? {span[0]}", board.id, period, *span[1:]
    ):
        keys = ((board.id, period, player) for player in wanted)
        for player, group, rung in look_up(
            db, "entries", "board, period, player", "player, grp, member", keys
        ):
            results[player][group] = board.layout.stored(rung)
    if results or db.rows(f"SELECT 1 FROM players WHERE board = ? {span[0]}", board.id, *span[1:]):
        facts = players.facts_of(db, board.id, wanted)
    return {
        player: Standing(own, results[player])
        for player, own in facts.items()
        if player in results or own.name or own.banned or own.lasting
    }


def once_imported(db: Transaction, board: int, address: Address, after: str, limit: int) -> list[str]:
    """By id, those with an entry in the ranking to whom some import has given a result in its period."""
    sql = """SELECT player FROM entries e WHERE board = ? AND period = ? AND player > ? AND grp = ?
        AND EXISTS (SELECT 1 FROM lasting_trail t WHERE t.board = e.board AND t.player = e.player
            AND t.period = e.period AND t.sent LIKE ?) ORDER BY player LIMIT ?"""
    rows = db.rows(sql, board, address.period, after, address.group, f"%,{RESULT},%", limit)
    return [player for (player,) in rows]


def touched_by(db: Transaction, board: int, import_id: int, after: str, limit: int) -> list[str]:
    """By id, all whom the import may have given a result or a team, or taken a result from."""
    given = "lasting_trail WHERE board = ? AND player > ? AND sent LIKE ?", f"%,{import_id}]"
    edited = "actions WHERE board = ? AND player > ? AND action IN ('withdraw', ?)", "enrol"
    found = {
        player
        for source, value in (given, edited)
        for (player,) in db.rows(
            f"SELECT DISTINCT player FROM {source} ORDER BY player LIMIT ?", board, after, value, limit
        )
    }
    return sorted(found)[:limit]
