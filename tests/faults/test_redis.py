"""A Redis that comes back empty or behind, fills up, or starts to evict."""

import asyncio
import contextlib

from live.store.keys import RECORDERS
from tests.faults.ledger import PLAYERS
from tests.faults.load import under_load
from tests.faults.probes import PATIENCE, answer_of, backlog, insist, linked, verify
from tests.support.process import stopped
from tests.support.services import Redis
from tests.support.waiting import until


async def restart(redis):
    """It comes back with what SAVE last wrote."""
    await asyncio.to_thread(redis.kill)
    await asyncio.to_thread(redis.start)


@contextlib.contextmanager
def configured(redis, **options):
    before = {}
    try:
        for name, value in options.items():
            name = name.replace("_", "-")
            before[name] = redis.call("CONFIG GET", name)[name]
            redis.call("CONFIG", "SET", name, value)
        yield
    finally:
        for name, value in before.items():
            redis.call("CONFIG", "SET", name, value)


async def test_a_wiped_redis_is_rebuilt_even_if_wiped_again_meanwhile(site, rng):
    async with under_load(site.server, rng, shards=3) as load:
        site.redis.call("FLUSHALL")
        await load.progress()
        site.redis.call("FLUSHALL")
        await until(lambda: site.redis.call("DBSIZE"), PATIENCE)
        site.redis.call("FLUSHALL")


async def test_a_redis_rolled_back_to_an_old_snapshot_is_repaired(site, rng):
    async with under_load(site.server, rng, shards=3) as load:
        site.redis.call("SAVE")
        await load.progress()
        await restart(site.redis)


async def test_a_rollback_shows_no_old_score_on_any_worker_while_the_recorder_is_away(site, board):
    path = f"/v1/boards/{board}"

    async def read():
        # Each new connection may reach the other worker.
        async with site.server.client() as api:
            return answer_of(await api.get(f"{path}/rank", params={"player": "ada"}))

    async with site.server.client() as api:
        await insist(api, "PUT", path, {"keep": "sum"})
        await insist(api, "POST", f"{path}/scores", {"player": "ada", "score": 1, "id": "a"})
        await asyncio.gather(*(read() for _ in range(12)))
        site.redis.call("SAVE")
        await insist(api, "POST", f"{path}/scores", {"player": "ada", "score": 10, "id": "b"})
        with stopped(*site.server.children()["recorder"]):
            await restart(site.redis)
            entries = await asyncio.gather(*(read() for _ in range(12)))
        assert [entry for entry in entries if entry and entry["score"] != 11] == []
        assert (await insist(api, "GET", f"{path}/rank", player="ada"))["score"] == 11


async def test_a_write_on_top_of_an_unnoticed_rollback_overwrites_nothing(site, board):
    """DEBUG RELOAD keeps Redis' identity, and the next flush takes the number of a recorded one."""
    path = f"/v1/boards/{board}"
    async with site.server.client() as api:

        def add(score):
            return insist(api, "POST", f"{path}/scores", {"player": "ada", "score": score, "id": str(score)})

        await insist(api, "PUT", path, {"keep": "sum"})
        await add(1)
        site.redis.call("SAVE")
        await add(10)
        with stopped(*site.server.children()["recorder"]):
            site.redis.call("DEBUG", "RELOAD", "NOSAVE")
            pending = asyncio.create_task(add(100))
            await until(lambda: backlog(site.redis), PATIENCE)
        assert (await pending)["score"] == 111
    await verify(site.server)


async def test_a_rollback_to_before_a_board_was_made_never_says_that_it_is_unknown(site, rng):
    site.redis.call("SAVE")
    async with under_load(site.server, rng):
        await restart(site.redis)


async def test_a_stale_replica_is_repaired_when_it_is_promoted(site, rng, tmp_path):
    with Redis(
        tmp_path, "--replicaof", "127.0.0.1", site.redis.port, "--repl-diskless-sync-delay", 0
    ) as replica:
        async with under_load(site.server, rng, shards=3) as load:
            await until(lambda: linked(replica), PATIENCE)
            await load.progress()
            replica.call("REPLICAOF", "NO", "ONE")
            await load.progress()
            site.proxy.point_at(replica.port)
            await load.progress()
            # And back again, in the same way.
            site.redis.call("REPLICAOF", "127.0.0.1", replica.port)
            await until(lambda: linked(site.redis), PATIENCE)
            site.redis.call("REPLICAOF", "NO", "ONE")
            await load.progress()
            site.proxy.point_at(site.redis.port)


async def test_a_full_redis_refuses_writes_whole_and_still_answers_reads(site, rng):
    async with under_load(site.server, rng, shards=3) as load:
        with configured(site.redis, maxmemory=1):
            await load.refusal("one", "array", "socket")
            await load.progress("read")
            announced = site.redis.call("HGETALL", RECORDERS)
            await until(lambda: site.redis.call("HGETALL", RECORDERS) != announced, PATIENCE)
            await insist(load.api, "GET", "/readyz")
            removal = await load.api.delete(f"{load.path}*/players", params={"player": "nobody"})
            assert removal.json() == {"removed": 0}


async def test_a_redis_with_too_little_memory_for_a_rebuild_shows_no_half_board(site, rng):
    async with under_load(site.server, rng, shards=3) as load:
        with configured(site.redis, maxmemory=1):
            site.redis.call("FLUSHALL")
            await load.refusal("one")
            await load.progress("read")


async def test_an_eviction_policy_is_refused_by_name_and_evicted_keys_come_back(site, rng):
    async with under_load(site.server, rng, shards=3) as load:
        with configured(site.redis, maxmemory_policy="allkeys-random"):
            await load.refusal("one", "read")
            await until(lambda: "maxmemory-policy" in site.server.log, PATIENCE)
            assert (await load.api.get("/readyz")).status_code == 503
            await evict(site.redis)
        assert len(await load.standings()) == len(PLAYERS)


async def evict(redis):
    def evicted():
        return redis.call("INFO", "stats")["evicted_keys"]

    before = evicted()
    with configured(redis, maxmemory=redis.call("INFO", "memory")["used_memory"] - 200_000):
        await until(lambda: evicted() > before, PATIENCE)


async def test_a_best_score_that_was_lost_unacknowledged_hides_no_lower_one(site, board):
    """A worker leaves out scores that it knows to be beaten. One connection keeps to one worker."""
    path = f"/v1/boards/{board}"
    async with site.server.client() as api:
        await insist(api, "PUT", path, {})
        await insist(api, "POST", f"{path}/scores", [{"player": "ada", "score": 1}])
        with stopped(*site.server.children()["recorder"]):
            lost = asyncio.create_task(api.post(f"{path}/scores", json=[{"player": "ada", "score": 100}]))
            await until(lambda: backlog(site.redis), PATIENCE)
            await restart(site.redis)
            assert not answer_of(await lost)
        await insist(api, "POST", f"{path}/scores", [{"player": "ada", "score": 50}])
        assert (await insist(api, "GET", f"{path}/rank", player="ada"))["score"] == 50
