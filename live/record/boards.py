"""What the record knows of boards and their periods, and dropping what belongs to one."""

import random
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from live.ranking import facts, searching
from live.ranking.addresses import stored_id
from live.ranking.board import Board, decode_board
from live.ranking.patterns import enclosing, sort_key, sort_span, span
from live.ranking.rungs import MISSING, WIDTH, pack
from live.record.sql.database import Transaction
from live.record.sql.rows import look_up, reached_by

KEYS = {
    "entries": "board, period, player, grp",
    "signposts": "board, period, grp, member",
    "trail": "board, player, recorded_at",
    "lasting_trail": "board, player, recorded_at",
    "replays": "board, player, at",
    "players": "board, player",
    "words": "board, word, player",
    "seen_ids": "board, expires, first",
    "held": "board, id",
    "actions": "board, id",
    "jobs": "board, player",
    "seats": "board, player, start",
    "seated": "board, route, counter",
    "surveys": "board, period",
    "last_steps": "board, period, grp",
    "countdowns": "board, period, grp",
    "counted_down": "board, period, grp, player",
    "reworks": "board, begun",
    "periods": "board, period",
}
"""Every table that holds rows of a board, with its key."""
NO_ROSTER = "substr(name, length(name)) <> '*'"
"""A condition on a board that leaves out families' rosters."""


class Signposts(IntEnum):
    """How many of an archived period's signposts have been put up."""

    NONE = 0
    ALL = 1
    SOME = 2


class StoredPeriod(NamedTuple):
    """A period that has had scores."""

    name: str
    version: int
    filed: int
    """The version that its file has, or 0 if it has no file."""
    archived: bool
    signposted: Signposts

    def needs_filing(self, board: Board) -> bool:
        return self.filed < self.version and board.has_sealed(self.name)


def listed(
    db: Transaction, after: str, limit: int, patterns: Sequence[str], *, family: str, natural: bool
) -> list[Board]:
    """A family's boards that are public, or match one of a token's patterns. `natural` is by `sort_key`."""
    allowed, ends = reached_by("name", patterns)
    order, after = ("sort_key", sort_key(after)) if natural else ("name", after)
    first, last = sort_span(family) if natural else span(family)
    # One lower bound, since SQLite starts from whichever of two it meets first.
    start = ">" if after >= first else ">="
    sql = f"""SELECT document FROM boards WHERE deleted = 0 AND {order} {start} ? AND {order} <= ?
        AND substr(name, 1, ?) = ? AND (public = 1 OR {allowed}) AND {NO_ROSTER} ORDER BY {order} LIMIT ?"""
    stem = family.removesuffix("*")
    return [
        decode_board(row[0]) for row in db.rows(sql, max(after, first), last, len(stem), stem, *ends, limit)
    ]


def matching(db: Transaction, pattern: str, limit: int, patterns: Sequence[str] = ("*",)) -> list[str]:
    """The names that match, among those of the boards that `listed` gives."""
    allowed, ends = reached_by("name", patterns)
    sql = f"""SELECT name FROM boards WHERE deleted = 0 AND name BETWEEN ? AND ? AND (public = 1 OR {allowed})
        AND {NO_ROSTER} ORDER BY name LIMIT ?"""
    return [row[0] for row in db.rows(sql, *span(pattern), *ends, limit)]


def rosters_over(db: Transaction, wanted: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """For each of these names of boards, its prefixes that have a roster, longest first."""
    prefixes = {name: enclosing(name) for name in wanted}
    rows = look_up(db, "boards", "name", "name, deleted", ((p,) for own in prefixes.values() for p in own))
    there = {name for name, deleted in rows if not deleted}
    return {name: tuple(filter(there.__contains__, own)) for name, own in prefixes.items()}


class Stored(NamedTuple):
    name: str
    document: str
    due: int


def within(db: Transaction, prefix: str, after: str = "", limit: int = 2**62) -> list[Stored]:
    """The boards of a family, with the rosters of the families inside it."""
    sql = """SELECT name, document, due FROM boards WHERE deleted = 0 AND name BETWEEN ? AND ? AND name <> ?
        AND name <> ? ORDER BY name LIMIT ?"""
    first, last = span(prefix)
    return [Stored(*row) for row in db.rows(sql, after or first, last, after, prefix, limit)]


def any_takes_guests(db: Transaction) -> bool:
    return bool(db.value("SELECT 1 FROM boards WHERE guests = 1 AND deleted = 0 LIMIT 1"))


def documents(db: Transaction, after: int, limit: int) -> list[bytes]:
    """In the order of their ids."""
    sql = "SELECT document FROM boards WHERE deleted = 0 AND id > ? ORDER BY id LIMIT ?"
    return [row[0].encode() for row in db.rows(sql, after, limit)]


def count(db: Transaction) -> int:
    return int(db.value("SELECT count(*) FROM boards WHERE deleted = 0"))


def names(db: Transaction, ids: Collection[int]) -> list[str]:
    sql = "SELECT name FROM boards WHERE id = ? AND deleted = 0"
    return [row[0] for board in ids for row in db.rows(sql, board)]


def by_id(db: Transaction, board: int) -> Board | None:
    """None if it has been deleted."""
    document = db.value("SELECT document FROM boards WHERE id = ? AND deleted = 0", board)
    return decode_board(document) if document else None


def by_ids(db: Transaction, ids: Iterable[int]) -> dict[int, Board]:
    """Those that have not been deleted."""
    rows = look_up(db, "boards", "id", "id, document, deleted", zip(ids))
    return {board: decode_board(document) for board, document, deleted in rows if not deleted}


def documents_named(db: Transaction, wanted: Iterable[str]) -> dict[str, bytes]:
    sql = "SELECT document FROM boards WHERE name = ? AND deleted = 0"
    return {name: row[0].encode() for name in wanted for row in db.rows(sql, name)}


def periods(db: Transaction, board: int) -> list[StoredPeriod]:
    sql = "SELECT period, version, filed, archived, signposted FROM periods WHERE board = ?"
    return [StoredPeriod(*row) for row in db.rows(sql, board)]


def note_filed(db: Transaction, board: int, period: str, version: int) -> None:
    db.run("UPDATE periods SET filed = ? WHERE board = ? AND period = ?", version, board, period)


def note_archived(db: Transaction, board: int, period: str) -> None:
    db.run("UPDATE periods SET archived = 1 WHERE board = ? AND period = ?", board, period)


def note_signposts(db: Transaction, board: int, period: str, state: Signposts) -> Signposts:
    """Returns the state before. No other transaction can change the period until this one ends."""
    key = "board = ? AND period = ?"
    before = db.value(
        f"UPDATE periods SET signposted = signposted WHERE {key} RETURNING signposted", board, period
    )
    db.run(f"UPDATE periods SET signposted = ? WHERE {key}", int(state), board, period)
    return Signposts(before or 0)


def note_reopened(db: Transaction, board: int, period: str) -> None:
    """Its file is now out of date. Its signposts go, since they hold ids that no erasure would find."""
    key = "board = ? AND period = ?"
    db.run(
        f"UPDATE periods SET archived = 0, signposted = 0, version = version + 1 WHERE {key}", board, period
    )
    db.run(f"DELETE FROM signposts WHERE {key}", board, period)


def end_rework(db: Transaction, board: Board) -> None:
    """The cursor holds a player's id, so it is emptied. The row stays, and shuts out a slower recorder."""
    sql = "UPDATE reworks SET begun = ?, reached = ? WHERE board = ? AND begun < ?"
    db.run(sql, board.revision - 1, b"", board.id, board.revision)


def open_periods(db: Transaction, board: Board) -> list[str]:
    """Those that have had scores and are not final."""
    return [period.name for period in periods(db, board.id) if board.is_open(period.name)]


def with_unkept_scores(db: Transaction, board: Board) -> list[str]:
    """The open periods that have had a score of which nothing is kept."""
    rows = db.rows("SELECT period FROM periods WHERE board = ? AND unkept = 1", board.id)
    return [period for (period,) in rows if board.is_open(period)]


def count_entries(db: Transaction, board: int, periods: Iterable[str], most: int) -> int:
    """No period's are counted further than `most`."""
    sql = "SELECT count(*) FROM (SELECT 1 FROM entries WHERE board = ? AND period = ? LIMIT ?) AS counted"
    return sum(db.value(sql, board, period, most) for period in periods)


def with_column_past(db: Transaction, board: int, start: int, units: int) -> str | None:
    """A player whose number at the byte `start` of a rung lies past that, above or below."""
    sql = f"""SELECT player FROM entries WHERE board IN (?, ?)
        AND substr(member, {start + 1}, {WIDTH}) NOT BETWEEN ? AND ?
        AND substr(member, {start + 1}, {WIDTH}) <> ? LIMIT 1"""
    bounds = (pack([number]) for number in (-units, units, MISSING))
    player: str | None = db.value(sql, board, stored_id(board, True), *bounds)
    return player


def holds_scores(db: Transaction, board: int) -> bool:
    sources = "entries WHERE", "held WHERE", "actions WHERE action = 'ban' AND undone = 0 AND"
    return any(db.value(f"SELECT 1 FROM {source} board = ? LIMIT 1", board) for source in sources)


def erase(db: Transaction, board: int, player: str) -> None:
    for table in facts.TABLES:
        db.run(
            f"DELETE FROM {table} WHERE board IN (?, ?) AND player = ?", board, stored_id(board, True), player
        )
    words = [(board, stored_id(board, True), word, player) for word in searching.words_of_id(player)]
    db.run_each("DELETE FROM words WHERE board IN (?, ?) AND word = ? AND player = ?", words)


def drop_copy(db: Transaction, board: int) -> None:
    for table in KEYS:
        db.run(f"DELETE FROM {table} WHERE board = ?", stored_id(board, True))


def clear_past(db: Transaction, board: int) -> None:
    for table in "periods", "signposts", "trail", "lasting_trail", "actions", "replays":
        db.run(f"DELETE FROM {table} WHERE board = ?", board)


def due_token() -> int:
    """A board gets a new one whenever it is woken, so a janitor that has missed that cannot put it off."""
    return random.getrandbits(62)


def wake(db: Transaction, board: int) -> None:
    db.run("UPDATE boards SET due = 0, due_token = ? WHERE id = ?", due_token(), board)


def watched(db: Transaction) -> set[int]:
    return {row[0] for row in db.rows("SELECT id FROM boards WHERE watched = 1 AND deleted = 0")}


def bring_forward(db: Transaction, ids: Iterable[int], due: int) -> None:
    """Has the janitor look at these boards by that time."""
    db.run_each("UPDATE boards SET due = ? WHERE id = ? AND due > ?", [(due, id, due) for id in sorted(ids)])


def mark_deleted(db: Transaction, board: int) -> None:
    db.run("UPDATE boards SET deleted = 1 WHERE id = ?", board)
    wake(db, board)


def forget(db: Transaction, board: Board) -> None:
    """The last step of deleting. A newer board of that name writes its files again, as they share paths."""
    db.run("DELETE FROM boards WHERE id = ?", board.id)
    db.run("UPDATE periods SET filed = 0 WHERE board IN (SELECT id FROM boards WHERE name = ?)", board.name)
    for (newer,) in db.rows("SELECT id FROM boards WHERE name = ?", board.name):
        wake(db, newer)
