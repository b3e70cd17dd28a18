"""Finding players by the start of their id, their name or a word of it, ignoring case and accents."""

from typing import NamedTuple

from live.ranking.addresses import Address
from live.record.sql.database import Transaction

MOST_MATCHES = 1000
_MOST_TRIED = 5000
"""Spellings of each kind that are looked up in the ranking. In a group, most of a board's are not there."""

# `> ''` lets a partial index be used. It comes last, or SQLite would start each search from there.
_SPELLINGS = {
    column: f"""SELECT {column} AS key, player FROM {table}
        WHERE board = ? AND {column} >= ? AND {column} < ? AND {column} > '' ORDER BY {column} LIMIT ?"""
    for table, column in (("players", "name_key"), ("players", "id_key"), ("words", "word"))
}


class Match(NamedTuple):
    """Sorts exact matches first, and then by place."""

    partial: bool
    rung: bytes


def matches(db: Transaction, entries: int, names: int, address: Address, wanted: str) -> list[Match]:
    """The first matches by spelling. `entries` and `names` are the ids under which those are stored."""
    bounds, ranking = (wanted, wanted + "\U0010ffff"), (entries, address.period)
    sql = """SELECT player, member FROM (
            SELECT player, grp, member FROM entries WHERE board = ? AND period = ? AND player >= ?
                AND player < ?
            ORDER BY player LIMIT ?
        ) AS tried WHERE grp = ? LIMIT ?"""
    rows = db.rows(sql, *ranking, *bounds, _MOST_TRIED, address.group, MOST_MATCHES)
    found = [(key, key != wanted, rung) for key, rung in rows]
    for column, tried in _SPELLINGS.items():
        sql = f"""SELECT tried.key, e.member FROM ({tried}) AS tried CROSS JOIN entries e
            WHERE e.board = ? AND e.period = ? AND e.grp = ? AND e.player = tried.player LIMIT ?"""
        rows = db.rows(sql, names, *bounds, _MOST_TRIED, *ranking, address.group, MOST_MATCHES)
        found += [(key, key != wanted or column == "word", rung) for key, rung in rows]
    partial: dict[bytes, bool] = {}
    for _, is_partial, rung in sorted(found):
        partial.setdefault(rung, is_partial)
    return [Match(is_partial, rung) for rung, is_partial in partial.items()][:MOST_MATCHES]
