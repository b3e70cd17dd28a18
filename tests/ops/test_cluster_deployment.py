"""deploy/compose.cluster.yml without Docker: its Redis options, its script and its nginx.conf."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import time

import pytest
import yaml

from tests.ops.helpers import ROOT, TlsProxy, metrics, rewritten, submit, top
from tests.support.process import free_port
from tests.support.server import Server
from tests.support.services import Redis
from tests.support.waiting import until
from tests.support.watcher import Watcher

DEPLOY = ROOT / "deploy"
KEY = "the-key"


class Nginx(TlsProxy):
    """Runs deploy/nginx.conf with only its addresses and paths changed."""

    def __init__(self, dir, tls, servers):
        program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
        command = [program, "-p", dir, "-c", "nginx.conf", "-g", "daemon off;"]
        super().__init__(dir / "nginx.log", command, tls, KEY)
        self.servers = servers
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        changes = {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/nginx/tls": str(tls),
            "/tmp/nginx.pid": "nginx.pid",
            "http {": "http {" + "".join(f"{kind}_temp_path temp;" for kind in kinds),
            **{f"app-{n}:8000": f"127.0.0.1:{server.port}" for n, server in enumerate(servers, 1)},
        }
        (dir / "nginx.conf").write_text(rewritten(DEPLOY / "nginx.conf", changes))


@pytest.fixture(scope="module")
def site(tmp_path_factory, tls, postgres):
    folder = tmp_path_factory.mktemp("site")
    services = yaml.safe_load((DEPLOY / "compose.cluster.yml").read_text())["services"]
    with contextlib.ExitStack() as stack:
        nodes = [
            stack.enter_context(
                Redis(folder / name, *services[name]["command"][1:], "--cluster-port", free_port())
            )
            for name in ("redis-1", "redis-2", "redis-3")
        ]
        for _ in range(2):  # It runs at every `docker compose up`.
            addresses = [f"127.0.0.1:{node.port}" for node in nodes]
            subprocess.run([DEPLOY / "form-cluster", *addresses], check=True, capture_output=True, timeout=60)
        variables = {
            "LIVE_API_KEY": KEY,
            "REDIS_URL": nodes[0].url,
            "DATABASE_URL": postgres.new_database(),
            "LIVE_PROXY_HOPS": services["app-1"]["environment"]["LIVE_PROXY_HOPS"],
        }
        servers = [Server(folder / name, env=variables) for name in ("app-1", "app-2")]
        for server in servers:  # Together, so that both meet an empty database and an empty Redis.
            stack.push(server.start(wait=False))
        for server in servers:
            server.wait_ready()
        time.sleep(
            3
        )  # Until the recorders have shared out the partitions, each may redo the other's first fill.
        for server in servers:
            server.wait_ready()
        yield stack.enter_context(Nginx(folder, tls, servers))


async def test_views_over_tls_on_both_servers_follow_a_sharded_board(site, board):
    async with site.client() as api, contextlib.AsyncExitStack() as stack:
        (await api.put(f"/v1/boards/{board}", json={"shards": 4})).raise_for_status()
        watchers = [
            await stack.enter_async_context(Watcher(site.ws_url, KEY, msgpack=binary, ssl=site.trust))
            for binary in (False, True)
        ]
        views = [await watcher.subscribe(board=board, view="top") for watcher in watchers]
        assert [metrics(server)["live_sockets"] for server in site.servers] == [1, 1]
        submit(site, board, ada=1, bo=2)
        await until(lambda: all([row["player"] for row in view.rows] == ["bo", "ada"] for view in views))


async def test_a_body_above_nginxs_default_limit_gets_through(site, board):
    submit(site, board)
    scores = [{"player": index, "score": index, "meta": {"note": "x" * 900}} for index in range(1500)]
    async with site.client() as api:
        assert (await api.post(f"/v1/boards/{board}/scores", json=scores)).json()["accepted"] == 1500


async def test_the_event_feed_is_not_held_back(site, board):
    submit(site, board)
    async with site.client() as api, api.stream("GET", f"/v1/boards/{board}/events") as response:
        submit(site, board, ada=1)
        async with asyncio.timeout(60), contextlib.aclosing(response.aiter_lines()) as lines:
            while "ada" not in await anext(lines):
                pass


def test_requests_go_on_while_one_server_is_stopped(site, board):
    site.servers[0].stop()
    submit(site, board, ada=1)
    assert [top(site, board) for _ in range(4)] == [[("ada", 1)]] * 4
