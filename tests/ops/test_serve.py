"""Starting: the banner, the data dir, the private Redis, --demo and --event."""

import re
import stat
import subprocess
import sys
import time
from datetime import datetime

import httpx
import pytest

from tests.ops.helpers import banner, call, live, log_entries, refusal_to_serve, submit, top
from tests.support.kubernetes import service_variables
from tests.support.server import Server
from tests.support.services import Redis
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its data dir is awkward in a shell, in a URL and in a socket's address."""
    with Server(tmp_path_factory.mktemp("serve") / "it's $HOME? 100%25 #é" / ("long" * 30)) as server:
        yield server


def paste_curl_lines(server):
    lines = [line for line in banner(server).splitlines() if line.strip().startswith("curl ")]
    subprocess.run(["sh", "-ec", "\n".join(lines)], env=server.env | {"no_proxy": "*"}, capture_output=True)


def test_the_banner_has_the_page_and_curl_lines_that_work_as_pasted(server):
    assert f"{server.url}/\n" in banner(server)
    paste_curl_lines(server)
    assert top(server, "hello") == [("ada", 120)]
    assert server.key not in server.log


def test_it_starts_among_the_variables_of_kubernetes_services(tmp_path):
    env = service_variables("LIVE") | service_variables("REDIS") | service_variables("LIVE_METRICS")
    with Server(tmp_path, env=env) as server:
        submit(server, ada=1)
        assert top(server) == [("ada", 1)]


def test_only_its_owner_can_read_the_data_dir(server):
    modes = {
        name: stat.S_IMODE((server.data_dir / name).stat().st_mode)
        for name in (".", "api-key", "record.db", "redis.sock")
    }
    assert modes == {".": 0o700, "api-key": 0o600, "record.db": 0o600, "redis.sock": 0o600}


def test_the_private_redis_has_no_tcp_port(server):
    command = ["redis-cli", "-s", "redis.sock", "config", "get", "port"]
    assert subprocess.check_output(command, cwd=server.data_dir).split() == [b"port", b"0"]


def test_a_second_server_is_kept_out_of_the_data_dir(server):
    children = server.children()
    assert "in use by another server" in refusal_to_serve(server.data_dir)
    submit(server, "undisturbed", ada=1)
    assert server.children() == children


def test_a_port_in_use_is_refused(server, tmp_path):
    assert f"port {server.port} is in use" in refusal_to_serve(
        tmp_path, "--port", server.port, "--workers", 2
    )


def test_verify_finds_the_private_redis_of_a_running_server(server):
    submit(server, "verified", ada=1)
    result = live("verify", "--data-dir", server.data_dir)
    assert (result.returncode, result.stdout) == (0, "Redis equals the record.\n"), result


def test_a_file_is_refused_as_the_data_dir(tmp_path):
    (tmp_path / "file").touch()
    assert "--data-dir" in refusal_to_serve(tmp_path / "file")


def test_without_redis_it_says_how_to_get_one(tmp_path):
    message = refusal_to_serve(tmp_path, env={"PATH": tmp_path})
    assert all(way in message for way in ("apt install", "brew install", "REDIS_URL"))


def test_a_private_redis_that_cannot_start_is_reported(tmp_path):
    (tmp_path / "redis-server").write_text("#!/bin/sh\necho out of memory; exit 1")
    (tmp_path / "redis-server").chmod(0o700)
    log = tmp_path.resolve() / "data/redis.log"
    assert str(log) in refusal_to_serve(tmp_path / "data", env={"PATH": tmp_path})
    assert "out of memory" in log.read_text()


def test_it_waits_for_a_redis_that_starts_later(tmp_path):
    redis = Redis(tmp_path / "redis")
    server = Server(tmp_path, env={"REDIS_URL": redis.url}).start(wait=False)
    try:
        wait_until(lambda: any(entry["message"] == "waiting to start" for entry in log_entries(server)), 60)
        with redis:
            server.wait_ready()
            submit(server, ada=1)
            assert server.children()["redis"] == []
    finally:
        server.stop()


def test_the_demo_plays_on_a_public_board_in_a_folder_that_holds_other_files(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/dump.rdb").write_text("another Redis' snapshot")
    with Server(tmp_path, "--demo", env={"LIVE_API_KEY": "a-key-from-the-environment"}) as server:
        assert f"{server.url}/b/demo" in banner(server)

        def entries():
            return httpx.get(f"{server.url}/v1/boards/demo/top", trust_env=False).json().get("entries")

        first = wait_until(entries)
        wait_until(lambda: entries() != first)
        paste_curl_lines(server)
        assert top(server, "hello") == [("ada", 120)]
        assert server.stop() == 0
    assert server.key not in server.log
    assert {entry["level"] for entry in log_entries(server)} == {"info"}


@pytest.mark.parametrize("public_url", ["", "https://scores.example.com"])
def test_an_event_prints_a_link_that_signs_a_host_in_for_a_week(tmp_path, public_url):
    with Server(tmp_path, "--event", env={"LIVE_PUBLIC_URL": public_url}) as server:
        origin, token = re.search(r"(\S+)/host#token=(\S+)", banner(server)).groups()
        session = call(server, "GET", "/v1/session", headers={"Authorization": f"Bearer {token}"}).json()
    assert (session["role"], session["boards"]) == ("host", ["*"])
    lasts = datetime.fromisoformat(session["expires_at"]).timestamp() - time.time()
    assert lasts == pytest.approx(7 * 86400, abs=600)
    if public_url:
        assert origin == session["public_url"] == public_url
    elif "no LAN address" in server.log:
        assert origin == server.url
    else:
        assert origin == session["public_url"] != server.url
        assert origin.endswith(f":{server.port}")


def test_help_loads_nothing_of_the_server():
    program = "import sys, live.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"redis", "sqlalchemy", "uvicorn", "starlette", "aiohttp"} & set(loaded)
