"""The recipe for one machine: deploy/live.service's command and settings, behind deploy/Caddyfile."""

import asyncio
import contextlib
import os
import re
import subprocess

import httpx
import pytest

from tests.ops.conftest import tls  # noqa: F401
from tests.ops.helpers import ROOT, TlsProxy, rewritten, submit
from tests.support.server import LIVE, Server
from tests.support.waiting import until, wait_until
from tests.support.watcher import Watcher

pytestmark = pytest.mark.outside

UNIT = ROOT / "deploy/live.service"


class Caddy(TlsProxy):
    """Runs deploy/Caddyfile on loopback, with our own certificate, so that it asks no authority for one."""

    def __init__(self, dir, certificates, server):
        command = ["caddy", "run", "--config", "Caddyfile"]
        env = {"PATH": os.environ["PATH"], "HOME": str(dir)}
        super().__init__(dir / "caddy.log", command, certificates, server.key, cwd=dir, env=env)
        self.server = server
        own = f"bind 127.0.0.1\ntls {certificates}/cert.pem {certificates}/key.pem"
        changes = {
            "\n{\n": "\n{\nadmin off\nauto_https off\nservers {\nprotocols h1 h2\n}\n",
            "scores.example.com {": f"{self.url} {{\n{own}",
            "127.0.0.1:8000": f"127.0.0.1:{server.port}",
            "lb_try_duration 15s": "lb_try_duration 1s",
        }
        (dir / "Caddyfile").write_text(rewritten(ROOT / "deploy/Caddyfile", changes))


@pytest.fixture(scope="module")
def site(tmp_path_factory, tls):  # noqa: F811
    folder = tmp_path_factory.mktemp("machine")
    unit = rewritten(UNIT, {"/opt/live/bin/live": str(LIVE), "/var/lib/live": str(folder / "data")})
    settings = dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.M))
    server = Server(folder, env=settings | {"LIVE_ADDRESS_RATE": 0.1})
    command = re.search("ExecStart=(.*)", unit)[1]
    server.command = command.replace("--port 8000", f"--port {server.port}").split()
    with server, Caddy(folder, tls, server) as caddy:
        yield caddy


def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(rewritten(UNIT, {"/opt/live/bin/live": str(LIVE)}))
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0 and UNIT.name not in result.stdout + result.stderr, result


async def test_views_and_the_event_feed_pass_through_https(site, board):
    submit(site, board)
    async with (
        site.client() as api,
        api.stream("GET", f"/v1/boards/{board}/events") as response,
        Watcher(site.ws_url, site.server.key, ssl=site.trust) as watcher,
    ):
        view = await watcher.subscribe(board=board, view="top")
        submit(site, board, ada=1)
        await until(lambda: [row["player"] for row in view.rows] == ["ada"])
        async with asyncio.timeout(60), contextlib.aclosing(response.aiter_lines()) as lines:
            while "ada" not in await anext(lines):
                pass


def test_a_client_cannot_choose_the_address_that_it_is_limited_by(site):
    with httpx.Client(base_url=site.url, verify=site.trust, trust_env=False) as anyone:
        claims = ({"X-Forwarded-For": f"192.0.2.{number}"} for number in range(200))
        assert any(anyone.get("/v1/boards", headers=claim).status_code == 429 for claim in claims)


def test_a_failed_request_leaves_no_token_in_caddys_log(site):
    site.server.stop()
    with site.client(httpx.Client) as api:
        assert api.get("/v1/boards", params={"token": "a-viewers-token"}).status_code == 502
    wait_until(lambda: '"status":502' in site.log)
    assert "a-viewers-token" not in site.log and site.server.key not in site.log
