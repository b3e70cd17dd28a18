"""Watchers who leave, idle, stop reading or all come at once."""

import asyncio
import contextlib
import json
import resource
import socket

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.frames import Opcode
from websockets.sync.client import ClientConnection
from websockets.sync.client import connect as connect_in_a_thread

from tests.faults.probes import PATIENCE, converge, insist, metrics, subscribe
from tests.support.server import Server
from tests.support.services import Redis
from tests.support.waiting import until
from tests.support.watcher import Watcher

CROWD = 5000


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as redis:
        yield redis


@pytest.fixture(scope="module")
def server(tmp_path_factory, redis):
    """One worker, so that every socket shares it."""
    with Server(tmp_path_factory.mktemp("server"), env={"REDIS_URL": redis.url}) as server:
        yield server


class Idler(ClientConnection):
    pinged = False

    def process_event(self, event):
        self.pinged |= getattr(event, "opcode", None) is Opcode.PING
        super().process_event(event)


@pytest.fixture(scope="module", autouse=True)
def idler(server):
    """A watcher who idles while the other tests run."""
    options = {"proxy": None, "create_connection": Idler, "ping_interval": None}
    with server.client(httpx.Client) as api, connect_in_a_thread(server.ws_url, **options) as idler:
        api.put("/v1/boards/idle", json={"public": True}).raise_for_status()
        idler.send(json.dumps({"op": "subscribe", "board": "idle", "view": "top"}))
        assert json.loads(idler.recv(PATIENCE))["type"] == "snapshot"
        yield idler


@pytest.fixture
async def top(api, board):
    """The request for the top of a new public board."""
    await insist(api, "PUT", f"/v1/boards/{board}", {"public": True, "keep": "latest"})
    return {"board": board, "view": "top", "limit": 500}


async def submit(api, board, scores):
    await insist(api, "POST", f"/v1/boards/{board}/scores", scores)


def feeds(redis):
    return set(redis.call("PUBSUB", "SHARDCHANNELS", "*:news"))


async def test_a_write_arrives_after_the_only_watcher_left_and_another_joined(server, api, board, top):
    for score in range(20):
        async with Watcher(server.ws_url) as watcher:
            view = await subscribe(watcher, **top)
            await submit(api, board, {"player": "ada", "score": score})
            await until(lambda view=view, score=score: [row["score"] for row in view.rows] == [score])


async def test_a_worker_listens_only_to_boards_that_have_watchers(server, redis, api, board, top):
    before = feeds(redis)
    await insist(api, "PUT", f"/v1/boards/{board}-unwatched", {"shards": 5})
    await insist(api, "PUT", f"/v1/boards/{board}-sharded", {"shards": 3})
    await submit(api, f"{board}-unwatched", [{"player": number, "score": 1} for number in range(50)])
    assert not feeds(redis) - before

    async with Watcher(server.ws_url, server.key) as watcher:
        await subscribe(watcher, **top)
        sharded = await subscribe(watcher, board=f"{board}-sharded", view="top")
        assert len(feeds(redis) - before) == 4
        await watcher.request(op="unsubscribe", view=sharded.id)
        await until(lambda: len(feeds(redis) - before) == 1, PATIENCE)
    await until(lambda: not feeds(redis) - before, PATIENCE)


async def test_a_worker_reads_views_while_the_feed_outweighs_them_and_then_listens_again(
    server, redis, api, board, top
):
    async def flood():
        nonlocal wave
        wave += 1
        await submit(api, board, [{"player": n, "score": n * wave % 9973} for n in range(5000)])

    async def deaf():
        await asyncio.gather(flood(), flood())
        return not feeds(redis) & listening

    wave = 0
    before = feeds(redis)
    requests = [top | {"limit": 3}, {"board": board, "view": "around", "player": "77", "radius": 1}]
    async with Watcher(server.ws_url) as watcher:
        views = [await subscribe(watcher, **request) for request in requests]
        listening = feeds(redis) - before
        assert listening
        await until(deaf, PATIENCE)
        for view, request in zip(views, requests):
            await converge(api, lambda view=view: view, request)

        await until(lambda: listening <= feeds(redis), PATIENCE)
        await submit(api, board, {"player": "77", "score": 10_000})
        for view, request in zip(views, requests):
            await converge(api, lambda view=view: view, request)


@contextlib.asynccontextmanager
async def stalled_watcher(server, api, board, top):
    """A watcher who stops reading, and is then owed far more than the kernel's buffers hold."""
    async with Watcher(server.ws_url) as stalled:
        view = await subscribe(stalled, **top)
        transport = stalled.socket.transport
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        transport.pause_reading()
        try:
            async with Watcher(server.ws_url) as healthy:
                other = await subscribe(healthy, **top)
                for score in range(20):
                    meta = {"padding": "x" * 1000}
                    await submit(
                        api, board, [{"player": n, "score": score, "meta": meta} for n in range(500)]
                    )
                    await until(lambda score=score: {row["score"] for row in other.rows} == {score})
                assert [message["type"] for message in other.messages].count("snapshot") == 1
            yield stalled, view
        finally:
            transport.resume_reading()


async def test_a_client_that_stops_reading_delays_nobody_and_gets_a_snapshot_when_it_drains(
    server, api, board, top
):
    async with stalled_watcher(server, api, board, top) as (stalled, view):
        stalled.socket.transport.resume_reading()
        await converge(api, lambda: view, top)
        assert view.messages[-1]["type"] == "snapshot"
        # One array can come as several diffs, so it is the arrays that are counted.
        sent = {row["score"] for message in view.messages for row in message.get("put", ())}
        assert len(sent) < 18


async def test_a_client_that_never_reads_again_loses_its_socket(server, api, board, top):
    async def freed():
        now = await metrics(api)
        return now["live_drops_total"] == drops + 1 and now["live_sockets"] == 1

    drops = (await metrics(api))["live_drops_total"]
    async with stalled_watcher(server, api, board, top) as (stalled, _):
        await until(freed, PATIENCE)
    assert stalled.socket.close_code == 1006


async def test_a_crowd_that_joins_at_once_and_leaves_holds_on_to_nothing(server, redis, api, board, top):
    async def gauges_are(sockets, views):
        now = await metrics(api)
        return (now["live_sockets"], now["live_views"]) == (sockets, views)

    async def join(number):
        client = await crowd.enter_async_context(connect(server.ws_url, proxy=None, open_timeout=PATIENCE))
        request = {"board": board, "view": "around", "player": number, "radius": 1} if number % 2 else top
        await client.send(json.dumps({"op": "subscribe", **request, "limit": 3}))
        assert len(json.loads(await client.recv())["rows"]) == 3
        return client

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * CROWD), hard))
    await submit(api, board, [{"player": number, "score": number} for number in range(CROWD)])
    await until(lambda: gauges_are(1, 1), PATIENCE)  # The idler's.
    before, connections = feeds(redis), redis.call("INFO", "stats")["total_connections_received"]

    async with contextlib.AsyncExitStack() as crowd:
        clients = await asyncio.gather(*map(join, range(CROWD)))
        assert redis.call("INFO", "stats")["total_connections_received"] - connections < 50
        await until(lambda: gauges_are(1 + CROWD, 2 + CROWD // 2), PATIENCE)
        for client in clients[::2]:
            client.transport.abort()
        await asyncio.gather(*(client.close() for client in clients))

    await until(lambda: gauges_are(1, 1), PATIENCE)
    await until(lambda: feeds(redis) <= before, PATIENCE)


async def test_a_write_reaches_a_watcher_who_has_idled_until_the_server_checked_on_it(api, idler):
    await until(lambda: idler.pinged, PATIENCE)
    await submit(api, "idle", {"player": "ada", "score": 1})
    while "stale" in (message := json.loads(await asyncio.to_thread(idler.recv, PATIENCE))):
        pass  # Earlier tests have stalled Redis.
    assert (message["type"], message["put"][0]["player"]) == ("diff", "ada")
