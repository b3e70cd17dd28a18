"""What `Record` needs to know of a kind of database, and how it stops work that nobody waits for."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import sqlalchemy

from live.errors import Unavailable

DISK_FULL = "The record's disk is full"


class Bulk(NamedTuple):
    """A table that takes many rows at once. A row whose key is there already replaces the other columns.

    Without a key, every row is added.
    """

    table: str
    key: str
    others: str

    def insert(self, source: str) -> str:
        if not self.key:
            return f"INSERT INTO {self.table} ({self.others}) {source}"
        updates = ", ".join(f"{column} = excluded.{column}" for column in self.others.split(", "))
        action = f"UPDATE SET {updates}" if self.others else "NOTHING"
        return f"INSERT INTO {self.table} ({self.columns}) {source} ON CONFLICT ({self.key}) DO {action}"

    @property
    def columns(self) -> str:
        return ", ".join(filter(None, (self.key, self.others)))


class Engine(Protocol):
    """A `connection` is the driver's own: sqlite3's or psycopg's."""

    reading: sqlalchemy.Engine
    writing: sqlalchemy.Engine
    reads: int
    writes: int
    streams: int
    """How many of each may run at once. The pools have a connection for every one."""

    def begin(self, write: bool) -> str:
        """The statements that open a transaction."""

    def put(self, connection: Any, bulk: Bulk, rows: Sequence[Sequence[object]]) -> None:
        """Insert or replace one row or more."""

    def interrupt(self, connection: Any) -> None:
        """End the statement that another thread is running. The connection is not used again."""

    def is_lost(self, connection: Any, error: BaseException) -> bool:
        """Whether a new connection might work where this one has failed."""

    def trouble(self, error: BaseException) -> str | None:
        """What is wrong with the database, or None if the fault lies in a statement or a row."""


class Brake:
    """Lets the event loop stop one transaction that runs in a thread."""

    def __init__(self, engine: Engine) -> None:
        self.has_interrupted = False
        self._engine = engine
        self._pulled = False
        self._connection: Any = None
        self._lock = threading.Lock()
        self._released = threading.Event()

    def check(self) -> None:
        if self._pulled:
            raise Unavailable("The record's work was stopped, because nobody waits for it")

    @contextmanager
    def holding(self, connection: Any) -> Iterator[None]:
        """The lock keeps a late interruption away from the connection's next user."""
        self._released.clear()
        self._connection = connection
        try:
            self.check()
            yield
        finally:
            with self._lock:
                self._connection = None
            self._released.set()

    def pull(self) -> None:
        self._pulled = True
        if self._connection:
            threading.Thread(target=self._interrupt, name="brake", daemon=True).start()

    def _interrupt(self) -> None:
        """Most statements end within the first pause, which saves their connection.

        It repeats, because an interruption that comes just before its statement is lost.
        """
        while not self._released.wait(0.05):
            with self._lock:
                if self._connection:
                    self.has_interrupted = True
                    self._engine.interrupt(self._connection)
