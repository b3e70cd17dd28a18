"""Turns effects into events, in the transaction that applies them to the tables, and so exactly once.

They are not in the feed yet: see `live.events.publishing`.
"""

from collections import defaultdict
from itertools import count, islice
from typing import NamedTuple

from live import codec
from live.ranking import effects, notices
from live.ranking.addresses import Address, is_grouped
from live.ranking.board import Board, decode_board
from live.ranking.effects import Effect, Origin
from live.ranking.leagues import COHORT
from live.ranking.notices import Data, EventType
from live.ranking.periods import Period, window_of
from live.record import boards, events, webhooks
from live.record.database import Transaction
from live.record.event_leaders import LeaderRows, Move
from live.wire import Window

_MOST_EMPTY = 100
"""When more periods than this become final at once, the older ones count only if they had scores."""
_COHORT = COHORT.encode()


class _Order(NamedTuple):
    """A board's shards come one after the other, and their times put them back in order."""

    at: int
    number: int


class _Sealing(NamedTuple):
    order: _Order
    board: Board
    window: Window
    since: int


class EventRows:
    def __init__(self, db: Transaction) -> None:
        self._db = db
        self._numbers = count()
        self._boards: dict[int, Board | None] = {}
        self._notifying: set[int] | None = None
        self._latest: dict[int, int] = {}
        """By board, the time of its last effect. A change of its document has no time of its own."""
        self._start_over()

    def _start_over(self) -> None:
        self._drafts: list[tuple[_Order, events.Draft]] = []
        self._moves: dict[tuple[int, str], tuple[Board, defaultdict[str, list[Move]]]] = {}
        """By board and period, then by group."""
        self._sealings: list[_Sealing] = []
        self._revised: set[tuple[int, str]] = set()
        self._reset: set[int] = set()
        self._erased: set[str] = set()

    def take(self, origin: Origin, effect: Effect, at: int) -> None:
        """Called for each effect, in order, before the tables take it."""
        match effect:
            case effects.Changed():
                if origin.board in self._notifying_boards():
                    self._take_moves(origin, effect, at)
            case effects.Held(player, reason, hold, _):
                submission = codec.from_json(hold.submission.encode())
                data = {"id": hold.id, "reason": reason, **submission, "player": player}
                self._add(origin, at, "score.held", data)
            case effects.Amended(period=period) if (origin.board, period) not in self._revised:
                self._revised.add((origin.board, period))
                self._add(origin, at, "period.revised", {"window": window_of(period), "period": period})
            case effects.BoardChanged():
                self._take_board(decode_board(effect.document), effect.afresh)
            case effects.BoardDeleted(board):
                self._set_notifying(board, False)
            # The end of an erasure also reaches the events of boards that no longer hold the player.
            case effects.Erased(player) | effects.DocumentChanged("erasing", player, ""):
                self._erased.add(player)
            case effects.DocumentChanged("revoked", token, document) if document:
                webhooks.stop_made_by(self._db, token)

    def _order(self, board: int, at: int = 0) -> _Order:
        latest = self._latest[board] = max(at, self._latest.get(board, 0))
        return _Order(at or latest, next(self._numbers))

    def _add(self, origin: Origin, at: int, kind: EventType, data: Data) -> None:
        draft = events.Draft(origin.board, kind, data, at, origin.frozen_since)
        self._drafts.append((self._order(origin.board, at), draft))

    def _board(self, board: int) -> Board | None:
        if board not in self._boards:
            self._boards[board] = events.board_of(self._db, board)
        return self._boards[board]

    def _notifying_boards(self) -> set[int]:
        if self._notifying is None:
            self._notifying = {row[0] for row in self._db.rows("SELECT board FROM notifying")}
        return self._notifying

    def _set_notifying(self, board: int, notifies: bool) -> None:
        if notifies:
            self._notifying_boards().add(board)
            self._db.run("INSERT INTO notifying VALUES (?) ON CONFLICT DO NOTHING", board)
        elif board in self._notifying_boards():
            self._notifying_boards().remove(board)
            self._db.run("DELETE FROM notifying WHERE board = ?", board)
            self._reset.add(board)

    def _take_moves(self, origin: Origin, changed: effects.Changed, at: int) -> None:
        board, address = self._board(origin.board), Address.parse(changed.table)
        if not board or not board.rules.notify or address.public or not board.can_change(address):
            return
        grouped = is_grouped(changed.table)
        if not (board.rules.league if grouped else window_of(address.period) == board.rules.windows[0]):
            return
        self._order(board.id, at)
        _, moves = self._moves.setdefault((board.id, address.period), (board, defaultdict(list)))
        for player, old, new in zip(changed.players, changed.olds, changed.news):
            group = b""
            if grouped:
                group = (old or new).partition(b"\0")[0]
                if not group.startswith(_COHORT):
                    continue
                old, new = old[len(group) + 1 :], new[len(group) + 1 :]
            moves[group.decode()].append(Move(at, next(self._numbers), origin.frozen_since, player, old, new))

    def _take_board(self, new: Board, afresh: bool) -> None:
        old, self._boards[new.id] = self._board(new.id), new
        if bool(new.rules.notify) != bool(old and old.rules.notify):
            self._set_notifying(new.id, bool(new.rules.notify))
        if not old:
            return
        if new.rules.notify and (afresh or new.rules.windows != old.rules.windows):
            self._reset.add(new.id)
        if old.frozen_since != new.frozen_since:
            draft = (
                events.Draft(new.id, "board.frozen", {}, new.frozen_since)
                if new.frozen_since
                else events.Draft(new.id, "board.thawed", {"frozen_since": old.frozen_since})
            )
            self._drafts.append((self._order(new.id), draft))
        for window, mark in old.sealed.items():
            if not afresh and new.sealed.get(window, 0) > mark:
                self._sealings.append(_Sealing(self._order(new.id), new, window, mark))

    def write(self) -> bool:
        """Called whenever the tables hold all that was taken. Returns whether there is any to publish."""
        for (_, period), (board, moves) in sorted(self._moves.items()):
            self._follow(board, period, moves)
        for sealing in self._sealings:
            self._announce(sealing)
        self._db.run_each("DELETE FROM leaders WHERE board = ?", [(board,) for board in self._reset])
        drafts = [draft for _, draft in sorted(self._drafts, key=lambda pair: pair[0])]
        events.add(self._db, drafts)
        for player in self._erased:
            events.erase(self._db, player)
        self._start_over()
        return any(not draft.frozen_since for draft in drafts)

    def _follow(self, board: Board, period: str, moves: dict[str, list[Move]]) -> None:
        # The row's lock makes recorders that hold other shards of the board take turns.
        if board.rules.notify and self._db.run(
            "UPDATE notifying SET board = board WHERE board = ?", board.id
        ):
            for move, kind, data in LeaderRows(self._db, board, board.rules.notify.top, period).follow(moves):
                draft = events.Draft(board.id, kind, data, move.at, move.frozen_since)
                self._drafts.append((_Order(move.at, move.number), draft))

    def _announce(self, sealing: _Sealing) -> None:
        """A period that a wrong clock made final, and that was reopened, is `period.revised` this time."""
        order, board, window, since = sealing
        periods: set[Period] = {*islice(notices.sealed_since(board, window, since), _MOST_EMPTY)}
        if len(periods) == _MOST_EMPTY:
            scored = (board.calendar.named(stored.name) for stored in boards.periods(self._db, board.id))
            periods |= {p for p in scored if p.window == window and since < p.end and board.is_final(p)}
        for period in sorted(periods, key=lambda period: period.end):
            key = board.id, period.name
            sql = """UPDATE periods SET announced = announced + 1 WHERE board = ? AND period = ?
                RETURNING announced"""
            kind: EventType = "period.revised" if (self._db.value(sql, *key) or 0) > 1 else "period.final"
            self._drafts.append(
                (order, events.Draft(board.id, kind, {"window": window, "period": period.name}))
            )
            if board.rules.notify:
                self._db.run("DELETE FROM leaders WHERE board = ? AND period = ?", *key)
