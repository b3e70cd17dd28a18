"""Ways to ask a server how it stands, and to wait out the 503s that a fault may bring."""

import asyncio
import contextlib
import time
from collections import Counter

from prometheus_client.parser import text_string_to_metric_families

from live.cli import private_redis
from live.errors import Unavailable
from live.recorder.verify import verify as differences
from live.settings import Settings
from tests.support.waiting import until

PATIENCE = 60
"""Seconds that a server has to recover, on a busy machine."""


def answer_of(response):
    """The body of a 200, or None for a proper 503. Anything else fails the test."""
    if response.status_code == 503:
        assert int(response.headers["Retry-After"]) >= 1
        assert response.json()["error"]["code"] == "unavailable"
        return None
    assert response.status_code == 200, f"{response.request.url}: {response.status_code} {response.text}"
    return response.json()


async def insist(api, method, path, json=None, **params):
    """Sends a request until it is answered with a 200."""

    async def attempt():
        return answer_of(await api.request(method, path, json=json, params=params or None))

    return await until(attempt, PATIENCE)


async def subscribe(watcher, **request):
    """Subscribes until the answer is a snapshot."""

    async def attempt():
        view = await watcher.subscribe(**request)
        assert not view.error or view.error["code"] == "unavailable", view.error
        return not view.error and view

    return await until(attempt, PATIENCE)


async def fresh_read(api, board, view, **fields):
    """The HTTP read that matches a `subscribe` message."""
    if view == "friends":
        body = {"players": fields.pop("players")}
        return await insist(api, "POST", f"/v1/boards/{board}/friends", body, **fields)
    return await insist(api, "GET", f"/v1/boards/{board}/{view}", **fields)


async def converge(api, current_view, request):
    """Waits, with no further write, until `current_view()` equals a fresh read."""
    deadline = time.monotonic() + PATIENCE
    while True:
        page = await fresh_read(api, **request)
        view = current_view()
        seen, read = view and (view.period, _places(view.entries)), (page["period"], _places(page["entries"]))
        if seen == read:
            return
        assert time.monotonic() < deadline, f"{request} stays at\n{seen}\nbut a read gives\n{read}"
        await asyncio.sleep(0.05)


def _places(entries):
    return [{key: entry[key] for key in entry if key != "global_rank"} for entry in entries]


@contextlib.contextmanager
def redis_url_of(server):
    if "REDIS_URL" in server.env:
        yield server.env["REDIS_URL"]
    else:
        with private_redis.of_running_server(server.data_dir) as url:
            yield url


async def verify(server):
    """As `live verify`, without the time that a process takes to start."""

    async def compared():
        with contextlib.suppress(Unavailable):  # Partitions that the load does not touch may still be closed.
            found = await differences(Settings(redis_url, database_url, server.key))
            assert not found, found
            return True

    database_url = server.env.get("DATABASE_URL") or f"sqlite:///{server.data_dir}/record.db"
    with redis_url_of(server) as redis_url:
        await until(compared, PATIENCE)


def backlog(redis):
    """How many flushes wait in Redis for the record."""
    return sum(redis.call("LLEN", log) for log in redis.call("KEYS", "live:*:log"))


def linked(replica):
    return replica.call("INFO", "replication").get("master_link_status") == "up"


async def metrics(api):
    """Each sample's value by name, added up over its labels."""
    values = Counter()
    for family in text_string_to_metric_families((await api.get("/metrics")).raise_for_status().text):
        for sample in family.samples:
            values[sample.name] += sample.value
    return values
