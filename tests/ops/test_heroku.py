import os

import pytest

from tests.ops.helpers import ROOT, error_of, live, refusal_to_serve, submit, top
from tests.support.server import LIVE, Server
from tests.support.services import Redis, free_port
from tests.support.watcher import Watcher


@pytest.fixture
def add_ons(tmp_path, tls, postgres):
    """The variables that Heroku's Redis and PostgreSQL set."""
    port = free_port()
    options = [
        "--tls-cert-file",
        tls / "cert.pem",
        "--tls-key-file",
        tls / "key.pem",
        "--tls-auth-clients",
        "no",
    ]
    with Redis(tmp_path / "redis", "--tls-port", port, *options, "--rename-command", "CONFIG", ""):
        yield {
            "REDIS_URL": f"rediss://127.0.0.1:{port}",
            "DATABASE_URL": postgres.new_database().replace("postgresql:", "postgres:"),
        }


async def test_the_procfile_serves_as_heroku_runs_it(tmp_path, add_ons):
    path = f"{LIVE.parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"DYNO": "web.1", "WEB_CONCURRENCY": 2, "LIVE_API_KEY": "the-key", "PATH": path}
    variables["LIVE_REDIS_TLS_VERIFY"] = "false"  # Heroku's own Redis is known by its host's name.
    dyno = Server(tmp_path, env=add_ons | variables)
    dyno.command = ["honcho", "-f", ROOT / "Procfile", "start", "--port", str(dyno.port)]
    dyno.popen_options["cwd"] = tmp_path
    with dyno:
        submit(dyno, ada=1)
        async with Watcher(dyno.ws_url) as watcher:
            assert (await watcher.subscribe(board="arena", view="top")).total == 1
        dyno.stop()
        assert "web.1 stopped (rc=0)" in dyno.log

        (tmp_path / "live-data").rename(tmp_path / "wiped")
        dyno.start()
        assert top(dyno) == [("ada", 1)]


def test_any_other_redis_needs_a_valid_certificate_even_on_a_dyno(add_ons):
    assert "TLS_VERIFY" not in (ROOT / "Procfile").read_text()
    assert "certificate" in error_of(live("verify", env=add_ons | {"DYNO": "run.1"}))


def test_a_dyno_refuses_to_keep_state_on_its_own_disk(tmp_path):
    message = refusal_to_serve(tmp_path, env={"DYNO": "web.1"})
    assert all(name in message for name in ("REDIS_URL", "DATABASE_URL", "LIVE_API_KEY"))
