"""Gathers the changes of boards that set `notify`, and has those of a list told once it has ended.

A list is an array, or all the arrays of an import.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from live.events.tables import rate_rows
from live.events.tables.leader_rows import LeaderRows, Move, Notice
from live.ranking import effects
from live.ranking.addresses import Address, is_grouped
from live.ranking.board import Board
from live.ranking.leagues import COHORT
from live.ranking.periods import window_of
from live.record.sql.database import Bulk, Transaction

_COHORT = COHORT.encode()
_OPEN_LISTS = Bulk("open_lists", "board", "since, list, ended")


class _Open(NamedTuple):
    """The list that a board has had a piece of last, unless it is over."""

    id: int = 0
    ended: int = 0
    """On how many shards."""


@dataclass
class Moves:
    """One board's, since the tables were last written."""

    board: Board
    must_be_told: bool = False
    """Whether something has happened that even a list which goes on has to be told before."""
    _moves: dict[str, dict[str, list[Move]]] = field(default_factory=dict)
    """By period, then by group."""
    _piece_of: int = 0
    _last_list: int = 0
    _ended: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By list, for each shard on which it has ended, how many shards it has gone to."""

    def take_mark(self, mark: effects.Listing | effects.Listed) -> None:
        if isinstance(mark, effects.Listing):
            self._piece_of = self._last_list = mark.list
        else:
            self._ended[self._piece_of] += [mark.shards] if mark.shards else []
            self._piece_of = 0

    def take(self, changed: effects.Changed, at: int, numbers: Iterator[int], frozen_since: int) -> None:
        board, address, grouped = self.board, Address.parse(changed.ladder), is_grouped(changed.ladder)
        if address.public or not board.can_change(address):
            return
        if not (board.has_league if grouped else window_of(address.period) == board.rules.windows[0]):
            return
        for player, old, new in zip(changed.players, changed.olds, changed.news):
            group = b""
            if grouped:
                group = (old or new).partition(b"\0")[0]
                if not group.startswith(_COHORT):
                    continue
                old, new = old[len(group) + 1 :], new[len(group) + 1 :]
            move = Move(at, next(numbers), frozen_since, player, old, new, self._piece_of)
            self._moves.setdefault(address.period, {}).setdefault(group.decode(), []).append(move)

    def notices(self, db: Transaction) -> list[Notice]:
        """The entries must hold all the changes by now."""
        board, notify = self.board, self.board.rules.notify
        # The row's lock makes recorders that hold other shards of the board take turns.
        if not (notify and db.run("UPDATE notifying SET board = board WHERE board = ?", board.id)):
            return []
        rows = db.rows("DELETE FROM open_lists WHERE board = ? RETURNING list, ended", board.id)
        earlier = _Open(*rows[0]) if rows else _Open()
        # One that must be told now is still noted, so that its end is known when that comes.
        if (still_open := self._still_open(earlier)).id:
            db.put(_OPEN_LISTS, [(board.id, time.time_ns() // 1000, *still_open)])
        waiting = 0 if self.must_be_told else still_open.id
        if earlier.id not in (0, waiting):
            for period, group in db.rows("SELECT period, grp FROM untold WHERE board = ?", board.id):
                self._moves.setdefault(period, {}).setdefault(group, [])
        found = [
            notice
            for period, moves in sorted(self._moves.items())
            for notice in LeaderRows(db, board, notify.top, period, waiting).follow(moves, bool(earlier.id))
        ]
        return rate_rows.allowed(db, board.id, sorted(found, key=lambda notice: notice.move[:2]))

    def _still_open(self, earlier: _Open) -> _Open:
        last = self._last_list or earlier.id
        ends = self._ended[last]
        ended = len(ends) + (earlier.ended if earlier.id == last else 0)
        return _Open() if ends and ended >= ends[0] else _Open(last, ended)
