"""Checked results waiting to be sent. They wait on disk, so memory does not grow with the file."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from live import codec
from live.wire import Submission


class Spooled(NamedTuple):
    line: int
    player: str
    name: str
    """What messages call the player: the name in the file, or else the id."""
    place: int | None
    """As the file gives it."""
    result: bytes
    """A Submission as JSON."""
    section: str = ""
    """The table within which `place` counts, if each of several has its own places."""

    @property
    def submission(self) -> Submission:
        result: Submission = codec.decode(self.result, Submission, False)
        return result


class Spool:
    def __init__(self) -> None:
        # A temporary file that vanishes however the process ends. Threads take turns to use it.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("PRAGMA journal_mode = OFF")
        columns = "line INTEGER PRIMARY KEY, player TEXT, name TEXT, place INT, result BLOB, section TEXT"
        self._db.execute(f"CREATE TABLE results ({columns})")
        self._db.execute(
            "CREATE TABLE others (player TEXT, is_unranked INT, PRIMARY KEY (player, is_unranked))"
        )

    def interrupt(self) -> None:
        """Makes a statement that another thread is running fail."""
        self._db.interrupt()

    def close(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM results").fetchone()[0])

    def fill(self, rows: Iterable[Spooled]) -> None:
        self._db.executescript("DROP INDEX IF EXISTS by_player; DELETE FROM results; DELETE FROM others")
        self._db.executemany("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._db.execute("CREATE INDEX by_player ON results (player)")

    def mention(self, player: str, is_unranked: bool) -> None:
        """Notes a player whose row gives no result, since it is not ranked or is bad."""
        self._db.execute("INSERT OR IGNORE INTO others VALUES (?, ?)", (player, is_unranked))

    def unranked(self, size: int) -> Iterator[list[str]]:
        """Those who have no other row than one that is not ranked."""
        sql = """SELECT player FROM others GROUP BY player
            HAVING min(is_unranked) AND NOT EXISTS (SELECT 1 FROM results WHERE player = others.player)"""
        found = self._db.execute(sql)
        return iter(lambda: [player for (player,) in found.fetchmany(size)], [])

    def missing(self, players: Iterable[str]) -> list[str]:
        """Those of them who have no row of any kind."""
        sql = "SELECT 1 FROM results WHERE player = ?1 UNION ALL SELECT 1 FROM others WHERE player = ?1"
        return [player for player in players if not self._db.execute(sql, [player]).fetchone()]

    def update(self, row: Spooled) -> None:
        sql = "UPDATE results SET place = ?, result = ? WHERE line = ?"
        self._db.execute(sql, (row.place, row.result, row.line))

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
