"""A record in PostgreSQL that goes away or hangs, and several recorders on it."""

import asyncio
import contextlib

import psycopg
import pytest

from live.store.keys import Keyspace
from tests.faults.load import VIEWS, under_load
from tests.faults.probes import PATIENCE, answer_of, backlog, converge, subscribe
from tests.support.process import Process, stopped
from tests.support.server import LIVE, Server
from tests.support.services import Postgres, Redis
from tests.support.waiting import until
from tests.support.watcher import Watcher


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as postgres:
        yield postgres


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as redis:
        yield redis


@pytest.fixture(scope="module")
def server(tmp_path_factory, postgres, redis):
    env = {"REDIS_URL": redis.url, "DATABASE_URL": postgres.new_database(), "LIVE_API_KEY": "k" * 32}
    with Server(tmp_path_factory.mktemp("server"), env=env) as server:
        yield server


@contextlib.asynccontextmanager
async def killed(postgres):
    await asyncio.to_thread(postgres.kill)
    try:
        yield
    finally:
        await asyncio.to_thread(postgres.start)


@contextlib.asynccontextmanager
async def frozen(postgres):
    with stopped(postgres.pid), stopped(*postgres.child_commands()):
        yield


@pytest.mark.parametrize("outage", [killed, frozen])
async def test_without_the_record_writers_get_503_while_reads_and_views_go_on(
    server, postgres, redis, rng, outage
):
    async with under_load(server, rng, shards=2) as load, outage(postgres):
        await load.refusal("one", "array", "socket")
        await load.progress("read")
        request = {"board": load.board, **VIEWS[0], "limit": 7}
        async with Watcher(server.ws_url, server.key) as watcher:
            view = await subscribe(watcher, **request)
            await converge(load.api, lambda: view, request)
        assert not load.refused["read"]

        async def new_scores_add_nothing():
            before = backlog(redis)
            scores = [{"player": "p00", "score": 0, "name": str(rng.random())}]
            assert not answer_of(await load.api.post(f"{load.path}/scores", json=scores))
            return backlog(redis) == before

        await until(new_scores_add_nothing, PATIENCE)


async def test_a_redis_wiped_while_the_record_is_away_waits_for_it(server, postgres, redis, rng):
    async with under_load(server, rng, shards=2) as load, killed(postgres):
        redis.call("FLUSHALL")
        await load.refusal("one", "read")


async def test_recorders_share_the_work_and_take_over_from_a_stalled_or_dead_one(
    server, redis, rng, tmp_path
):
    def committing():
        """How many wait in mid-commit for the table that the test has locked, or for one another."""
        return database.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0]

    def sharing():
        """The worker and both recorders are listening, and no partition has two listeners."""
        partitions = Keyspace(2).partitions
        listeners = redis.call("PUBSUB", "SHARDNUMSUB", *(partition.wake for partition in partitions))[1::2]
        busy = [client for client in redis.call("CLIENT LIST") if int(client["ssub"])]
        return len(busy) >= 3 and set(listeners) == {1}

    [own] = server.children()["recorder"]
    with (
        Process(tmp_path / "recorder.log", [LIVE, "record"], env=server.env) as other,
        psycopg.connect(server.env["DATABASE_URL"]) as database,
    ):
        async with under_load(server, rng, shards=16) as load:
            await until(sharing, PATIENCE)
            await asyncio.to_thread(database.execute, "LOCK trail")
            on_both_shares = asyncio.create_task(load.submit_for_everyone())
            await until(lambda: committing() >= 2, PATIENCE)
            with stopped(own):  # It keeps its locks, as it would if its host were lost.
                database.rollback()
                await on_both_shares
                await load.progress()
            await until(sharing, PATIENCE)
            await load.progress()
            await asyncio.to_thread(other.kill)
