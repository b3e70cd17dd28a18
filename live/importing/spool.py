"""Checked results waiting to be sent. They wait on disk, so memory does not grow with the file."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple


class Spooled(NamedTuple):
    line: int
    player: str
    name: str
    """What messages call the player: the name in the file, or else the id."""
    place: int | None
    """As the file gives it."""
    result: bytes
    """A Submission as JSON."""


class Spool:
    def __init__(self) -> None:
        # A temporary file that vanishes however the process ends. Threads take turns to use it.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("PRAGMA journal_mode = OFF")
        self._db.execute(
            "CREATE TABLE results (line INTEGER PRIMARY KEY, player TEXT, name TEXT, place INT, result BLOB)"
        )

    def interrupt(self) -> None:
        """Makes a statement that another thread is running fail."""
        self._db.interrupt()

    def close(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM results").fetchone()[0])

    def fill(self, rows: Iterable[Spooled]) -> None:
        self._db.execute("DELETE FROM results")
        self._db.executemany("INSERT INTO results VALUES (?, ?, ?, ?, ?)", rows)

    def repeated(self) -> Iterator[Iterator[Spooled]]:
        """The rows of each player who has several, in the file's order."""
        rows = self.select(
            "WHERE player IN (SELECT player FROM results GROUP BY 1 HAVING count(*) > 1) ORDER BY 2, 1"
        )
        return (group for _, group in groupby(rows, attrgetter("player")))

    def drop(self, rows: Iterable[Spooled]) -> int:
        """Returns how many went. They may come from a query that is under way, which has passed them."""
        return self._db.executemany(
            "DELETE FROM results WHERE line = ?", ([row.line] for row in rows)
        ).rowcount

    def select(self, clause: str) -> Iterator[Spooled]:
        return map(Spooled._make, self._db.execute(f"SELECT * FROM results {clause}"))

    def arrays(self, size: int) -> Iterator[list[Spooled]]:
        """By player, the order in which the record stores them fastest. Each result has its own time."""
        rows = self.select("ORDER BY player")
        return iter(lambda: list(islice(rows, size)), [])
