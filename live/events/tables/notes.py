"""Turns effects into events, in the transaction that applies them to the tables, and so exactly once.

They are not in the feed yet: see `live.events.publishing`.
"""

from itertools import count, islice
from typing import NamedTuple

from live import codec
from live.events import notices
from live.events.notices import Data, EventType
from live.events.tables import feed_rows, unnaming, webhook_rows
from live.events.tables.moves import Moves
from live.ranking import effects
from live.ranking.board import Board, decode_board
from live.ranking.effects import Effect, Origin
from live.ranking.periods import Period
from live.record import boards
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import look_up
from live.wire import Window

_MOST_EMPTY = 100
"""When more periods than this become final at once, the older ones count only if they had scores."""
_ANNOUNCED = Bulk("periods", "board, period", "announced")


class _Order(NamedTuple):
    """A board's shards come one after the other, and their times put them back in order."""

    at: int
    number: int


class _Sealing(NamedTuple):
    order: _Order
    board: Board
    window: Window
    since: int


class EventNotes:
    def __init__(self, db: Transaction) -> None:
        self._db = db
        self._numbers = count()
        self._boards: dict[int, Board | None] = {}
        self._notifying: set[int] | None = None
        self._latest: dict[int, int] = {}
        """By board, the time of its last effect. A change of its document has no time of its own."""
        self._start_over()

    def _start_over(self) -> None:
        self._drafts: list[tuple[_Order, feed_rows.Draft]] = []
        self._moves: dict[int, Moves] = {}
        self._sealings: list[_Sealing] = []
        self._reset: set[int] = set()
        self._erased: set[str] = set()

    def take(self, origin: Origin, effect: Effect, at: int) -> None:
        match effect:
            case effects.Changed():
                if moves := self._moves_of(origin.board):
                    self._order(origin.board, at)
                    moves.take(effect, at, self._numbers, origin.frozen_since)
            case effects.Listing() | effects.Listed():
                if moves := self._moves_of(origin.board):
                    moves.take_mark(effect)
            case effects.Held(player, reason, hold, _):
                submission = codec.from_json(hold.submission.encode())
                data = {"id": hold.id, "reason": reason, **submission, "player": player}
                self._add(origin, at, "score.held", data)
            case effects.Revised(period, _, cause, about):
                self._add(origin, at, "period.revised", notices.revision(period, cause, about))
            case effects.Amended(period=period, is_revised_later=False) if not effect.new:
                self._add(origin, at, "period.revised", notices.revision(period, "remove"))
            case effects.BoardChanged():
                new = decode_board(effect.document)
                old = decode_board(effect.replaced) if effect.replaced else self._board(new.id)
                self._take_board(old, new, effect.afresh)
            case effects.BoardDeleted(board):
                self._set_notifying(board, False)
            # The end of an erasure also reaches the events of boards that no longer hold the player.
            case effects.Erased(player) | effects.DocumentChanged("erasing", player, ""):
                self._erased.add(player)
                self.end_list(origin.board)
            case effects.DocumentChanged("revoked", token, document) if document:
                webhook_rows.stop_made_by(self._db, token)

    def _order(self, board: int, at: int = 0) -> _Order:
        latest = self._latest[board] = max(at, self._latest.get(board, 0))
        return _Order(at or latest, next(self._numbers))

    def _add(self, origin: Origin, at: int, kind: EventType, data: Data) -> None:
        draft = feed_rows.Draft(origin.board, kind, data, at, origin.frozen_since)
        self._drafts.append((self._order(origin.board, at), draft))

    def _board(self, board: int) -> Board | None:
        if board not in self._boards:
            self._boards[board] = boards.by_id(self._db, board)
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

    def _moves_of(self, board_id: int) -> Moves | None:
        """None unless the board sets `notify`."""
        if board_id not in self._notifying_boards() or not (board := self._board(board_id)):
            return None
        moves = self._moves.get(board_id) or self._moves.setdefault(board_id, Moves(board))
        moves.board = board
        return moves

    def end_list(self, board: int) -> None:
        """Has what a list has done so far told at the next `write`."""
        if moves := self._moves_of(board):
            moves.must_be_told = True

    def _take_board(self, old: Board | None, new: Board, afresh: bool) -> None:
        self.end_list(new.id)
        self._boards[new.id] = new
        if bool(new.rules.notify) != bool(old and old.rules.notify):
            self._set_notifying(new.id, bool(new.rules.notify))
        if not old:
            return
        if new.rules.notify and (afresh or old.reworking or new.rules.windows != old.rules.windows):
            self._reset.add(new.id)
        if old.frozen_since != new.frozen_since:
            draft = (
                feed_rows.Draft(new.id, "board.frozen", {}, new.frozen_since)
                if new.frozen_since
                else feed_rows.Draft(new.id, "board.thawed", {"frozen_since": old.frozen_since})
            )
            self._drafts.append((self._order(new.id), draft))
        for window, mark in old.sealed.items():
            if not afresh and new.sealed.get(window, 0) > mark:
                self._sealings.append(_Sealing(self._order(new.id), new, window, mark))

    def write(self) -> bool:
        for board, moves in sorted(self._moves.items()):
            for move, kind, data, _ in moves.notices(self._db):
                draft = feed_rows.Draft(board, kind, data, move.at, move.frozen_since)
                self._drafts.append((_Order(move.at, move.number), draft))
        self._announce()
        for table in "leaders", "open_lists", "untold":
            self._db.run_each(f"DELETE FROM {table} WHERE board = ?", [(board,) for board in self._reset])
        drafts = [draft for _, draft in sorted(self._drafts, key=lambda pair: pair[0])]
        feed_rows.add(self._db, drafts)
        are_named = [unnaming.begin(self._db, player) for player in sorted(self._erased)]
        self._start_over()
        return any(are_named) or any(not draft.frozen_since for draft in drafts)

    def _final_periods(self, sealing: _Sealing) -> list[Period]:
        _, board, window, since = sealing
        periods: set[Period] = {*islice(notices.sealed_since(board, window, since), _MOST_EMPTY)}
        if len(periods) == _MOST_EMPTY:
            scored = (board.calendar.named(stored.name) for stored in boards.periods(self._db, board.id))
            periods |= {p for p in scored if p.window == window and since < p.end and board.is_final(p)}
        return sorted(periods, key=lambda period: period.end)

    def _is_old_news(self, board: Board, period: Period) -> bool:
        """Whether it had closed before the upgrade to version 0.3, when closing did not end a period yet."""
        if period.end != board.closes or board.closes_after:
            return False
        return bool(period.end + board.grace < self._db.value("SELECT upgraded_at FROM identity"))

    def _announce(self) -> None:
        """A period that was final once, and has been open again, is `period.revised` this time."""
        db, finals = self._db, [(s, period) for s in self._sealings for period in self._final_periods(s)]
        finals = [
            (sealing, period) for sealing, period in finals if not self._is_old_news(sealing.board, period)
        ]
        keys = [(sealing.board.id, period.name) for sealing, period in finals]
        rows = look_up(db, "periods", "board, period", "board, period, announced", keys)
        announced = {(board, period): times for board, period, times in rows}
        db.put(_ANNOUNCED, [(*key, times + 1) for key, times in sorted(announced.items())])
        for key, (sealing, period) in zip(keys, finals):
            kind: EventType = "period.revised" if announced.get(key) else "period.final"
            data = {"window": period.window, "period": period.name} | (
                {"cause": effects.REOPENED if sealing.board.closes_after else "clock"}
                if announced.get(key)
                else {}
            )
            self._drafts.append((sealing.order, feed_rows.Draft(sealing.board.id, kind, data)))
            if key in announced:
                announced[key] += 1
            if sealing.board.rules.notify:
                db.run("DELETE FROM leaders WHERE board = ? AND period = ?", *key)


def tell_open_list(db: Transaction, board: int) -> None:
    """For a list that has lost its sender, or that a thaw has cut short."""
    notes = EventNotes(db)
    notes.end_list(board)
    notes.write()
    db.run("DELETE FROM open_lists WHERE board = ?", board)
