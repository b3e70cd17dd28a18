"""Answers questions about an archived ranking from SQL, in the shapes that `read.lua` gives.

Every 256th rung of a ranking has a signpost with its place, so no question counts or skips more rows.
"""

from typing import Any, NamedTuple

from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.effects import Amended, Origin
from live.ranking.pages import Count, Find, Groups, Near, Question
from live.ranking.rungs import LAST, layout_of
from live.record import boards
from live.record.boards import Signposts
from live.record.sql.database import Bulk, Transaction

_STRIDE = 256
_ROWS_IN_A_STEP = 5000
_IN_RANKING = "board = ? AND period = ? AND grp = ?"
_ENTRIES = f"FROM entries WHERE archived = 1 AND {_IN_RANKING}"
_SIGNPOSTS = Bulk("signposts", "board, period, grp, member", "place")
_AMENDED = Bulk("entries", "board, period, player, grp", "score, at, member, archived")


def put_signposts(db: Transaction, board: int, period: str, group: str) -> str | None:
    """Goes on from the last signpost of `group`. Returns the group to go on with, or None at the end.

    Amendments keep the signposts right between two steps, and the first statement keeps them out of one.
    """
    if boards.note_signposts(db, board, period, Signposts.SOME) == Signposts.NONE:
        db.run("DELETE FROM signposts WHERE board = ? AND period = ?", board, period)
    start = _Archive(db, (board, period, group)).signpost("member", LAST)
    sql = f"""SELECT grp, member FROM entries WHERE archived = 1 AND board = ? AND period = ?
        AND (grp, member) >= (?, ?) ORDER BY grp, member LIMIT {_ROWS_IN_A_STEP}"""
    rows, place, signposts = db.rows(sql, board, period, group, start.rung), start.place, []
    for its_group, rung in rows:
        if its_group != group:
            group, start = its_group, _Signpost()
            place = 0
        if place > start.place and place % _STRIDE == 0:
            signposts.append((board, period, group, rung, place))
        place += 1
    db.put(_SIGNPOSTS, signposts)
    if len(rows) == _ROWS_IN_A_STEP:
        return group
    boards.note_signposts(db, board, period, Signposts.ALL)
    return None


def amend(db: Transaction, origin: Origin, amended: Amended) -> bool:
    """A change to a final period: its signposts move, and the janitor writes its file again.

    Returns whether the period has left Redis, which then has had no change to tell of.
    """
    board, layout, new = origin.board, layout_of(origin.columns), amended.new
    ranking = board, amended.period, amended.group
    sql = """INSERT INTO periods (board, period, archived) VALUES (?, ?, ?)
        ON CONFLICT (board, period) DO UPDATE SET version = periods.version + 1"""
    db.run(sql, board, amended.period, int(amended.archived))
    boards.wake(db, board)
    was_there = db.run(f"DELETE FROM entries WHERE {_IN_RANKING} AND player = ?", *ranking, amended.player)
    if new:
        key = board, amended.period, amended.player, amended.group
        db.put(_AMENDED, [(*key, layout.units(new), layout.time(new), new, 1)])
    archive = _Archive(db, ranking)
    for rung in filter(None, (amended.old, new)):
        archive.correct_signposts(rung)
    archive.pass_on_signpost(amended.old)
    return amended.archived or bool(was_there and not new)


def answer(db: Transaction, board: Board, address: Address, question: Question) -> Any:
    """The answer has no names."""
    archive = _Archive(db, (board.id, address.period, address.group))
    if isinstance(question, Near):
        return archive.near(board, *question)
    if isinstance(question, Find):
        rungs = [archive.rung(player) for player in question.players]
        aheads = [archive.ahead_of(board.rank_key(rung)) if rung and question.ranks else 0 for rung in rungs]
        return archive.ahead_of(LAST), rungs, (), aheads
    if isinstance(question, Count):
        return archive.ahead_of(LAST), [*map(archive.ahead_of, question.keys)]
    assert isinstance(question, Groups)
    sql = """SELECT grp FROM entries WHERE archived = 1 AND board = ? AND period = ? AND grp > ?
        ORDER BY grp LIMIT 1"""
    group, groups = question.after.decode(), list[tuple[bytes, int]]()
    while len(groups) < question.limit and (group := db.value(sql, board.id, address.period, group)):
        groups.append((group.encode(), _Archive(db, (board.id, address.period, group)).ahead_of(LAST)))
    return groups


class _Signpost(NamedTuple):
    """Without arguments, it is the start of the ranking."""

    rung: bytes = b""
    place: int = 0


class _Archive:
    def __init__(self, db: Transaction, ranking: tuple[int, str, str]) -> None:
        """`ranking` is a board's id, a period and a group."""
        self._db = db
        self._ranking = ranking

    def correct_signposts(self, changed: bytes) -> None:
        """Those behind a rung that has come or gone are all off by the same, which the first one shows."""
        sql = (
            f"SELECT member, place FROM signposts WHERE {_IN_RANKING} AND member > ? ORDER BY member LIMIT 1"
        )
        for rung, place in self._db.rows(sql, *self._ranking, changed):
            if shift := self._count_from(self.signpost("member", changed), rung) - place:
                sql = f"UPDATE signposts SET place = place + ? WHERE {_IN_RANKING} AND member > ?"
                self._db.run(sql, shift, *self._ranking, changed)

    def pass_on_signpost(self, gone: bytes) -> None:
        """A rung holds its player's id, so its signpost goes to the next one, who now has that place."""
        sql = f"DELETE FROM signposts WHERE {_IN_RANKING} AND member = ? RETURNING place"
        for (place,) in self._db.rows(sql, *self._ranking, gone):
            sql = f"SELECT member {_ENTRIES} AND member >= ? ORDER BY member LIMIT 1"
            if heir := self._db.value(sql, *self._ranking, gone):
                self._db.put(_SIGNPOSTS, [(*self._ranking, heir, place)])

    def signpost(self, column: str, most: object) -> _Signpost:
        """The last one whose `column` is no more than this."""
        sql = f"""SELECT member, place FROM signposts WHERE {_IN_RANKING} AND {column} <= ?
            ORDER BY {column} DESC LIMIT 1"""
        return next(map(_Signpost._make, self._db.rows(sql, *self._ranking, most)), _Signpost())

    def ahead_of(self, key: bytes) -> int:
        return self._count_from(self.signpost("member", key), key)

    def _count_from(self, signpost: _Signpost, key: bytes) -> int:
        sql = f"SELECT count(*) {_ENTRIES} AND member >= ? AND member < ?"
        return int(signpost.place + self._db.value(sql, *self._ranking, signpost.rung, key))

    def rung(self, player: bytes) -> bytes:
        sql = f"SELECT member FROM entries WHERE {_IN_RANKING} AND player = ?"
        return self._db.value(sql, *self._ranking, player.decode()) or b""

    def near(self, board: Board, by: str, anchor: Any, before: int, after: int, slide: bool) -> Any:
        key = self.rung(anchor) if by == "player" else anchor if by == "key" else b""
        total = self.ahead_of(LAST)
        if by == "player" and not key:
            return total, -1, 0, (), (), b"", 0
        place = min(anchor, total) if by == "place" else self.ahead_of(key)
        start = max(0, min(place - before, total - before - after) if slide else place - before)
        stop = start + before + after if slide else place + after
        first = max(0, start - 1)
        from_key, from_place = self.signpost("place", first)
        sql = f"SELECT member {_ENTRIES} AND member >= ? ORDER BY member LIMIT ? OFFSET ?"
        rungs = [
            row[0] for row in self._db.rows(sql, *self._ranking, from_key, stop - first, first - from_place)
        ]
        above = rungs.pop(0)[: board.layout.result] if start else b""
        return total, place, start, rungs, (), above, self.ahead_of(above) if board.shared else 0
