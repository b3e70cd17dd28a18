"""Transactions on SQLite or PostgreSQL. SQL is written once, with `?` for parameters."""

import asyncio
import sqlite3
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar
from zlib import crc32

import sqlalchemy
from sqlalchemy.exc import SQLAlchemyError

from live.errors import Unavailable

P = ParamSpec("P")
T = TypeVar("T")

_PATIENCE = 10
# A change to a large board rewrites two pages by itself, so small pages save the most.
# No connection checkpoints by itself, since it would do so without the lock that `Record.checkpoint` takes.
_SQLITE_SETUP = """
    PRAGMA page_size = 2048; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON; PRAGMA secure_delete = FAST;
    PRAGMA cache_size = -262144; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 400000000
"""
_POSTGRES_OPTIONS = {
    "application_name": "live",
    "client_encoding": "utf8",
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
}
_POSTGRES_SETUP = """
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""


def has_wal_reset_bug(version: tuple[int, int, int]) -> bool:
    """Whether this SQLite can lose committed rows when a checkpoint overlaps another connection's commit."""
    return not (version >= (3, 51, 3) or (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45))


class Bulk(NamedTuple):
    """A table that takes many rows at once. A row whose key is there already replaces the other columns."""

    table: str
    key: str
    others: str

    def insert(self, source: str) -> str:
        updates = ", ".join(f"{column} = excluded.{column}" for column in self.others.split(", "))
        action = f"UPDATE SET {updates}" if self.others else "NOTHING"
        return f"INSERT INTO {self.table} ({self.columns}) {source} ON CONFLICT ({self.key}) DO {action}"

    @property
    def columns(self) -> str:
        return f"{self.key}, {self.others}" if self.others else self.key


class Transaction:
    def __init__(self, connection: Any, postgres: bool) -> None:
        self._connection = connection
        self._postgres = postgres

    def _sql(self, sql: str) -> str:
        return sql.replace("?", "%s") if self._postgres else sql

    def run(self, sql: str, *parameters: object) -> int:
        """Returns how many rows it changed."""
        return int(self._connection.execute(self._sql(sql), parameters).rowcount)

    def run_each(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self._connection.cursor().executemany(self._sql(sql), rows)

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return list(self._connection.execute(self._sql(sql), parameters))

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(sql, *parameters)), None)

    def batches(self, sql: str, parameters: Sequence[object], size: int) -> Iterator[list[Any]]:
        with closing(self._connection.cursor(*["batches"] * self._postgres)) as cursor:
            cursor.execute(self._sql(sql), parameters)
            yield from iter(lambda: cursor.fetchmany(size), [])

    def put(self, bulk: Bulk, rows: Sequence[Sequence[object]]) -> None:
        """No two rows may share a key."""
        if not (self._postgres and len(rows) >= 64):
            marks = ", ".join("?" * len(bulk.columns.split()))
            return self.run_each(bulk.insert(f"VALUES ({marks})"), rows)
        stage = f"stage_{bulk.table}_{crc32(bulk.columns.encode()):x}"
        self.run(
            f"CREATE TEMPORARY TABLE IF NOT EXISTS {stage} AS SELECT {bulk.columns} FROM {bulk.table} LIMIT 0"
        )
        with self._connection.cursor().copy(f"COPY {stage} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        self.run(bulk.insert(f"SELECT * FROM {stage}"))
        self.run(f"TRUNCATE {stage}")


class Record:
    def __init__(self, url: str) -> None:
        self.postgres = not url.startswith("sqlite:")
        if self.postgres:
            self.engine = sqlalchemy.create_engine(
                "postgresql+psycopg:" + url.partition(":")[2],
                pool_pre_ping=True,
                connect_args=_POSTGRES_OPTIONS,
            )
            self._writing = self.engine
        else:
            file = sqlalchemy.URL.create("sqlite", database=url.removeprefix("sqlite:///"))
            engine = partial(sqlalchemy.create_engine, file, pool_use_lifo=True, connect_args={"timeout": 60})
            # All writes share one connection, since SQLite drops a connection's cache when another writes.
            self.engine, self._writing = engine(), engine(pool_size=1, max_overflow=0, pool_timeout=600)
        for own in {self.engine, self._writing}:
            sqlalchemy.event.listen(own, "connect", self._set_up)
        self._threads = ThreadPoolExecutor(4, "record")
        self._streams = asyncio.Semaphore(4)  # More would leave no connections in the pool for short reads.

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self.engine.dispose()
        self._writing.dispose()

    def _set_up(self, connection: Any, _: object) -> None:
        if self.postgres:
            connection.execute(_POSTGRES_SETUP)
            connection.commit()
        else:
            connection.executescript(_SQLITE_SETUP)

    @contextmanager
    def transaction(self, write: bool) -> Iterator[Transaction]:
        try:
            with closing((self._writing if write else self.engine).raw_connection()) as pooled:
                transaction = Transaction(pooled.driver_connection, self.postgres)
                if not self.postgres:
                    transaction.run("BEGIN IMMEDIATE" if write else "BEGIN")
                yield transaction
                pooled.commit()
        except (SQLAlchemyError, self.engine.dialect.loaded_dbapi.OperationalError) as error:
            raise Unavailable(f"The record cannot be reached: {str(error).splitlines()[0]}") from error

    def _in_thread(self, write: bool, job: Callable[[Transaction], T]) -> asyncio.Future[T]:
        def run() -> T:
            with self.transaction(write) as transaction:
                return job(transaction)

        return asyncio.get_running_loop().run_in_executor(self._threads, run)

    async def read(self, job: Callable[Concatenate[Transaction, P], T], *args: P.args, **kw: P.kwargs) -> T:
        try:
            async with asyncio.timeout(_PATIENCE):
                return await self._in_thread(False, lambda transaction: job(transaction, *args, **kw))
        except TimeoutError:
            raise Unavailable("The record is not answering") from None

    async def write(self, job: Callable[Concatenate[Transaction, P], T], *args: P.args, **kw: P.kwargs) -> T:
        return await self._in_thread(True, lambda transaction: job(transaction, *args, **kw))

    async def stream(
        self, sql: str, *parameters: object, size: int = 2000
    ) -> AsyncGenerator[list[Any], None]:
        """The rows of one query, from one snapshot. The next batch is fetched while this one is used."""

        def fetch() -> Generator[list[Any], None, None]:
            with self.transaction(write=False) as transaction:
                yield from transaction.batches(sql, parameters, size)

        async with self._streams:
            batches, thread, loop = fetch(), ThreadPoolExecutor(1, "stream"), asyncio.get_running_loop()
            coming = loop.run_in_executor(thread, next, batches, None)
            try:
                while batch := await coming:
                    coming = loop.run_in_executor(thread, next, batches, None)
                    yield batch
            finally:
                coming.cancel()
                thread.submit(batches.close)
                thread.shutdown(wait=False)

    def checkpoint(self) -> None:
        """Copy SQLite's log into its file. Where it matters, the write lock keeps all commits out."""
        with (
            self.transaction(write=True) if has_wal_reset_bug(sqlite3.sqlite_version_info) else nullcontext()
        ):
            self._copy_log()

    def _copy_log(self) -> None:
        with closing(self.engine.raw_connection()) as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def backup(self, path: Path) -> None:
        """Copy an SQLite record, which may be in use."""
        with closing(self.engine.raw_connection()) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)
