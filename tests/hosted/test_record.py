"""What `Record` promises on both kinds of database, when work is slow, abandoned or wrong."""

import asyncio
import sqlite3
import threading
from contextlib import aclosing, closing

import psycopg
import pytest

from live.errors import Unavailable
from live.record.sql import database
from live.record.sql.database import Bulk, Record
from tests.support.process import stopped
from tests.support.waiting import until

NUMBERS = Bulk("numbers", "number", "name, data")
ENDLESS = """WITH RECURSIVE counting (n) AS (SELECT CAST(? AS BIGINT) UNION ALL SELECT n + 1 FROM counting)
    SELECT n FROM counting WHERE n < 0"""

on_postgres = pytest.mark.parametrize("record", ["postgres"], indirect=True)


@pytest.fixture(scope="module")
def postgres_url(postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE SCHEMA live")
    return url


@pytest.fixture
def monitor(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield connection


@pytest.fixture(params=["sqlite", "postgres"])
def record(request, tmp_path, postgres_url):
    url = postgres_url if request.param == "postgres" else f"sqlite:///{tmp_path}/record.db"
    with closing(Record(url)) as record:
        with record.transaction(write=True) as db:
            db.run("DROP TABLE IF EXISTS numbers")
            db.run("CREATE TABLE numbers (number BIGINT PRIMARY KEY, name TEXT NOT NULL, data BYTEA)")
        yield record


def count(db, *_):
    return db.value("SELECT count(*) FROM numbers")


async def read_all(record, sql, *parameters):
    async with aclosing(record.stream(sql, *parameters)) as batches:
        return [row async for batch in batches for row in batch]


async def abandon(*tasks):
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)


def in_use(record):
    return sum(pool.pool.checkedout() for pool in {record.engine.reading, record.engine.writing})


@pytest.mark.parametrize("size", [0, 1, 100, 250, 1001])
async def test_put_inserts_and_replaces_any_number_of_rows(record, size):
    def put(db):
        db.put(NUMBERS, [(n, "old", None) for n in range(0, size, 2)])
        db.put(NUMBERS, rows)
        db.put(Bulk("numbers", "number", "name"), [row[:2] for row in rows])
        return db.rows("SELECT * FROM numbers ORDER BY number")

    rows = [(n, f"50% ?\t$1 '{n}'", bytes([n % 256]) if n % 3 else None) for n in range(size)]
    assert await record.write(put) == rows


@pytest.mark.parametrize("kind", ["read", "write", "stream"])
async def test_work_whose_caller_left_is_interrupted(record, monitor, kind):
    def endless(db):
        if kind == "write":
            db.put(NUMBERS, [(1, "undone", None)])
        db.rows(ENDLESS, 1)

    def queries():
        sql = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND datname = current_database()"
        return monitor.execute(sql).fetchone()[0] - 1

    work = read_all(record, ENDLESS, 1) if kind == "stream" else getattr(record, kind)(endless)
    task = asyncio.create_task(work)
    await until(lambda: queries() if record.postgres else in_use(record))
    await abandon(task)
    await until(lambda: not in_use(record) and not queries())
    assert await record.write(count) == 0


async def test_a_read_that_times_out_frees_its_thread(record, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="not answering"):
        patch.setattr(database, "_PATIENCE", 0.1)
        await record.read(lambda db: db.rows(ENDLESS, 1))
    await until(lambda: not in_use(record))
    assert await record.read(count) == 0


@on_postgres
async def test_a_thread_is_freed_even_from_a_server_that_hangs(record):
    with stopped(await record.read(lambda db: db.value("SELECT pg_backend_pid()"))):
        task = asyncio.create_task(record.read(count))
        await until(lambda: in_use(record))
        await abandon(task)
        await until(lambda: not in_use(record))


async def test_slow_work_on_one_board_leaves_room_for_the_others(record):
    async def slow_stream():
        async with aclosing(record.stream("VALUES (?), (2), (3)", 7, size=1)) as batches:
            await anext(batches)
            await asyncio.Future()

    over = threading.Event()
    slow = [asyncio.create_task(record.read(lambda db, board: over.wait(), 7)) for _ in range(20)]
    slow += [asyncio.create_task(slow_stream()) for _ in range(20)]
    try:
        await until(lambda: in_use(record) == 4)
        assert await record.read(count, 8) == await record.write(count) == 0
        assert await read_all(record, "SELECT CAST(? AS BIGINT)", 8) == [(8,)]
    finally:
        await abandon(*slow)
        over.set()
    assert await record.read(count, 7) == 0
    await until(lambda: not in_use(record))


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO numbers VALUES (1, NULL, NULL)",
        "INSERT INTO numbers VALUES (1, '', NULL), (1, '', NULL)",
        "SELECT abs(CAST('-9223372036854775808' AS BIGINT))",
        "SELECT no_such_column FROM numbers",
    ],
)
async def test_a_fault_in_a_row_or_a_statement_is_not_an_outage(record, sql):
    with pytest.raises((sqlite3.Error, psycopg.Error)):
        await record.write(lambda db: db.run(sql))
    assert await record.write(count) == 0


@on_postgres
async def test_a_value_too_large_for_an_index_is_not_an_outage(record):
    noise = "SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n"
    await record.write(lambda db: db.run("CREATE INDEX ON numbers (name)"))
    with pytest.raises(psycopg.errors.ProgramLimitExceeded):
        await record.write(lambda db: db.run(f"INSERT INTO numbers VALUES (1, ({noise}))"))


async def test_a_full_disk_is_named_and_reads_go_on(record):
    def fill(db):
        if record.postgres:
            db.run("DO $$ BEGIN RAISE disk_full; END $$")
        db.value("PRAGMA max_page_count = 10")
        db.put(NUMBERS, [(1, "large", bytes(100_000))])

    with pytest.raises(Unavailable, match="disk is full"):
        await record.write(fill)
    assert await record.read(count) == 0


@on_postgres
async def test_connections_closed_while_idle_are_replaced_unnoticed(record, monitor):
    await asyncio.gather(*(record.read(lambda db, _: db.rows("SELECT pg_sleep(0.05)"), n) for n in (1, 2, 3)))
    ours = "FROM pg_stat_activity WHERE application_name = 'live' AND datname = current_database()"
    assert monitor.execute(f"SELECT pg_terminate_backend(pid, 5000) {ours}").rowcount
    assert await record.write(count) == 0


@on_postgres
async def test_a_connection_that_has_become_read_only_is_given_up(record):
    await record.read(lambda db: db.run("SET default_transaction_read_only = on"))
    with pytest.raises(Unavailable, match="read-only"):
        await record.write(lambda db: db.run("DELETE FROM numbers"))
    assert await record.write(lambda db: db.run("DELETE FROM numbers")) == 0


async def test_the_pool_holds_no_more_connections_than_its_size(postgres_url):
    def backend(db, *_):
        return db.value("SELECT pg_backend_pid(), pg_sleep(0.02)")

    with closing(Record(f"{postgres_url}?pool_size=6")) as record:
        jobs = [run(backend, n) for n in range(1, 9) for run in (record.read, record.write)]
        jobs += [read_all(record, "SELECT pg_sleep(0.02)") for _ in range(8)]
        work, most = asyncio.gather(*jobs), 0
        while not work.done():
            most = max(most, in_use(record))
            await asyncio.sleep(0.005)
        assert len(work.result()) == 24 and 2 <= most <= 6


def test_a_write_that_hangs_cannot_keep_its_locks_for_ever(postgres):
    with closing(Record(postgres.new_database())) as record, record.transaction(write=True) as db:
        assert db.value("SHOW idle_in_transaction_session_timeout") == "20s"
