"""Finding players by the start of their id, their name or a word of it."""

from itertools import islice
from typing import NamedTuple

from live.ranking.addresses import Address
from live.ranking.searching import Wanted
from live.record.sql.database import Transaction

MOST_MATCHES = 1000
_MOST_TRIED = 5000
"""Texts of each kind that are looked up in the ranking. In a group, most of a board's are not there."""

# `> ''` lets a partial index be used. It comes last, or SQLite would start each search from there.
_ID_KEYS, _NAME_KEYS, _WORDS = (
    f"""SELECT {column} AS text, player FROM {table}
        WHERE board = ? AND {column} >= ? AND {column} < ? AND {column} > '' ORDER BY {column} LIMIT ?"""
    for table, column in (("players", "id_key"), ("players", "name_key"), ("words", "word"))
)
_IDS = """SELECT DISTINCT player AS text, player FROM entries
    WHERE board = ? AND period = ? AND player >= ? AND player < ? ORDER BY player LIMIT ?"""
# As a join, PostgreSQL may go through all the entries instead, and does where its statistics are old.
_RUNG_OF_TRIED = """SELECT member FROM entries e
    WHERE e.board = ? AND e.period = ? AND e.grp = ? AND e.player = tried.player"""


class Match(NamedTuple):
    """Sorts exact matches first, and then by place."""

    partial: bool
    rung: bytes


class Indexed(NamedTuple):
    matches: list[Match]
    """The best, and one more than a search gives if there are that many."""
    is_sample: bool
    """Whether too many texts start so to try them all, so that better placed players may be missing."""


def matches(db: Transaction, entries: int, names: int, address: Address, wanted: Wanted) -> Indexed:
    """`entries` and `names` are the ids under which those are stored."""
    found, is_sample = list[tuple[bool, bytes]](), False
    for texts, owner, start in (
        (_IDS, (entries, address.period), wanted.id),
        (_ID_KEYS, (names,), wanted.id),
        (_NAME_KEYS, (names,), wanted.key),
        (_WORDS, (names,), wanted.key),
    ):
        bounds = *owner, start, start + "\U0010ffff"
        tried = db.value(f"SELECT count(*) FROM ({texts}) AS tried", *bounds, _MOST_TRIED + 1)
        if tried > _MOST_TRIED:
            # The index has the exact matches first, so they are in the sample.
            tried, is_sample = MOST_MATCHES + 1, True
        if tried:
            sql = f"SELECT text, ({_RUNG_OF_TRIED}) FROM ({texts}) AS tried"
            rows = db.rows(sql, entries, address.period, address.group, *bounds, tried)
            found += [(text != start or texts is _WORDS, rung) for text, rung in rows if rung]
    best: dict[bytes, bool] = {}
    for is_partial, rung in sorted(found):
        best.setdefault(rung, is_partial)
    return Indexed([Match(best[rung], rung) for rung in islice(best, MOST_MATCHES + 1)], is_sample)
