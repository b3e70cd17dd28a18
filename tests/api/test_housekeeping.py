"""What keeps Redis and the files in order: trimming, the ways out of a full Redis, and a damaged log."""

import os
from contextlib import contextmanager

import pytest
from obstore.store import LocalStore

from tests.api.caller import Refused, eventually, ladder, refused, unique
from tests.api.stage import Stage
from tests.api.test_archives import filed
from tests.api.test_closing import later
from tests.api.traces import keys_with, tables_with, traces
from tests.faults.probes import verify
from tests.support.waiting import until


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    dir = tmp_path_factory.mktemp("housekeeping")
    with Stage(dir, {"LIVE_ARCHIVE_URL": dir / "files"}) as stage:
        stage.files = LocalStore(dir / "files", mkdir=True)
        yield stage


@contextmanager
def full(redis):
    redis.call("CONFIG", "SET", "maxmemory", 1)
    try:
        yield
    finally:
        redis.call("CONFIG", "SET", "maxmemory", 0)


async def test_a_token_is_revoked_while_redis_is_full(staged, stage):
    board = await staged.create()
    token = await staged.post("/v1/tokens", {"role": "viewer", "boards": [board.name], "name": "Screen"})
    with full(stage.redis):
        with refused(503, "unavailable"):
            await board.submit("A", 1)
        assert await staged.delete(f"/v1/tokens/{token['id']}") == {"revoked": True}
        with refused(401, "token_revoked"):
            await board.using(token["token"]).get("top")


async def test_a_board_is_deleted_while_redis_is_full(staged, stage):
    board, player = await staged.create(shards=2), unique("player")
    await board.submit(player, 1)
    await board.seen_by("submitter", name="Scorekeeper")
    with full(stage.redis):
        assert await board.delete() == {"deleted": True}
        await until(lambda: not keys_with(stage, player))


async def test_a_period_is_archived_while_redis_is_full(staged, stage):
    board, player, day = await staged.create(windows=["daily"]), unique("player"), stage.clock.today
    await board.submit(player, 1)
    with full(stage.redis):
        stage.clock.advance(days=9)
        await until(lambda: not keys_with(stage, player))
        assert await board.scores(period=day) == [(player, 1)]


async def test_an_archive_file_written_during_a_freeze_has_no_hidden_name(staged, stage):
    board, day = await staged.create(windows=["daily"]), stage.clock.today
    await board.submit("A", 2)
    await board.submit("B", 1, name="Bea")
    stage.clock.advance(days=1)
    await until(lambda: filed(stage, board, day))
    await board.post("freeze")
    await board.submit("B", 5, name="Secret")
    await board.delete("players", player="A")
    await until(lambda: len(filed(stage, board, day)) == 1)
    assert filed(stage, board, day)[0]["name"] == "Bea"


async def test_an_event_has_no_file_while_it_is_open_again(staged, stage):
    board = await staged.create(closes_at=later(stage, hours=1))
    await board.submit("A", 2)
    stage.clock.advance(hours=2)
    await until(lambda: filed(stage, board, "all"))
    await board.update(closes_at=later(stage, hours=1))
    await eventually(lambda: filed(stage, board, "all"), None)
    await board.submit("B", 1)
    stage.clock.advance(hours=2)
    await eventually(lambda: filed(stage, board, "all"), await board.entries())


async def test_verify_finds_a_family_that_redis_lacks(staged, stage):
    family = await staged.create(unique("level") + "*", most=5)
    (key,) = stage.redis.call("KEYS", "live:*:families")
    document = stage.redis.call("HGET", key, family.name)
    stage.redis.call("HDEL", key, family.name)
    try:
        with pytest.raises(AssertionError, match=family.name[:-1]):
            await verify(stage)
    finally:
        stage.redis.call("HSET", key, family.name, document)


def members(redis):
    """Every (key, member) of the hashes and sorted sets."""
    found = set()
    for kind, read in {"hash": ["HKEYS"], "zset": ["ZRANGE", 0, -1]}.items():
        for key in redis.call("SCAN", 0, "COUNT", 10**6, "TYPE", kind)[1]:
            if not key.endswith(b":head"):
                found |= {(key, member) for member in redis.call(read[0], key, *read[1:])}
    return found


async def test_counts_for_a_rate_limit_expire(staged, stage):
    board, before = await staged.create(limits={"per_minute": 5}), members(stage.redis)
    await board.fill(ladder(200))
    (rates,) = {key for key, _ in members(stage.redis) - before if key.endswith(b":rates")}
    assert 0 < stage.redis.call("TTL", rates) <= 61
    stage.clock.advance(minutes=2)
    await board.fill({f"later{n}": n for n in range(200)})
    assert 200 <= stage.redis.call("HLEN", rates) < 300


async def test_ids_that_have_run_out_leave_redis_with_no_further_write(staged, stage):
    board, before = await staged.create(), members(stage.redis)
    await board.fill(ladder(200), id="match")
    added = members(stage.redis) - before
    await board.get("history", player="p1")  # This waits until the tables hold the ids.
    stage.clock.advance(days=1)
    await until(lambda: len(added - members(stage.redis)) >= 200)
    assert len(await board.entries()) == 200


@pytest.mark.parametrize("name", ["Screen", None])
async def test_a_revocation_is_forgotten_once_its_token_must_have_expired(staged, stage, name):
    token = await staged.post("/v1/tokens", {"role": "viewer", "boards": ["*"], "name": name})
    await staged.delete(f"/v1/tokens/{token['id']}")
    assert tables_with(stage, token["id"])
    stage.clock.advance(days=400)
    await eventually(lambda: traces(stage, token["id"]), [])
    with refused(401, "token_expired"):
        await staged.using(token["token"]).get("/v1/session")


@pytest.mark.parametrize("garbage", [b"\xc1garbage", b"\x00\x92\xa5flush\x01"], ids=["bytes", "shape"])
async def test_garbage_in_the_logs_does_not_stop_later_writes(staged, stage, garbage):
    board = await staged.create(keep="sum")
    await board.submit("A", 1)
    push = """
        redis.call('HSET', KEYS[1], 'stuck_since', redis.call('TIME')[1])
        redis.call('RPUSH', KEYS[2], ARGV[1])
        redis.call('RPUSH', KEYS[3], ARGV[2])
    """
    heads = stage.redis.call("SCAN", 0, "MATCH", "live:*:head", "COUNT", 10**6)[1]
    assert heads
    epochs = {head: stage.redis.call("HGET", head, "epoch") for head in heads}
    for head in heads:
        keys = [head.replace(b"head", name) for name in (b"head", b"log", b"tickets")]
        stage.redis.call("EVAL", push, 3, *keys, garbage, os.urandom(8))

    async def written():
        try:
            return await board.submit("A", 10, id="after")
        except Refused as refusal:
            assert refusal.status == 503

    async def rebuilt():
        renewed = all(stage.redis.call("HGET", head, "epoch") != old for head, old in epochs.items())
        return renewed and await written()

    await until(written)
    await until(rebuilt)
    await verify(stage)
    assert await board.scores() == [("A", 11)]
