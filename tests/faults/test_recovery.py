"""Single writes and actions that meet one fault at one chosen moment."""

import asyncio
import os
import signal
import sqlite3
from contextlib import closing

import httpx
import pytest

from tests.faults.probes import PATIENCE, answer_of, insist, verify
from tests.ops.helpers import live
from tests.support.process import stopped
from tests.support.waiting import until


@pytest.fixture
async def api(site):
    async with site.server.client() as client:
        yield client


async def kill_worker_after(site, marker, request, key):
    """The command with `marker` makes `key` in Redis, and its worker dies before it hears of that."""
    children = site.server.children()
    site.proxy.withhold_reply(marker)
    sent = asyncio.create_task(request)
    await until(lambda: site.redis.call("KEYS", key), PATIENCE)
    for pid in children["worker"]:
        os.kill(pid, signal.SIGKILL)
    with pytest.raises(httpx.TransportError):
        await sent
    await until(lambda: not site.redis.call("KEYS", key), PATIENCE)
    await asyncio.to_thread(site.server.wait_ready)


async def test_the_recorder_finishes_a_ban_in_500_rankings_whose_worker_was_killed(site, api, board):
    path = f"/v1/boards/{board}"
    await insist(api, "PUT", path, {})
    scores = [{"player": "cheat", "score": 5, "groups": [f"g{number}"]} for number in range(499)]
    await insist(api, "POST", f"{path}/scores", scores)

    banning = api.post(f"{path}/bans", json={"player": "cheat"})
    await kill_worker_after(site, b"\xa5Begin", banning, "live:*:jobs")  # As MessagePack spells it.

    assert (await insist(api, "GET", f"{path}/top"))["entries"] == []
    assert (await insist(api, "GET", f"{path}/groups"))["groups"] == []
    assert [line["action"] for line in (await insist(api, "GET", f"{path}/log"))["log"]] == ["ban"]
    assert (await insist(api, "POST", f"{path}/scores", scores[:1]))["rejected"][0]["code"] == "banned"
    await insist(api, "DELETE", f"{path}/bans", player="cheat")
    assert len((await insist(api, "GET", f"{path}/groups", limit=1000))["groups"]) == 499
    await verify(site.server)


async def test_the_recorder_finishes_an_erasure_whose_worker_was_killed(site, api, board):
    paths, player = [f"/v1/boards/{board}-{number}" for number in range(3)], f"player-of-{board}"
    for path in paths:
        await insist(api, "PUT", path, {})
        scores = [{"player": player, "score": 2, "name": "Ada L"}, {"player": "bo", "score": 1}]
        await insist(api, "POST", f"{path}/scores", scores)

    erasing = api.delete("/v1/players", params={"player": player})
    await kill_worker_after(site, b"DocumentChanged", erasing, "live:*:erasing")

    for path in paths:
        assert [entry["player"] for entry in (await insist(api, "GET", f"{path}/top"))["entries"]] == ["bo"]
    assert (await insist(api, "GET", "/v1/players/export", player=player))["boards"] == {}
    await verify(site.server)


async def test_a_countdown_shows_a_player_whose_step_was_cut_short_at_the_next(site, api, board):
    path = f"/v1/boards/{board}"
    await insist(api, "PUT", path, {})
    await insist(api, "POST", f"{path}/freeze")
    await insist(api, "POST", f"{path}/scores", [{"player": "ada", "score": 2}, {"player": "bo", "score": 1}])
    step, ladders = {"order": "final", "idempotency_key": board}, set(site.redis.call("KEYS", "live:*:order"))

    site.proxy.withhold_reply(b"\xa6Reveal")
    sent = asyncio.create_task(api.post(f"{path}/reveal", json={}, params=step))
    await until(lambda: set(site.redis.call("KEYS", "live:*:order")) - ladders, PATIENCE)  # The public copy.
    for pid in site.server.children()["worker"]:
        os.kill(pid, signal.SIGKILL)
    with pytest.raises(httpx.TransportError):
        await sent

    for _ in range(2):
        answer = await insist(api, "POST", f"{path}/reveal", {}, **step)
        assert [(each["player"], each["place"]) for each in answer["revealed"]] == [("bo", 2)]
    shown = (await insist(api, "GET", f"{path}/reveal"))["countdown"]
    assert (shown["covered"], [entry["player"] for entry in shown["entries"]]) == (1, ["bo"])


async def test_a_backup_holds_a_score_that_only_the_journal_had(site, api, board, tmp_path):
    path, record = f"/v1/boards/{board}", site.server.data_dir / "record.db"
    await insist(api, "PUT", path, {})
    players_in = "SELECT player FROM entries e JOIN boards b ON b.id = e.board WHERE b.name = ?"
    with closing(sqlite3.connect(record, timeout=PATIENCE)) as tables:
        tables.execute("BEGIN IMMEDIATE")  # The recorder cannot write to the tables meanwhile.
        await insist(api, "POST", f"{path}/scores", {"player": "ada", "score": 5})
        assert live("backup", tmp_path / "backup.db", "--data-dir", site.server.data_dir).returncode == 0
        assert tables.execute(players_in, [board]).fetchall() == []
    assert [file.name for file in tmp_path.iterdir()] == ["backup.db"]
    with closing(sqlite3.connect(tmp_path / "backup.db")) as backup:
        assert backup.execute(players_in, [board]).fetchall() == [("ada",)]


async def test_a_sequence_counts_once_through_a_rebuild_and_a_reshard(site, api, board):
    path = f"/v1/boards/{board}"
    await insist(api, "PUT", path, {"keep": "sum"})

    async def totals_after(*sequences, source="phone"):
        scores = [
            {"player": p, "score": 1, "source": source, "sequence": n} for n in sequences for p in "abcde"
        ]
        await insist(api, "POST", f"{path}/scores", scores)
        return [entry["score"] for entry in (await insist(api, "GET", f"{path}/top"))["entries"]]

    assert await totals_after(0, 0, 7, 3) == [2] * 5
    site.redis.call("FLUSHALL")
    assert await totals_after(7, 8) == [3] * 5
    await insist(api, "PUT", path, {"shards": 3})
    assert await totals_after(0, 8, 9) == [4] * 5
    assert await totals_after(1, source="tablet") == [5] * 5
    await verify(site.server)


async def test_a_write_after_an_eviction_is_not_recorded_as_the_players_first(site, api, board):
    path, redis = f"/v1/boards/{board}", site.redis
    await insist(api, "PUT", path, {"keep": "sum"})
    others = set(redis.call("KEYS", "live:*:all:*"))
    await insist(api, "POST", f"{path}/scores", {"player": "ada", "score": 100})
    table = set(redis.call("KEYS", "live:*:all:*")) - others

    with stopped(*site.server.children()["recorder"]):  # So that no poll notices.
        for key in table:
            redis.call("EXPIRE", key, 1000)
        try:
            redis.call("CONFIG", "SET", "maxmemory-policy", "volatile-random", "maxmemory", 1)
            await until(lambda: not redis.call("EXISTS", *table), PATIENCE)
        finally:
            redis.call("CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", 0)
        amount = {"player": "ada", "score": 1, "id": "second"}
        assert not answer_of(await api.post(f"{path}/scores", json=amount))
        assert not redis.call("EXISTS", *table)
    assert (await insist(api, "POST", f"{path}/scores", amount))["score"] == 101
    await verify(site.server)


async def test_a_worker_does_not_read_under_a_revision_that_was_rolled_back(site, board):
    path, redis = f"/v1/boards/{board}", site.redis
    async with site.server.client() as api:  # One connection, and so one worker.
        await insist(api, "PUT", path, {"title": "Kept"})
        await insist(api, "POST", f"{path}/scores", {"player": "ada", "score": 5})
        redis.call("SAVE")
        with stopped(*site.server.children()["recorder"]):
            async with site.server.client() as other:
                changing = asyncio.create_task(other.put(path, json={"title": "Lost"}))

                async def has_cached_it():
                    return (await insist(api, "GET", path))["title"] == "Lost"

                await until(has_cached_it, PATIENCE)
                redis.call("DEBUG", "RELOAD", "NOSAVE")
                assert not answer_of(await changing)
            assert (await insist(api, "GET", path))["title"] == "Kept"
    await verify(site.server)


async def test_verify_waits_for_a_write_that_no_recorder_has_taken_yet(site, api, board):
    path = f"/v1/boards/{board}"
    await insist(api, "PUT", path, {})
    await insist(api, "POST", f"{path}/scores", {"player": "ada", "score": 5})
    await verify(site.server)
    with stopped(*site.server.children()["recorder"]):
        writing = asyncio.create_task(insist(api, "POST", f"{path}/scores", {"player": "ada", "score": 6}))

        async def is_in_redis():
            return (await insist(api, "GET", f"{path}/top"))["entries"][0]["score"] == 6

        await until(is_in_redis, PATIENCE)
        verifying = asyncio.create_task(verify(site.server))
        await asyncio.wait([verifying], timeout=2.5)  # Longer than the pause between its two comparisons.
    await asyncio.gather(writing, verifying)
