import os
import re
import signal
import sys
from contextlib import AsyncExitStack

import httpx
import pytest

from tests.ops.helpers import ROOT, call, metrics, submit
from tests.support.server import Server
from tests.support.waiting import until
from tests.support.watcher import Watcher

CLIENTS = 40
"""Each on its own connection, so that both workers get some."""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("metrics"), "--workers", 2) as server:
        submit(server)
        yield server


def test_metrics_need_the_key(server):
    assert httpx.get(f"{server.url}/metrics", trust_env=False).status_code == 401


def test_the_manual_lists_exactly_the_metrics_that_exist():
    pattern = r"live_[a-z_]+?(?=(?:_total)?[`\"{])"
    manual, source = ((ROOT / path).read_text() for path in ("docs/operations.md", "live/metrics.py"))
    assert set(re.findall(pattern, manual)) == set(re.findall(pattern, source))


async def test_metrics_add_up_over_workers_and_survive_the_death_of_one(server):
    async with AsyncExitStack() as stack:
        watchers = [await stack.enter_async_context(Watcher(server.ws_url)) for _ in range(CLIENTS)]
        views = [await watcher.subscribe(board="arena", view="top") for watcher in watchers]
        for index in range(CLIENTS):
            call(server, "POST", "/v1/boards/arena/scores", json={"player": index, "score": index})
        await until(lambda: all(len(view.rows) == CLIENTS for view in views))

        for _ in range(10):
            values = metrics(server)
            for name in ("live_submissions_total", "live_flushed_total", "live_sockets"):
                assert values[name] == CLIENTS, name
        await until(lambda: metrics(server)["live_recorded_changes_total"] >= CLIENTS)
        for name in ("flush_seconds_count", "push_lag_seconds_count", "recorder_lag_seconds_count"):
            assert metrics(server)[f"live_{name}"] > 0, name

        for pid in server.children()["worker"]:
            os.kill(pid, signal.SIGKILL)
            if sys.platform == "linux":  # Elsewhere one worker may have accepted them all.
                break

        def still_open():
            return sum(watcher.socket.close_code is None for watcher in watchers)

        await until(lambda: still_open() < CLIENTS)
        await until(lambda: metrics(server)["live_sockets"] == still_open())
        assert still_open() or sys.platform != "linux"
        assert metrics(server)["live_submissions_total"] == CLIENTS
