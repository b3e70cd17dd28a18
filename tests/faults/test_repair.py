"""A Redis that has gone back in time gets only what it lacks, and a wiped one opens board by board."""

import asyncio
import os
import signal

import pytest

from tests.faults.probes import PATIENCE, answer_of, backlog, insist, metrics, verify
from tests.support.process import stopped
from tests.support.waiting import until

KINDS = {
    "plain": {},
    "banded": {"exact_top": 100, "shards": 2},
    "league": {
        "windows": ["season"],
        "league": {"size": 4, "tiers": ["low", "high"], "promote": 1, "relegate": 1},
    },
    "limited": {"limits": {"max": 100}, "max_attempts": 9, "shards": 3},
}
READS = "", "/top", "/top?audience=public", "/groups", "/players", "/held", "/status"


@pytest.fixture
async def api(site):
    """Redis equals the record before and after."""
    async with site.server.client() as api:
        await verify(site.server)
        yield api
        await verify(site.server)


async def rebuilds(api):
    return (await metrics(api))["live_rebuilt_partitions_total"]


async def answers(api, path):
    return {route: await insist(api, "GET", path + route) for route in READS}


def scores(first, last, amount, tag):
    return [
        {"player": f"p{n}", "score": amount + n, "name": f"{tag} {n}", "groups": [f"g{n % 2}"], "id": tag}
        for n in range(first, last)
    ]


@pytest.mark.parametrize("kind", KINDS)
async def test_all_that_was_done_since_the_snapshot_comes_back(site, api, board, kind):
    path, before = f"/v1/boards/{board}", await rebuilds(api)
    await insist(api, "PUT", path, {"keep": "sum", **KINDS[kind]})
    await insist(api, "POST", f"{path}/scores", scores(0, 10, 1, "early"))
    site.redis.call("SAVE")
    await insist(api, "POST", f"{path}/scores", scores(5, 15, 90, "late"))
    await insist(api, "POST", f"{path}/bans", {"player": "p1"})
    await insist(api, "DELETE", "/v1/players", player="p2")
    if kind == "league":
        await insist(api, "POST", f"{path}/seasons", {"end": "S1"})
    await insist(api, "POST", f"{path}/freeze")
    await insist(api, "POST", f"{path}/scores", scores(3, 8, 20, "hidden"))
    await insist(api, "POST", f"{path}/reveal", {})
    expected = await answers(api, path)

    site.redis.roll_back()

    assert await answers(api, path) == expected
    again = await insist(api, "POST", f"{path}/scores", scores(5, 9, 90, "late"), results="true")
    assert {result["status"] for result in again["results"]} == {"duplicate"}
    assert await rebuilds(api) == before


async def test_boards_that_were_made_deleted_or_resharded_since_are_as_the_record_has_them(site, api, board):
    made, deleted, resharded = (f"/v1/boards/{board}-{each}" for each in "abc")
    before = await rebuilds(api)
    for path in deleted, resharded:
        await insist(api, "PUT", path, {"shards": 2})
        await insist(api, "POST", f"{path}/scores", scores(0, 10, 1, board))
    site.redis.call("SAVE")
    await insist(api, "PUT", made, {"shards": 3})
    await insist(api, "PUT", resharded, {"shards": 5})
    await insist(api, "DELETE", deleted)
    for path in made, resharded:
        await insist(api, "POST", f"{path}/scores", scores(5, 15, 50, "late"))
    expected = [await answers(api, path) for path in (made, resharded)]

    site.redis.roll_back()

    assert [await answers(api, path) for path in (made, resharded)] == expected
    assert (await api.get(f"{deleted}/top")).status_code == 404

    def shards_with_names():
        keys = site.redis.call("KEYS", "*:names")
        return len(
            [key for key in keys if any(board.encode() in name for name in site.redis.call("HVALS", key))]
        )

    await until(lambda: shards_with_names() <= 5, PATIENCE)  # Those of the resharded board's new keys.
    assert await rebuilds(api) == before


@pytest.mark.parametrize("kind", KINDS)
async def test_what_redis_did_and_the_record_never_took_is_taken_back(site, api, board, kind):
    path, dump, before = f"/v1/boards/{board}", site.redis.dir / "dump.rdb", await rebuilds(api)
    await insist(api, "PUT", path, {"keep": "sum", **KINDS[kind]})
    await insist(api, "POST", f"{path}/scores", scores(0, 6, 1, "early"))
    site.redis.call("SAVE")
    without = dump.read_bytes()
    with stopped(*site.server.children()["recorder"]):
        unrecorded = asyncio.gather(
            api.post(f"{path}/scores", json=scores(3, 12, 95, "lost")), api.put(f"{path}-unborn", json={})
        )
        await until(lambda: backlog(site.redis) >= 2, PATIENCE)
        site.redis.call("SAVE")
        ahead = dump.read_bytes()
        dump.write_bytes(without)
        site.redis.roll_back()
        assert [*map(answer_of, await unrecorded)] == [None, None]
    await insist(api, "POST", f"{path}/scores", scores(0, 2, 7, "late"))
    expected = await answers(api, path)

    dump.write_bytes(ahead)
    site.redis.roll_back()

    assert await answers(api, path) == expected
    assert (await api.get(f"{path}-unborn")).status_code == 404
    again = await insist(api, "POST", f"{path}/scores", scores(3, 5, 95, "lost"), results="true")
    assert [result["status"] for result in again["results"]] == ["applied", "applied"]
    assert await rebuilds(api) == before


@pytest.mark.parametrize("failure", ["rolled back", "wiped"])
async def test_a_recorder_that_is_killed_half_way_leaves_work_that_the_next_finishes(
    site, api, board, failure
):
    path, marker = f"/v1/boards/{board}", f"half-way-{board}"
    await insist(api, "PUT", path, {"keep": "sum", "exact_top": 100})
    await insist(api, "POST", f"{path}/scores", scores(0, 3000, 1, "early"))
    site.redis.call("SAVE")
    await insist(
        api, "POST", f"{path}/scores", [*scores(1000, 4000, 5, "late"), {"player": marker, "score": 0}]
    )
    expected, [recorder] = await insist(api, "GET", f"{path}/top"), site.server.children()["recorder"]

    swallowed = site.proxy.swallowed
    site.proxy.withhold_reply(marker.encode())
    site.redis.call("FLUSHALL") if failure == "wiped" else site.redis.roll_back()
    await until(lambda: site.proxy.swallowed > swallowed, PATIENCE)
    os.kill(recorder, signal.SIGKILL)

    assert await insist(api, "GET", f"{path}/top") == expected


async def test_after_a_wipe_a_small_board_does_not_wait_for_a_large_one(site, api, board):
    large, small = f"/v1/boards/{board}", f"/v1/boards/{board}-small"
    for path in large, small:
        await insist(api, "PUT", path, {})
        await insist(api, "POST", f"{path}/scores", {"player": "ada", "score": 1})
    for start in range(0, 100_000, 10_000):
        await insist(
            api, "POST", f"{large}/scores", [{"player": n, "score": n} for n in range(start, start + 10_000)]
        )
    await verify(site.server)
    [recorder] = site.server.children()["recorder"]

    def waiting():
        return sum(site.redis.call("HLEN", key) for key in site.redis.call("KEYS", "*:unfilled"))

    async def is_caught_with_one_board_waiting():
        site.redis.call("FLUSHALL")
        await until(waiting, PATIENCE)
        await until(lambda: waiting() <= 1, PATIENCE)
        os.kill(recorder, signal.SIGSTOP)
        return waiting() == 1 or os.kill(recorder, signal.SIGCONT)

    await until(is_caught_with_one_board_waiting, PATIENCE)
    with stopped(recorder):
        assert answer_of(await api.get(f"{small}/top"))["total"] == 1
        assert answer_of(await api.get(f"{large}/top")) is None
        assert answer_of(await api.put(large, json={"public": True})) is None
    assert (await insist(api, "GET", f"{large}/top"))["total"] == 100_001
    await insist(api, "DELETE", large)
