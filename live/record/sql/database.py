"""Transactions on SQLite or PostgreSQL. SQL is written once, with `?` for parameters.

An error of the database, such as a lost connection or a full disk, is raised as `Unavailable`.
An error in a statement or a row stays the driver's own, since trying again would not help.
"""

import asyncio
import sqlite3
from collections.abc import AsyncGenerator, Callable, Generator, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy.exc

from live.errors import Unavailable
from live.limiters import Capacity, Hold
from live.ranking.board import Board
from live.record.sql.engine import Brake, Bulk, Engine
from live.record.sql.sqlite import Sqlite

__all__ = ["Bulk", "Record", "Transaction", "has_wal_reset_bug"]

P = ParamSpec("P")
T = TypeVar("T")

_PATIENCE = 10
_BUSY = "Too much work is waiting for the record"


def has_wal_reset_bug(version: tuple[int, int, int]) -> bool:
    """Whether this SQLite can lose committed rows when a checkpoint overlaps another connection's commit."""
    return not (version >= (3, 51, 3) or (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45))


class Transaction:
    def __init__(self, connection: Any, engine: Engine, brake: Brake) -> None:
        self._connection = connection
        self._engine = engine
        self._brake = brake
        self._postgres = not isinstance(engine, Sqlite)

    def _sql(self, sql: str) -> str:
        self._brake.check()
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

    def batches(self, sql: str, parameters: Sequence[object], size: int) -> Generator[list[Any], None, None]:
        with closing(self._connection.cursor(*["batches"] * self._postgres)) as cursor:
            cursor.execute(self._sql(sql), parameters)
            yield from iter(lambda: cursor.fetchmany(size), [])

    def put(self, bulk: Bulk, rows: Sequence[Sequence[object]]) -> None:
        """No two rows may share a key. Rows in the order of their keys go fastest."""
        self._brake.check()
        if rows:
            self._engine.put(self._connection, bulk, rows)


class Record:
    """Reads, writes and streams each have threads of their own. Work is stopped when its caller leaves.

    A read whose first argument is a board or its id gets at most half of the threads for reads, with all
    the other reads of that board. So does a stream, by its first parameter.
    """

    def __init__(self, url: str, cache_mib: int = 64) -> None:
        """`cache_mib` is how much of an SQLite file its writer keeps in memory."""
        self.postgres = not url.startswith("sqlite:")
        self.engine: Engine
        if self.postgres:
            from live.record.sql.postgres import Postgres  # Its driver is slow to import.

            self.engine = Postgres(url)
        else:
            self.engine = Sqlite(url, cache_mib)
        # Each thread has a heap of its own, and one that has written keeps room for the writer's cache.
        self._readers = ThreadPoolExecutor(self.engine.reads, "record-read")
        self._writers = ThreadPoolExecutor(self.engine.writes, "record-write")
        self._reads = Capacity(_BUSY, (self.engine.reads + 1) // 2, self.engine.reads)
        self._writes = Capacity(_BUSY, max(1, self.engine.writes - 1), self.engine.writes)
        self._streams = Capacity(_BUSY, (self.engine.streams + 1) // 2, self.engine.streams)

    def close(self) -> None:
        for threads in self._readers, self._writers:
            threads.shutdown(cancel_futures=True)
        self.engine.reading.dispose()
        self.engine.writing.dispose()

    @contextmanager
    def naming_trouble(self) -> Iterator[None]:
        """Turns the errors of the database into `Unavailable`."""
        try:
            yield
        except sqlalchemy.exc.TimeoutError:
            raise Unavailable("The record has no connection to spare") from None
        except Exception as error:
            if trouble := self.engine.trouble(getattr(error, "orig", error)):
                raise Unavailable(trouble) from error
            raise

    @contextmanager
    def transaction(self, write: bool, brake: Brake | None = None) -> Iterator[Transaction]:
        """A connection that was closed while it lay in the pool fails at BEGIN, and the next one is tried."""
        brake = brake or Brake(self.engine)
        pool = self.engine.writing if write else self.engine.reading
        for spares in reversed(range(self.engine.reads + self.engine.writes + self.engine.streams + 1)):
            with self.naming_trouble(), closing(pool.raw_connection()) as pooled:
                connection: Any = pooled.driver_connection
                begun = lost = False
                try:
                    with brake.holding(connection):
                        connection.execute(self.engine.begin(write))
                        begun = True
                        yield Transaction(connection, self.engine, brake)
                        connection.commit()
                    return
                except Exception as error:
                    lost = self.engine.is_lost(connection, error)
                    if begun or not (lost and spares) or brake.has_interrupted:
                        raise
                finally:
                    if lost or brake.has_interrupted:
                        pooled.invalidate()

    async def read(self, job: Callable[Concatenate[Transaction, P], T], *args: P.args, **kw: P.kwargs) -> T:
        try:
            async with asyncio.timeout(_PATIENCE):
                turn = await self._reads.wait(_board_in(args) or job, 1, None)
                return await self._in_thread(False, lambda db: job(db, *args, **kw), turn)
        except TimeoutError:
            raise Unavailable("The record is not answering") from None

    async def write(self, job: Callable[Concatenate[Transaction, P], T], *args: P.args, **kw: P.kwargs) -> T:
        """If the caller is cancelled, the write is either committed or rolled back, whole."""
        turn = await self._writes.wait("", 1, None)
        return await self._in_thread(True, lambda db: job(db, *args, **kw), turn)

    async def write_first(
        self, job: Callable[Concatenate[Transaction, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        """A write that waits for at most two of the others, however many of them are waiting."""
        turn = await self._writes.wait("first", 1, None)
        return await self._in_thread(True, lambda db: job(db, *args, **kw), turn)

    async def _in_thread(self, write: bool, job: Callable[[Transaction], T], turn: Hold) -> T:
        brake = Brake(self.engine)

        def run() -> T:
            with self.transaction(write, brake) as transaction:
                return job(transaction)

        running = asyncio.get_running_loop().run_in_executor(self._writers if write else self._readers, run)
        running.add_done_callback(partial(_finish, turn))
        try:
            await asyncio.wait([running])  # A plain await would cancel it, and so end its turn too soon.
        except asyncio.CancelledError:
            brake.pull()
            raise
        return running.result()

    def stream(self, sql: str, *parameters: object, size: int = 2000) -> AsyncGenerator[list[Any], None]:
        """The rows of one query."""
        return self.produce(lambda db: db.batches(sql, parameters, size), _board_in(parameters))

    async def produce(
        self, job: Callable[[Transaction], Iterator[T]], board: Hashable = None
    ) -> AsyncGenerator[T, None]:
        """What a job yields, in one transaction. The next is made while this one is used."""
        brake = Brake(self.engine)

        def fetch() -> Generator[T, None, None]:
            with self.transaction(False, brake) as transaction:
                yield from job(transaction)

        turn = await self._streams.wait(board or object(), 1, None)
        batches, thread, loop = fetch(), ThreadPoolExecutor(1, "stream"), asyncio.get_running_loop()
        coming = loop.run_in_executor(thread, next, batches, None)
        try:
            while batch := await coming:
                coming = loop.run_in_executor(thread, next, batches, None)
                yield batch
        finally:
            coming.cancel()
            brake.pull()
            loop.run_in_executor(thread, batches.close).add_done_callback(partial(_finish, turn))
            thread.shutdown(wait=False)

    def checkpoint(self) -> None:
        """Copy SQLite's log into its file. Where it matters, the write lock keeps all commits out."""
        with (
            self.transaction(write=True) if has_wal_reset_bug(sqlite3.sqlite_version_info) else nullcontext()
        ):
            self._copy_log()

    def _copy_log(self) -> None:
        with self.naming_trouble(), closing(self.engine.reading.raw_connection()) as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def backup(self, path: Path) -> None:
        """Copy an SQLite record, which may be in use."""
        with closing(self.engine.reading.raw_connection()) as source, closing(sqlite3.connect(path)) as copy:
            try:
                source.backup(copy)
            except sqlite3.Error as error:
                raise Unavailable(f"The record cannot be copied to {path}: {error}") from None


def _board_in(arguments: Sequence[object]) -> Hashable | None:
    """A frozen board's public copy is stored under the negative of its id."""
    match arguments:
        case [Board(id=board), *_] | [int(board), *_]:
            return abs(board)
    return None


def _finish(turn: Hold, work: asyncio.Future[Any]) -> None:
    turn.release()
    if not work.cancelled():
        work.exception()  # Its caller may have left.
