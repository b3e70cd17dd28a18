import json

import httpx
import pytest

from live.cli.logs import redact
from tests.ops.helpers import banner, call, log_entries, submit
from tests.support.server import Server
from tests.support.services import Redis
from tests.support.waiting import until
from tests.support.watcher import Watcher


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("cannot reach rediss://:p@ss@cache:6380/0 now", "cannot reach rediss://***@cache:6380/0 now"),
        ("postgres://live:pw@db/live", "postgres://***@db/live"),
        ("postgres://db/live?password=pw&sslmode=require", "postgres://db/live?password=***&sslmode=require"),
        ("bad token eyJhbGc.eyJyb2xl.c2ln-_ given", "bad token *** given"),
        ("http://127.0.0.1:8000/b/arena", "http://127.0.0.1:8000/b/arena"),
    ],
)
def test_passwords_and_tokens_are_redacted(text, redacted):
    assert redact(text) == redacted


async def test_logs_are_json_lines_without_secrets_even_when_things_fail(tmp_path, postgres):
    secrets = {
        name: f"secret-{name}".ljust(32, "x") for name in ("key", "signing", "redis", "sql", "guest", "bad")
    }
    with Redis(
        tmp_path / "redis", "--user", "live", "on", f">{secrets['redis']}", "~*", "&*", "+@all"
    ) as redis:
        variables = {
            "LIVE_LOG_LEVEL": "debug",
            "LIVE_API_KEY": secrets["key"],
            "LIVE_TOKEN_SECRET": secrets["signing"],
            "REDIS_URL": redis.url.replace("//", f"//live:{secrets['redis']}@"),
            "DATABASE_URL": postgres.new_database().replace("@", f":{secrets['sql']}@"),
        }
        with Server(tmp_path, env=variables) as server:
            banner(server)
            submit(server, ada=1)
            token = call(server, "POST", "/v1/tokens", json={"role": "host", "boards": ["*"]}).json()["token"]
            call(server, "POST", "/v1/guests", json={"secret": secrets["guest"]})
            httpx.get(f"{server.url}/v1/boards?token={token}", auth=("", secrets["bad"]), trust_env=False)
            async with Watcher(f"{server.ws_url}?token={secrets['bad']}", token) as watcher:
                await watcher.request(op="auth", token=secrets["bad"])
            command_lines = "".join(server.child_commands().values())
            redis.kill()
            await until(lambda: any(entry["level"] in ("warning", "error") for entry in log_entries(server)))

    for secret in (*secrets.values(), token):
        assert secret not in server.log + command_lines
    for line in server.log.splitlines():
        if line and not line.startswith(("  ", "live is ready", "Make a public board")):
            assert json.loads(line).keys() >= {"time", "level", "process", "pid", "logger", "message"}
