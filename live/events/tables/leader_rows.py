"""`leader.changed` and `player.overtaken`, from the changes of a board that sets `notify`.

The entries of an open period have no index by rank. So the first rungs of each ranking are kept in the
table `leaders`, and the entries are searched only when too many of those have dropped back.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from live import codec
from live.events.notices import Data, EventType
from live.ranking.board import Board
from live.ranking.leaders import Change, Leaders, changes_between, newcomers, passed
from live.ranking.leagues import COHORT
from live.ranking.periods import window_of
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import look_up
from live.wire import MAX_ARRAY

_MOST_PASSED = 10
_SPARE = 100
_LEADERS = Bulk("leaders", "board, period, grp", "members")
_UNTOLD = Bulk("untold", "board, period, grp", "run")
_decode = msgspec.msgpack.Decoder(Leaders).decode


class Move(NamedTuple):
    """A change to one player's rung. Moves sort in the order in which they happened."""

    at: int
    number: int
    frozen_since: int
    player: bytes
    old: bytes
    new: bytes
    list: int
    """The list that it came in, or 0."""


class _Run(msgspec.Struct, array_like=True):
    """Moves that are told together, by what they do in all: those of one list, or one that came alone."""

    before: list[bytes]
    last: Move
    outgrew: bool = False
    """Whether so many have passed some of those in `before` that the leaders no longer reach them."""

    def takes(self, move: Move) -> bool:
        return move.list == self.last.list != 0


_decode_run = msgspec.msgpack.Decoder(_Run).decode


class Notice(NamedTuple):
    move: Move
    """The last of those that it tells of."""
    type: EventType
    data: Data
    scorer: bytes
    """The player whose score has caused it. It is empty after a removal."""


class LeaderRows:
    """Follows the moves in one period of one board. The entries must hold them all already."""

    def __init__(self, db: Transaction, board: Board, top: int, period: str, waiting: int) -> None:
        """`waiting` is a list that goes on, or 0. Its runs are kept in the table `untold` until it ends."""
        self._waiting = waiting
        self._runs: dict[str, _Run] = {}
        """By group, the last one if it has not been told."""
        self._db = db
        self._board = board
        self._top = top
        self._period = period
        self._told: Counter[tuple[bytes, int]] = Counter()
        """How many were told of each score, which is known by its player and its time."""

    def follow(self, moves: dict[str, list[Move]], any_untold: bool) -> list[Notice]:
        """`moves` are by group. Cohorts go first, since few can be told and a cohort's rivals matter most."""
        for own in moves.values():
            own.sort()
        keys = [(self._board.id, self._period, group) for group in (*moves, COHORT)]
        stored = dict(look_up(self._db, "leaders", _LEADERS.key, "grp, members", keys))
        for group, run in look_up(self._db, "untold", _UNTOLD.key, "grp, run", keys if any_untold else []):
            self._runs[group] = _decode_run(run)
        taken = [(self._board.id, self._period, group) for group in self._runs]
        self._db.run_each("DELETE FROM untold WHERE board = ? AND period = ? AND grp = ?", taken)
        rankings: dict[str, Leaders] = {}
        if COHORT not in stored and any(moves):  # That row says that a cohort without a row is empty.
            rankings = self._load_cohorts(moves)
        notices: list[Notice] = []
        for group in sorted(moves, reverse=True):
            if group not in rankings:
                rankings[group] = _decode(stored[group]) if group in stored else Leaders([], bool(group))
            notices += self._follow(group, rankings[group], moves[group])
        packed = {group: msgspec.msgpack.encode(leaders) for group, leaders in rankings.items()}
        changed = [(group, encoded) for group, encoded in packed.items() if encoded != stored.get(group)]
        self._db.put(_LEADERS, [(self._board.id, self._period, *row) for row in sorted(changed)])
        untold = sorted((group, msgspec.msgpack.encode(run)) for group, run in self._runs.items())
        self._db.put(_UNTOLD, [(self._board.id, self._period, *row) for row in untold])
        return notices

    def _load_cohorts(self, moves: dict[str, list[Move]]) -> dict[str, Leaders]:
        cohorts: defaultdict[str, Leaders] = defaultdict(lambda: Leaders([], True))
        sql = "SELECT grp, member FROM entries WHERE board = ? AND period = ? AND grp BETWEEN ? AND ?"
        for group, rung in self._db.rows(sql, self._board.id, self._period, COHORT, COHORT + "\U0010ffff"):
            cohorts[group].rungs.append(rung)
        for group in {*cohorts, *filter(None, moves), COHORT}:
            _rewind(cohorts[group], moves.get(group, ()))
        return dict(cohorts)

    def _load(self, leaders: Leaders, group: str, size: int, coming: Sequence[Move]) -> None:
        """Fills `leaders` as the ranking stood before the moves that are still coming."""
        limit = size + len(coming)
        sql = "SELECT member FROM entries WHERE board = ? AND period = ? AND grp = ? ORDER BY member LIMIT ?"
        leaders.rungs = [row[0] for row in self._db.rows(sql, self._board.id, self._period, group, limit)]
        leaders.whole = len(leaders.rungs) < limit
        _rewind(leaders, coming)

    def _follow(self, group: str, leaders: Leaders, moves: Sequence[Move]) -> Iterator[Notice]:
        league = self._board.during(self._period).rules.league
        size = (league.size if group and league else 2 * self._top) + _SPARE
        room, run = size, self._runs.pop(group, None)
        for index, move in enumerate(moves):
            if run and run.takes(move):
                run.last = move
            has_spare = not leaders.whole and len(leaders.rungs) > self._top
            if has_spare and not (leaders.reach(move.new) or leaders.reach(move.old)):
                continue
            if run and not run.takes(move):
                yield from self._notices(group, run, leaders, moves[index:] if run.outgrew else ())
                leaders.trim(room)
                run = None
            if not leaders.can_follow(move.old, self._top):
                room *= 2  # So a batch in which everyone drops back takes few searches.
                self._load(leaders, group, room, moves[index:])
            run = run or _Run(leaders.rungs[:], move)
            leaders.move(move.old, move.new)
        if run and run.last.list == self._waiting != 0:
            # The leaders hold on to those who were among them before, unless that makes them too many.
            needed = bisect_right(leaders.rungs, run.before[-1]) if run.before else 0
            run.outgrew |= needed > size + MAX_ARRAY
            self._runs[group], size = run, size if run.outgrew else max(size, needed)
        elif run:
            yield from self._notices(group, run, leaders, ())
        leaders.trim(size)

    def _notices(self, group: str, run: _Run, leaders: Leaders, coming: Sequence[Move]) -> Iterator[Notice]:
        before, last = run.before, run.last
        if run.outgrew:
            sql = "SELECT count(*) FROM entries WHERE board = ? AND period = ? AND grp = ? AND member <= ?"
            ahead = self._db.value(sql, self._board.id, self._period, group, before[-1])
            self._load(leaders, group, ahead + len(coming) + self._top + 1, coming)
        after, changes = leaders.rungs, {last.player: Change(last.old, last.new)}
        if last.list:
            changes = changes_between(self._board, before, after)
        layout, where = self._board.layout, {"window": window_of(self._period), "period": self._period}
        if not group and newcomers(self._board, before, after, places=1):
            entries = {"entry": layout.entry(after[0], rank=1), "previous": None}
            if before:
                entries["previous"] = layout.entry(before[0])
            leader = layout.player(after[0])
            scorer = leader if leader in changes else last.player if last.new else b""
            yield Notice(last, "leader.changed", where | codec.from_json(codec.to_json(entries)), scorer)
        for player, rank, by in passed(self._board, before, after, changes, self._top):
            scorer = layout.player(by)
            if self._told[scorer, layout.time(by)] < _MOST_PASSED:
                self._told[scorer, layout.time(by)] += 1
                who = {"player": player.decode(), "by": scorer.decode(), "rank": rank, "group": group or None}
                yield Notice(last, "player.overtaken", where | who, scorer)
            elif len(changes) == 1:
                return


def _rewind(leaders: Leaders, moves: Sequence[Move]) -> None:
    earlier = {move.player: move.old for move in reversed(moves)}
    leaders.rewind((move.new for move in moves), earlier.values())
