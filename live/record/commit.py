"""Applies log entries to the record. The scripts in `live/store/lua` write those entries."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from zlib import crc32

import msgpack

from live.clock import Clock
from live.ranking.board import decode_board
from live.ranking.members import OFFSET, WIDTH, Layout
from live.record import marks
from live.record.database import Bulk, Transaction
from live.record.search import spelling

_PERIODS = Bulk("periods", "board, period", "")
_ENTRIES = Bulk("entries", "board, period, player, grp", "score, at, member")
_TRAIL = Bulk("trail", "board, player, recorded_at", "period, grp, score, at, result, frozen_since")
_NAMES = Bulk("players", "board, player", "name, name_key")
_SPELLINGS = Bulk("players", "board, player", "id_key")
_BANS = Bulk("players", "board, player", "banned")
_ATTEMPTS = Bulk("players", "board, player", "attempts")
_SEEN = Bulk("seen", "board, digest", "route, expires")
_HELD = Bulk("held", "board, id", "player, reason, submission, periods")
_ACTIONS = Bulk(
    "actions",
    "board, id",
    "player, action, credential, actor, detail, replay, changes, held, frozen_since, recorded_at",
)
_TOKENS = Bulk("tokens", "kind, id", "document, expires")
_COPIED = {
    "periods": "period",
    "entries": "period, player, grp, score, at, member",
    "players": "player, name, name_key, id_key, banned, attempts",
}
_ENTRY = "board = ? AND period = ? AND player = ? AND grp = ?"

_layout = lru_cache(Layout)
_from_bytes = int.from_bytes

Batch = tuple[int, marks.Mark, marks.Mark, Sequence[bytes]]
"""A partition, its mark before and after, and the entries in between."""


def commit(db: Transaction, batches: Sequence[Batch], clock: Clock, archive_after: int) -> int:
    """Returns how many changes to entries it recorded."""
    changes = _Changes(db, clock, archive_after)
    for partition, old, new, entries in sorted(batches):
        marks.move(db, partition, old, new)
        for entry in entries:
            kind, *fields = msgpack.unpackb(entry, raw=True, use_list=False)
            getattr(changes, kind.decode())(*fields)
    changes.write()
    return changes.count


class _Changes:
    """Has a method for each kind of entry and of fact. Rows gather until a statement depends on them."""

    def __init__(self, db: Transaction, clock: Clock, archive_after: int) -> None:
        self.count = 0
        self._db = db
        self._clock = clock
        self._archive_after = archive_after
        self._rows: defaultdict[Bulk, dict[Any, tuple[Any, ...]]] = defaultdict(dict)
        self._trail: list[tuple[Any, ...]] = []
        self._board = self._frozen_since = 0

    def write(self) -> Transaction:
        for bulk, rows in self._rows.items():
            self._db.put(bulk, sorted(rows.values()))
        self._db.put(_TRAIL, sorted(self._trail))
        self._rows.clear()
        self._trail.clear()
        return self._db

    def _put(self, bulk: Bulk, board: int, key: str | bytes, *others: object) -> None:
        self._rows[bulk][board, key] = board, key, *others

    def settled(self) -> None:
        """Only there to be waited for."""

    def board(self, document: bytes, step: bytes, home: int) -> None:
        board, db = decode_board(document), self.write()
        db.run(
            """INSERT INTO boards (id, name, home, public, decimals, document, due)
            VALUES (?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET public = excluded.public, decimals = excluded.decimals,
                document = excluded.document, due = 0, nudges = boards.nudges + 1""",
            board.id,
            board.name,
            home,
            int(board.rules.public),
            board.rules.decimals,
            document.decode(),
            board.next_chore(self._archive_after),
        )
        if step == b"freeze":
            in_redis = f"SELECT period FROM periods WHERE board = {board.id} AND archived = 0"
            for table, columns in _COPIED.items():
                copy = f"SELECT -board, {columns} FROM {table} WHERE board = ?"
                if table != "players":
                    copy += f" AND period IN ({in_redis})"
                db.run(f"INSERT INTO {table} (board, {columns}) {copy}", board.id)
        elif step == b"thaw":
            for table in (*_COPIED, "trail"):
                db.run(f"DELETE FROM {table} WHERE board = ?", -board.id)
        elif step == b"afresh":
            for table in "periods", "trail", "actions":
                db.run(f"DELETE FROM {table} WHERE board = ?", board.id)

    def deleted(self, board: int) -> None:
        self._db.run("UPDATE boards SET deleted = 1, due = 0, nudges = nudges + 1 WHERE id = ?", board)

    def token(self, kind: bytes, token: bytes, document: bytes, expires: int) -> None:
        if document:
            self._db.put(_TOKENS, [(kind.decode(), token.decode(), document.decode(), expires)])
        else:
            self._db.run("DELETE FROM tokens WHERE kind = ? AND id = ?", kind.decode(), token.decode())

    def flush(self, terms: Any, news: Any, facts: Any) -> None:
        self._board, columns, self._frozen_since = terms
        tables, renamed, renamed_in_public, _ = news
        for table, *changes in tables:
            self._change(_layout(columns), table.decode(), *changes)
        for board, names in (self._board, renamed), (-self._board, renamed_in_public):
            for player, name in names:
                self._put(_NAMES, board, player.decode(), name.decode(), spelling(name.decode()))
        for kind, player, *fields in facts:
            getattr(self, "_" + kind.decode())(player.decode(), *fields)

    def _change(self, layout: Layout, table: str, players: Any, olds: Any, news: Any) -> None:
        board = -self._board if table.startswith("~") else self._board
        period, grouped, group = table.strip("~+"), table.endswith("+"), ""
        sign, result, head, frozen_since = layout.sign, layout.result, layout.head, self._frozen_since
        entries, trail = self._rows[_ENTRIES], self._trail.append
        self.count += len(players)
        if b"" in olds:
            self._put(_PERIODS, board, period)
        serial = self._clock.stamp(len(players)) - 1
        for player, old, new in zip(map(bytes.decode, players), olds, news):
            serial += 1
            if grouped:
                cut = (old or new).index(0)
                group, old, new = (old or new)[:cut].decode(), old[cut + 1 :], new[cut + 1 :]
            if not new:
                self._remove(board, period, player, group)
                entries = self._rows[_ENTRIES]
                continue
            score, at = (_from_bytes(new[:WIDTH]) - OFFSET) * sign, _from_bytes(new[result:head]) - OFFSET
            entries[board, period, player, group] = board, period, player, group, score, at, new
            if not old.startswith(reached := new[:head]):
                trail((board, player, serial, period, group, score, at, reached, frozen_since))
            if not old and (key := spelling(player)) != player:
                self._put(_SPELLINGS, board, player, key)

    def _remove(self, board: int, period: str, player: str, group: str) -> None:
        db = self.write()
        db.run(f"DELETE FROM entries WHERE {_ENTRY}", board, period, player, group)
        db.run("UPDATE periods SET version = version + 1 WHERE board = ? AND period = ?", board, period)
        db.run("UPDATE boards SET due = 0, nudges = nudges + 1 WHERE id = ?", board)
        self._trail.append(
            (board, player, self._clock.stamp(), period, group, None, None, b"", self._frozen_since)
        )

    def _seen(self, player: str, digest: bytes, expires: int) -> None:
        self._put(_SEEN, self._board, digest, crc32(player.encode()), expires)

    def _held(self, player: str, reason: bytes, hold: Sequence[bytes]) -> None:
        held_id, submission, periods = map(bytes.decode, hold)
        self._put(_HELD, self._board, held_id, player, reason.decode(), submission, periods)

    def _resolved(self, player: str, held_id: bytes) -> None:
        self.write().run("DELETE FROM held WHERE board = ? AND id = ?", self._board, held_id.decode())

    def _log(self, player: str, line: Any, changes: Any, held: bool) -> None:
        line_id, *text, replay, undoes = line
        row = *map(bytes.decode, text), replay, msgpack.packb(changes), int(held), self._frozen_since
        self._put(_ACTIONS, self._board, line_id.decode(), player, *row, self._clock.stamp())
        for undone in undoes:
            self.write().run(
                "UPDATE actions SET undone = 1 WHERE board = ? AND id = ?", self._board, undone.decode()
            )

    def _attempts(self, player: str, attempts: int) -> None:
        self._put(_ATTEMPTS, self._board, player, attempts)

    def _ban(self, player: str, banned: bool) -> None:
        self._put(_BANS, self._board, player, int(banned))
        if self._frozen_since:
            self._put(_BANS, -self._board, player, int(banned))

    def _forget(self, player: str, archived: Sequence[tuple[bytes, bytes]]) -> None:
        for period, group in archived:
            self._remove(self._board, period.decode(), player, group.decode())

    def _erase(self, player: str) -> None:
        db = self.write()
        for table in "trail", "players", "held", "actions":
            db.run(
                f"DELETE FROM {table} WHERE board IN (?, ?) AND player = ?", self._board, -self._board, player
            )
