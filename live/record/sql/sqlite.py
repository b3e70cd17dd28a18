"""The record in an SQLite file."""

import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, compress, count
from typing import Any

import sqlalchemy

from live.record.sql.engine import DISK_FULL, Bulk

# No connection checkpoints by itself, since it would do so without the lock that `Record.checkpoint` takes.
_SETUP = """
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON; PRAGMA secure_delete = FAST;
    PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 400000000;
"""
# SQLite drops a connection's cache whenever another one writes, so a large cache helps only the writer.
_READER_SETUP = "PRAGMA cache_size = -4096"
# A statement of many rows saves the pages that it changes, by default in a temporary file.
_WRITER_SETUP = "PRAGMA cache_size = -{kib}; PRAGMA temp_store = MEMORY"

_ROWS_IN_A_STATEMENT = 100

# Without an adapter, sqlite3 looks for two special methods on each value: a sixth of a write's time.
sqlite3.register_adapter(bytes, bytes)

_FAULTS_OF_A_STATEMENT = {
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_MISMATCH,
    sqlite3.SQLITE_MISUSE,
    sqlite3.SQLITE_RANGE,
    sqlite3.SQLITE_TOOBIG,
}


class Sqlite:
    """An `Engine`. All writes share one connection."""

    reads, writes, streams = 4, 1, 4

    def __init__(self, url: str, cache_mib: int) -> None:
        file = sqlalchemy.URL.create("sqlite", database=url.removeprefix("sqlite:///"))
        self.reading = _pool(file, _READER_SETUP, pool_size=5, max_overflow=10, pool_use_lifo=True)
        setup = _WRITER_SETUP.format(kib=1024 * cache_mib)
        self.writing = _pool(file, setup, pool_size=1, max_overflow=0, pool_timeout=600)

    def begin(self, write: bool) -> str:
        return "BEGIN IMMEDIATE" if write else "BEGIN"

    def put(self, connection: Any, bulk: Bulk, rows: Sequence[Sequence[object]]) -> None:
        """The rows left over go one by one, so that a table has few statements to compile."""
        whole = len(rows) - len(rows) % _ROWS_IN_A_STATEMENT
        for start in range(0, whole, _ROWS_IN_A_STATEMENT):
            # Handing values over costs as much as storing them, so a column that is all one value goes once.
            columns = [*zip(*rows[start : start + _ROWS_IN_A_STATEMENT])]
            varies = tuple(column.count(column[0]) < _ROWS_IN_A_STATEMENT for column in columns)
            constants = [column[0] for column, differs in zip(columns, varies) if not differs]
            values = chain.from_iterable(zip(*compress(columns, varies)))
            connection.execute(_insert_of_many(bulk, varies), [*constants, *values])
        connection.executemany(bulk.insert(f"VALUES ({', '.join('?' * len(rows[0]))})"), rows[whole:])

    def interrupt(self, connection: Any) -> None:
        connection.interrupt()

    def is_lost(self, connection: Any, error: BaseException) -> bool:
        return False

    def trouble(self, error: BaseException) -> str | None:
        code = getattr(error, "sqlite_errorcode", None)
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE):
            return DISK_FULL
        # The low byte is the kind of error.
        if code is None or (code & 0xFF in _FAULTS_OF_A_STATEMENT and "no such table" not in str(error)):
            return None
        return f"The record cannot be used: {error}"


@lru_cache(256)
def _insert_of_many(bulk: Bulk, varies: tuple[bool, ...]) -> str:
    numbers, marks = count(1), f"({', '.join('?' * sum(varies)) or 'NULL'})"
    selected = ", ".join(f"column{next(numbers)}" if differs else "?" for differs in varies)
    return bulk.insert(
        f"SELECT {selected} FROM (VALUES {', '.join([marks] * _ROWS_IN_A_STATEMENT)}) WHERE true"
    )


def _pool(file: sqlalchemy.URL, setup: str, **options: Any) -> sqlalchemy.Engine:
    pool = sqlalchemy.create_engine(file, connect_args={"timeout": 60}, **options)
    sqlalchemy.event.listen(pool, "connect", lambda connection, _: connection.executescript(_SETUP + setup))
    return pool
