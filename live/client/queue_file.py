"""The SQLite file in which a queue's scores wait."""

import secrets
import sqlite3
import time
from pathlib import Path
from typing import Any, NamedTuple

from live.client.codec import decode, encode
from live.client.errors import LiveError

_TABLES = """
    CREATE TABLE IF NOT EXISTS live_queue (source TEXT NOT NULL, sequence INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS live_waiting (
        sequence INTEGER PRIMARY KEY, board TEXT, player TEXT, fields BLOB
    );
    CREATE INDEX IF NOT EXISTS live_waiting_by_player ON live_waiting (player, sequence);
"""


class Waiting(NamedTuple):
    sequence: int
    board: str
    submission: dict[str, Any]


class QueueFile:
    """Locked for as long as it is open, so that one sender keeps the order."""

    def __init__(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(file, timeout=0)
        try:
            self._database.executescript(f"PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; {_TABLES}")
            self._database.execute(
                "INSERT INTO live_queue SELECT ?, 0 WHERE NOT EXISTS (SELECT 1 FROM live_queue)",
                [secrets.token_hex(16)],
            )
            self._database.commit()
        except sqlite3.DatabaseError as error:
            self.close()
            raise LiveError("conflict", f"{file} cannot be opened as a queue: {error}") from error
        self._source, self._sequence = self._database.execute("SELECT * FROM live_queue").fetchone()

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM live_waiting").fetchone()[0])

    def append(self, board: str, player: str | None, fields: dict[str, Any]) -> int:
        # Following the clock keeps the sequence rising even if an older copy of the file is restored.
        sequence: int = max(self._sequence + 1, time.time_ns() // 10**6)
        with self._database as database:
            database.execute(
                "INSERT INTO live_waiting VALUES (?, ?, ?, ?)", (sequence, board, player, encode(fields))
            )
            database.execute("UPDATE live_queue SET sequence = ?", [sequence])
        self._sequence = sequence
        return sequence

    def is_empty(self) -> bool:
        return not self._database.execute("SELECT 1 FROM live_waiting LIMIT 1").fetchone()

    def claim(self, player: str) -> None:
        """Give the scores that were made before any sign-in to this player, for good."""
        with self._database as database:
            database.execute("UPDATE live_waiting SET player = ? WHERE player IS NULL", [player])

    def first(self, player: str | None) -> Waiting | None:
        """The oldest score of this player, or with None of any player who is known."""
        whose, values = ("player = ?", [player]) if player else ("+player IS NOT NULL", [])
        query = f"SELECT * FROM live_waiting WHERE {whose} ORDER BY sequence LIMIT 1"
        row = self._database.execute(query, values).fetchone()
        return self._waiting(*row) if row else None

    def purge(self, player: str) -> list[Waiting]:
        """Take out the player's scores, and what SQLite keeps of deleted rows in its pages and journal."""
        with self._database as database:
            query = "SELECT * FROM live_waiting WHERE player = ? ORDER BY sequence"
            purged = [self._waiting(*row) for row in database.execute(query, [player])]
            database.execute("DELETE FROM live_waiting WHERE player = ?", [player])
        self._database.executescript("PRAGMA journal_size_limit = 0; VACUUM")
        return purged

    def _waiting(self, sequence: int, board: str, owner: str, fields: bytes) -> Waiting:
        submission = decode(fields, dict) | {"player": owner, "source": self._source, "sequence": sequence}
        return Waiting(sequence, board, submission)

    def remove(self, sequence: int) -> None:
        with self._database as database:
            database.execute("DELETE FROM live_waiting WHERE sequence = ?", [sequence])

    def close(self) -> None:
        self._database.close()
