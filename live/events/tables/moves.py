"""Gathers the changes of boards that set `notify`, and has those of an array told once it has ended."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct, msgpack

from live.events.tables import rate_rows
from live.events.tables.leader_rows import LeaderRows, Move, Notice
from live.ranking import effects
from live.ranking.addresses import Address, is_grouped
from live.ranking.board import Board
from live.ranking.leagues import COHORT
from live.ranking.periods import window_of
from live.record.sql.database import Bulk, Transaction

_COHORT = COHORT.encode()
_OPEN_LISTS = Bulk("open_lists", "board", "since, moves")


class _Placed(NamedTuple):
    move: Move
    period: str
    group: str


class _Open(Struct, array_like=True):
    """The array that a board has had a piece of last."""

    id: int = 0
    ended: int = 0
    """On how many shards."""
    moves: list[_Placed] = []


_decode = msgpack.Decoder(_Open).decode


@dataclass
class Moves:
    """One board's, since the tables were last written."""

    board: Board
    must_be_told: bool = False
    """Whether something has happened that even an array which goes on has to be told before."""
    _moves: list[_Placed] = field(default_factory=list)
    _piece_of: int = 0
    _last_list: int = 0
    _ended: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By array, for each shard on which it has ended, how many shards it has gone to."""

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
        if not (board.rules.league if grouped else window_of(address.period) == board.rules.windows[0]):
            return
        for player, old, new in zip(changed.players, changed.olds, changed.news):
            group = b""
            if grouped:
                group = (old or new).partition(b"\0")[0]
                if not group.startswith(_COHORT):
                    continue
                old, new = old[len(group) + 1 :], new[len(group) + 1 :]
            move = Move(at, next(numbers), frozen_since, player, old, new, self._piece_of)
            self._moves.append(_Placed(move, address.period, group.decode()))

    def notices(self, db: Transaction) -> list[Notice]:
        """The entries must hold all the changes by now."""
        board, notify = self.board, self.board.rules.notify
        # The row's lock makes recorders that hold other shards of the board take turns.
        if not (notify and db.run("UPDATE notifying SET board = board WHERE board = ?", board.id)):
            return []
        ready, later = map(_by_ranking, self._split(db))
        found = [
            notice
            for period, moves in sorted(ready.items())
            for notice in LeaderRows(db, board, notify.top, period, later[period]).follow(moves)
        ]
        return rate_rows.allowed(db, board.id, sorted(found, key=lambda notice: notice.move[:2]))

    def _split(self, db: Transaction) -> tuple[list[_Placed], list[_Placed]]:
        """The moves to tell now, and the last ones of an array that goes on, which wait in `open_lists`."""
        stored = db.value("DELETE FROM open_lists WHERE board = ? RETURNING moves", self.board.id)
        earlier = _decode(stored) if stored else _Open()
        # Moves are numbered afresh in each batch, and those of one flush are never in two.
        moves, going_on = sorted([*earlier.moves, *self._moves]), self._last_list or earlier.id
        ends = self._ended[going_on]
        ended = len(ends) + (earlier.ended if earlier.id == going_on else 0)
        if not going_on or (ends and ended >= ends[0]):
            return moves, []
        cut = len(moves)
        # One that must be told now is still noted, so that its end is known when that comes.
        while cut and moves[cut - 1].move.list == going_on and not self.must_be_told:
            cut -= 1
        waiting = msgpack.encode(_Open(going_on, ended, moves[cut:]))
        db.put(_OPEN_LISTS, [(self.board.id, time.time_ns() // 1000, waiting)])
        return moves[:cut], moves[cut:]


def _by_ranking(moves: list[_Placed]) -> defaultdict[str, defaultdict[str, list[Move]]]:
    """By period, then by group."""
    found = defaultdict[str, defaultdict[str, list[Move]]](lambda: defaultdict(list))
    for move, period, group in moves:
        found[period][group].append(move)
    return found
