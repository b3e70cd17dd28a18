"""Replies and feed messages that never arrive."""

import asyncio
import contextlib

import pytest

from tests.faults.load import VIEWS, under_load
from tests.faults.probes import PATIENCE, answer_of, backlog, converge, insist, metrics, subscribe, verify
from tests.support.waiting import until
from tests.support.watcher import Watcher


@pytest.fixture
async def api(site):
    async with site.server.client() as api:
        yield api


async def test_lost_replies_lose_and_double_nothing(site, rng):
    async with under_load(site.server, rng, shards=3) as load:
        for marker in [load.ledger.rng.choice([b"", b"EVALSHA", b"east"]) for _ in range(6)]:
            dropped = site.proxy.dropped
            site.proxy.drop_reply(marker)
            await until(lambda dropped=dropped: site.proxy.dropped > dropped, PATIENCE)
            await load.progress("one")


async def test_a_flush_with_no_id_whose_reply_is_lost_counts_once(site, api, board):
    path = f"/v1/boards/{board}"
    await insist(api, "PUT", path, {"keep": "sum"})
    await insist(api, "POST", f"{path}/scores", {"player": "ada", "score": 5, "id": "first"})
    dropped = site.proxy.dropped
    site.proxy.drop_reply(b"Lost Reply")

    answer = answer_of(
        await api.post(f"{path}/scores", json={"player": "ada", "score": 10, "name": "Lost Reply"})
    )

    assert site.proxy.dropped == dropped + 1
    assert (answer["status"], answer["score"]) == ("applied", 15)
    assert (await insist(api, "GET", f"{path}/rank", player="ada"))["score"] == 15


async def test_a_flush_with_no_id_and_no_reply_is_not_sent_again_after_a_rebuild(site, api, board):
    path = f"/v1/boards/{board}"
    await insist(api, "PUT", path, {"keep": "sum"})
    await insist(api, "POST", f"{path}/scores", {"player": "ada", "score": 5, "id": "first"})
    named = set(site.redis.call("KEYS", "live:*:names"))
    site.proxy.withhold_reply(b"No Reply")

    sent = asyncio.create_task(
        api.post(f"{path}/scores", json={"player": "ada", "score": 10, "name": "No Reply"})
    )
    await until(
        lambda: set(site.redis.call("KEYS", "live:*:names")) - named and not backlog(site.redis), PATIENCE
    )
    site.redis.call("FLUSHALL")
    await verify(site.server)
    site.proxy.cut()

    answer_of(await sent)
    assert (await insist(api, "GET", f"{path}/rank", player="ada"))["score"] == 15


async def test_connections_that_all_fall_silent_are_replaced(site, rng):
    async with under_load(site.server, rng):
        site.proxy.swallow()


@contextlib.asynccontextmanager
async def quiet_views(site, api, board):
    """Gives a function that makes one write, and waits for every view to catch up with no other."""

    async def write(score):
        submission = {"player": "p00", "score": score, "groups": ["east"], "id": str(score)}
        await insist(api, "POST", f"/v1/boards/{board}/scores", submission)
        for view, request in zip(views, VIEWS):
            await converge(api, lambda view=view: view, {"board": board, **request})

    await insist(api, "PUT", f"/v1/boards/{board}", {"windows": ["all", "season"], "shards": 2})
    scores = [{"player": f"p{number:02}", "score": 10 * number, "groups": ["east"]} for number in range(12)]
    await insist(api, "POST", f"/v1/boards/{board}/scores", scores)
    async with Watcher(site.server.ws_url, site.server.key) as watcher:
        views = [await subscribe(watcher, board=board, **request) for request in VIEWS]
        await write(15)
        yield write


async def test_one_write_in_a_gap_of_the_feed_reaches_every_view(site, api, board):
    async with quiet_views(site, api, board) as write:
        resyncs = (await metrics(api))["live_resyncs_total"]
        # Holds the gap open until the write is in it.
        site.proxy.swallow(only_feed=True)
        await insist(api, "POST", f"/v1/boards/{board}/scores", {"player": "p00", "score": 75})
        assert site.redis.call("CLIENT", "KILL", "TYPE", "pubsub")
        await write(1)
        assert (await metrics(api))["live_resyncs_total"] > resyncs


async def test_a_swallowed_feed_is_noticed_and_replaced(site, api, board):
    def listeners():
        return {client["id"] for client in site.redis.call("CLIENT LIST", "TYPE", "pubsub")}

    async with quiet_views(site, api, board) as write:
        deaf, swallowed = listeners(), site.proxy.swallowed
        site.proxy.swallow(only_feed=True)
        await write(75)
        assert site.proxy.swallowed > swallowed
        await until(lambda: listeners() - deaf, PATIENCE)
        await write(200)


async def test_a_feed_cut_under_load_leaves_every_view_right(site, rng):
    async with under_load(site.server, rng, shards=3) as load:
        for _ in range(3):
            await until(lambda: site.redis.call("CLIENT", "KILL", "TYPE", "pubsub"), PATIENCE)
            await load.progress("one")
