"""Checked results waiting to be sent. They wait on disk, so memory does not grow with the file."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple


class Spooled(NamedTuple):
    line: int
    player: str
    place: int | None
    """As the file gives it."""
    result: bytes
    """A Submission as JSON."""


_INSERTED = 300
"""Rows in one statement, which takes half the time of as many statements."""


class Spool:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # A temporary file that vanishes however the process ends.
        self._db.execute("PRAGMA journal_mode = OFF")
        self._db.execute(
            "CREATE TABLE results (line INTEGER PRIMARY KEY, player TEXT, place INT, result BLOB)"
        )

    def close(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM results").fetchone()[0])

    def fill(self, rows: Iterable[Spooled]) -> None:
        self._db.execute("DELETE FROM results")
        remaining = iter(rows)
        while some := list(islice(remaining, _INSERTED)):
            places = ",".join(["(?, ?, ?, ?)"] * len(some))
            self._db.execute(f"INSERT INTO results VALUES {places}", list(chain.from_iterable(some)))

    def repeated(self) -> Iterator[Iterator[Spooled]]:
        """The rows of each player who has several, in the file's order."""
        rows = self.select(
            "WHERE player IN (SELECT player FROM results GROUP BY 1 HAVING count(*) > 1) ORDER BY 2, 1"
        )
        return (group for _, group in groupby(rows, itemgetter(1)))

    def keep_least(self, key: Callable[[Spooled], Any]) -> None:
        """Of each player's rows, drop all but one."""
        self._db.execute("CREATE TABLE kept (line INTEGER, player TEXT PRIMARY KEY) WITHOUT ROWID")
        winners = (min(rows, key=key) for rows in self.repeated())
        self._db.executemany("INSERT INTO kept VALUES (?, ?)", (row[:2] for row in winners))
        self._db.execute(
            "DELETE FROM results WHERE line != (SELECT line FROM kept WHERE player = results.player)"
        )

    def drop(self, line: int) -> None:
        self._db.execute("DELETE FROM results WHERE line = ?", [line])

    def select(self, clause: str) -> Iterator[Spooled]:
        return map(Spooled._make, self._db.execute(f"SELECT * FROM results {clause}"))

    def arrays(self, size: int) -> Iterator[list[Spooled]]:
        """By player, the order in which the record stores them fastest. Each result has its own time."""
        rows = self.select("ORDER BY player")
        return iter(lambda: list(islice(rows, size)), [])
