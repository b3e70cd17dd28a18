"""Answers questions about an archived ranking from SQL, in the shapes that `read.lua` gives."""

from collections.abc import Sequence
from typing import Any

from live.ranking.board import Board
from live.ranking.items import Address
from live.ranking.members import LAST
from live.ranking.pages import Count, Find, Near, Question
from live.record import players
from live.record.database import Transaction

_RANKING = "FROM entries WHERE archived = 1 AND board = ? AND period = ? AND grp = ?"


def answer(db: Transaction, board: Board, address: Address, question: Question) -> Any:
    archive = _Archive(db, board, address)
    if isinstance(question, Near):
        return archive.near(*question)
    if isinstance(question, Find):
        return archive.find(question.players, question.ranks)
    if isinstance(question, Count):
        total, *counts = archive.ahead_of([LAST, *question.keys])
        return total, counts
    sql = """SELECT grp, count(*) FROM entries WHERE archived = 1 AND board = ? AND period = ? AND grp > ?
        GROUP BY grp ORDER BY grp LIMIT ?"""
    groups = db.rows(sql, board.id, address.period, question.after.decode(), question.limit)
    return [(group.encode(), total) for group, total in groups]


class _Archive:
    def __init__(self, db: Transaction, board: Board, address: Address) -> None:
        self._db = db
        self._board = board
        self._ranking = board.id, address.period, address.group
        self._names = -board.id if address.public else board.id

    def ahead_of(self, keys: Sequence[bytes]) -> list[int]:
        """Counts from each key to the next, so any number of keys cost one pass over the index."""
        counts, count, previous = {}, 0, b""
        for key in sorted(set(keys)):
            count += self._db.value(
                f"SELECT count(*) {_RANKING} AND member >= ? AND member < ?", *self._ranking, previous, key
            )
            counts[key], previous = count, key
        return [counts[key] for key in keys]

    def _member(self, player: bytes) -> bytes:
        sql = "SELECT member FROM entries WHERE board = ? AND period = ? AND grp = ? AND player = ?"
        return self._db.value(sql, *self._ranking, player.decode()) or b""

    def _name(self, player: bytes) -> bytes:
        return players.facts(self._db, self._names, player.decode())[0].encode()

    def find(self, wanted: Sequence[bytes], ranks: bool) -> Any:
        members = [self._member(player) for player in wanted]
        total, *aheads = self.ahead_of([LAST, *(self._board.rank_key(m) if ranks else b"" for m in members)])
        return total, members, [self._name(player) for player in wanted], aheads

    def near(self, by: str, anchor: Any, before: int, after: int, slide: bool) -> Any:
        key = self._member(anchor) if by == "player" else anchor if by == "key" else b""
        total, place = self.ahead_of([LAST, key])
        if by == "player" and not key:
            return total, -1, 0, (), (), b"", 0
        place = min(anchor, total) if by == "place" else place
        start = max(0, min(place - before, total - before - after) if slide else place - before)
        stop = start + before + after if slide else place + after
        first = max(0, start - 1)
        sql = f"SELECT member {_RANKING} ORDER BY member LIMIT ? OFFSET ?"
        members = [row[0] for row in self._db.rows(sql, *self._ranking, stop - first, first)]
        above = members.pop(0)[: self._board.layout.result] if start else b""
        names = [self._name(self._board.layout.player(member)) for member in members]
        return (
            total,
            place,
            start,
            members,
            names,
            above,
            self.ahead_of([above])[0] if self._board.shared else 0,
        )
