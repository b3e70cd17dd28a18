"""`leader.changed` and `player.overtaken`, from the changes of a board that sets `notify`.

The entries of an open period have no index by rank. So the first members of each ranking are kept in the
table `leaders`, and the entries are searched only when too many of those have dropped back.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import msgspec

from live import codec
from live.ranking.board import Board
from live.ranking.leaders import Leaders
from live.ranking.leagues import COHORT
from live.ranking.notices import Data, EventType
from live.ranking.periods import window_of
from live.record.database import Bulk, Transaction

_MOST_PASSED = 10
_SPARE = 100
_LEADERS = Bulk("leaders", "board, period, grp", "members")
_GROUPS_IN_A_QUERY = 500
_decode = msgspec.msgpack.Decoder(Leaders).decode


class Move(NamedTuple):
    """A change to one player's member. Moves sort in the order in which they happened."""

    at: int
    number: int
    frozen_since: int
    player: bytes
    old: bytes
    new: bytes


class Notice(NamedTuple):
    move: Move
    type: EventType
    data: Data


class LeaderRows:
    """Follows the moves in one period of one board. The entries must hold them all already."""

    def __init__(self, db: Transaction, board: Board, top: int, period: str) -> None:
        self._db = db
        self._board = board
        self._top = top
        self._period = period
        self._told: Counter[tuple[bytes, int]] = Counter()
        """How many were told of each score, which is known by its player and its time."""

    def follow(self, moves: dict[str, list[Move]]) -> list[Notice]:
        """`moves` are by group. Cohorts go first, since few can be told and a cohort's rivals matter most."""
        for own in moves.values():
            own.sort()
        stored, rankings = self._stored([*{*moves, COHORT}]), dict[str, Leaders]()
        if COHORT not in stored and any(moves):  # That row says that a cohort without a row is empty.
            rankings = self._load_cohorts(moves)
        notices: list[Notice] = []
        for group in sorted(moves, reverse=True):
            if group not in rankings:
                rankings[group] = _decode(stored[group]) if group in stored else Leaders([], bool(group))
            notices += self._follow(group, rankings[group], moves[group])
        packed = {group: msgspec.msgpack.encode(leaders) for group, leaders in rankings.items()}
        changed = [(group, members) for group, members in packed.items() if members != stored.get(group)]
        self._db.put(_LEADERS, [(self._board.id, self._period, *row) for row in sorted(changed)])
        return notices

    def _stored(self, groups: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for start in range(0, len(groups), _GROUPS_IN_A_QUERY):
            some = groups[start : start + _GROUPS_IN_A_QUERY]
            sql = f"""SELECT grp, members FROM leaders
                WHERE board = ? AND period = ? AND grp IN ({", ".join("?" * len(some))})"""
            found.update(self._db.rows(sql, self._board.id, self._period, *some))
        return found

    def _load_cohorts(self, moves: dict[str, list[Move]]) -> dict[str, Leaders]:
        cohorts: defaultdict[str, Leaders] = defaultdict(lambda: Leaders([], True))
        sql = "SELECT grp, member FROM entries WHERE board = ? AND period = ? AND grp BETWEEN ? AND ?"
        for group, member in self._db.rows(sql, self._board.id, self._period, COHORT, COHORT + "\U0010ffff"):
            cohorts[group].members.append(member)
        for group in {*cohorts, *filter(None, moves), COHORT}:
            _rewind(cohorts[group], moves.get(group, ()))
        return dict(cohorts)

    def _load(self, leaders: Leaders, group: str, size: int, coming: Sequence[Move]) -> None:
        """Fills `leaders` as the ranking stood before the moves that are still coming."""
        limit = size + len(coming)
        sql = "SELECT member FROM entries WHERE board = ? AND period = ? AND grp = ? ORDER BY member LIMIT ?"
        leaders.members = [row[0] for row in self._db.rows(sql, self._board.id, self._period, group, limit)]
        leaders.whole = len(leaders.members) < limit
        _rewind(leaders, coming)

    def _follow(self, group: str, leaders: Leaders, moves: Sequence[Move]) -> Iterator[Notice]:
        league = self._board.rules.league
        size = (league.size if group and league else 2 * self._top) + _SPARE
        room = size
        for index, move in enumerate(moves):
            if not (leaders.whole or len(leaders.members) <= self._top) and not (
                leaders.reach(move.new) or leaders.reach(move.old)
            ):
                continue
            if not leaders.can_follow(move.old, self._top):
                room *= 2  # So a batch in which everyone drops back takes few searches.
                self._load(leaders, group, room, moves[index:])
            yield from self._notices(group, leaders, move)
            leaders.trim(room)
        leaders.trim(size)

    def _notices(self, group: str, leaders: Leaders, move: Move) -> Iterator[Notice]:
        layout, where = self._board.layout, {"window": window_of(self._period), "period": self._period}
        score, before = (move.player, layout.time(move.new)), leaders.members[:1]
        passing = leaders.passed(self._board, move.old, move.new, self._top)
        passed = [*islice(passing, _MOST_PASSED - self._told[score])]
        leaders.move(move.old, move.new)
        after = leaders.members[:1]
        if after and not group and [*map(layout.player, before)] != [layout.player(after[0])]:
            entries = {"entry": layout.entry(after[0], rank=1), "previous": None}
            if before:
                entries["previous"] = layout.entry(before[0])
            yield Notice(move, "leader.changed", where | codec.from_json(codec.to_json(entries)))
        for member, rank in passed:
            self._told[score] += 1
            who = {"player": layout.player(member).decode(), "by": move.player.decode()}
            yield Notice(move, "player.overtaken", {**where, **who, "rank": rank, "group": group or None})


def _rewind(leaders: Leaders, moves: Sequence[Move]) -> None:
    earlier = {move.player: move.old for move in reversed(moves)}
    leaders.rewind((move.new for move in moves), earlier.values())
