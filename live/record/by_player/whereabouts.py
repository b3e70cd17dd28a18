"""Finding the boards that a player is on, and finding a player on any of them.

Rows are kept by board, so each query tries every board that its patterns reach. Families' rosters count too.
An index by player would spare that, but every new entry and every row of the trail would pay for it.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from live.batching import in_parts
from live.ranking.facts import TABLES
from live.ranking.fields import stored_groups
from live.ranking.patterns import span
from live.record.boards import NO_ROSTER
from live.record.by_player.players import ROSTERED
from live.record.sql.database import Transaction
from live.record.sql.rows import reached_by

_HAS_ENTRY = """EXISTS (SELECT 1 FROM periods p CROSS JOIN entries e
    WHERE p.board IN (b.id, -b.id) AND e.board = p.board AND e.period = p.period AND e.player = ?)"""
_PLAYERS_IN_A_QUERY = 256
_FEW = 20
"""Up to so many players take one query each. More take a few for each board."""


def _has_row(table: str, condition: str = "1 = 1") -> str:
    return f"EXISTS (SELECT 1 FROM {table} t WHERE t.board = b.id AND t.player = ? AND {condition})"


class Readable(NamedTuple):
    """Some of the boards that a caller may read."""

    patterns: Sequence[str]
    is_guest: bool
    after: str
    last: str | None = None

    def condition(self) -> tuple[str, list[str]]:
        reached, ends = ("guests = 1", []) if self.is_guest else reached_by("name", self.patterns)
        return f"(public = 1 OR {reached}) AND name > ? AND name <= ?", [*ends, self.after, self.last or "~"]


def narrowed(db: Transaction, readable: Readable, most: int) -> Readable:
    """The first so many of those boards."""
    condition, values = readable.condition()
    sql = f"SELECT name FROM boards WHERE deleted = 0 AND {condition} AND {NO_ROSTER}"
    found = db.rows(sql + " ORDER BY name LIMIT 2 OFFSET ?", *values, most - 1)
    return readable._replace(last=found[0][0]) if len(found) == 2 else readable


def holding(db: Transaction, player: str, among: Sequence[str] | Readable = ("*",)) -> list[str]:
    """The names of the boards that hold anything on the player."""
    return _where(db, player, [*map(_has_row, TABLES), _HAS_ENTRY], among)


def showing(db: Transaction, player: str, among: Sequence[str] | Readable) -> list[str]:
    """Those on which the player has an entry, if only in the public copy, or is on the roster."""
    return _where(db, player, [_has_row("players", ROSTERED), _HAS_ENTRY], among)


def banning(db: Transaction, player: str, patterns: Sequence[str]) -> list[str]:
    return _where(db, player, [_has_row("players", "banned = 1")], patterns)


def _where(db: Transaction, player: str, any_of: Sequence[str], among: Sequence[str] | Readable) -> list[str]:
    condition, values = among.condition() if isinstance(among, Readable) else reached_by("name", among)
    sql = f"SELECT name FROM boards b WHERE deleted = 0 AND {condition} AND ({' OR '.join(any_of)})"
    return [row[0] for row in db.rows(sql + " ORDER BY name", *values, *[player] * len(any_of))]


def of_many(
    db: Transaction, prefix: str, players: Collection[str], with_entries: bool
) -> dict[str, set[str]]:
    """By board, those who have lasting groups there; `with_entries`, all whom it is `showing`."""
    condition, found = ROSTERED if with_entries else "lasting IS NOT NULL", defaultdict[str, set[str]](set)
    if len(players) <= _FEW:
        any_of = [_has_row("players", condition), *([_HAS_ENTRY] if with_entries else [])]
        for player in players:
            for name in _where(db, player, any_of, [prefix]):
                found[name].add(player)
        return found
    family = "deleted = 0 AND name BETWEEN ? AND ?"
    for name, board in db.rows(f"SELECT name, id FROM boards WHERE {family}", *span(prefix)):
        found[name] |= _among(db, players, "players t WHERE board = ?", [board], condition)
    sql = f"""SELECT name, p.board, p.period FROM boards b CROSS JOIN periods p
        WHERE {family} AND p.board IN (b.id, -b.id)"""
    for name, *period in db.rows(sql, *span(prefix)) if with_entries else ():
        found[name] |= _among(db, players, "entries t WHERE board = ? AND period = ?", period, "1 = 1")
    return {name: own for name, own in found.items() if own}


def _among(
    db: Transaction, players: Collection[str], source: str, values: Sequence[object], condition: str
) -> set[str]:
    """Goes through the rows or through the players, whichever are fewer."""
    select = f"SELECT player, {condition} FROM {source}"
    rows = db.rows(f"{select} LIMIT ?", *values, len(players) + 1)
    if len(rows) > len(players):
        rows = []
        for some in in_parts(sorted(players), _PLAYERS_IN_A_QUERY):
            rows += db.rows(f"{select} AND player IN ({', '.join('?' * len(some))})", *values, *some)
    return {player for player, is_met in rows if is_met and player in players}


def board_with(db: Transaction, prefix: str, table: Literal["held", "actions"], row: str) -> str | None:
    """The one of a family's boards that has the held score, or the line of the log, with this id."""
    sql = f"""SELECT name FROM boards b WHERE deleted = 0 AND name BETWEEN ? AND ?
        AND EXISTS (SELECT 1 FROM {table} t WHERE t.board = b.id AND t.id = ?)"""
    name: str | None = db.value(sql, *span(prefix), row)
    return name


class Named(NamedTuple):
    player: str
    name: str


def lasting_groups(db: Transaction, prefix: str) -> set[str]:
    """All that anyone has in a family, on any of its boards."""
    sql = """SELECT DISTINCT lasting FROM boards b CROSS JOIN players t
        WHERE b.deleted = 0 AND b.name BETWEEN ? AND ? AND t.board = b.id AND lasting IS NOT NULL"""
    return {group for (lasting,) in db.rows(sql, *span(prefix)) for group in stored_groups(lasting)}


def called(db: Transaction, spelled: str, patterns: Sequence[str], limit: int) -> list[Named]:
    """Those whose name on some board is spelled so, then those whose name or a word of it starts so."""
    reached, ends = reached_by("b.name", patterns)
    on_boards, after = f"b.deleted = 0 AND {reached} AND p.board = b.id", spelled + "\U0010ffff"
    by_name = f"players p WHERE {on_boards} AND name_key >= ? AND name_key <= ? AND name_key > ''"
    by_word = f"""words w CROSS JOIN players p WHERE {on_boards} AND w.board = b.id AND p.player = w.player
        AND p.name > '' AND word >= ? AND word <= ?"""
    found: dict[str, str] = {}
    for source, last in (by_name, spelled), (by_name, after), (by_word, after):
        sql = f"SELECT DISTINCT p.player, p.name FROM boards b CROSS JOIN {source} LIMIT ?"
        for player, name in sorted(db.rows(sql, *ends, spelled, last, limit)):
            found.setdefault(player, name)
    return [Named(*each) for each in found.items()][:limit]
