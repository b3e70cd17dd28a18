"""`live serve`, run as a user runs it."""

import contextlib
import os
import sys
from pathlib import Path

import httpx

from tests.support.process import Process, free_port, stopped

LIVE = Path(sys.executable).with_name("live")


def environment(extra=None):
    """This process' environment without the developer's own settings for live, plus `extra`."""
    settings = ("LIVE_", "REDIS_URL", "DATABASE_URL", "PORT", "WEB_CONCURRENCY", "DYNO", "PROMETHEUS_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
    return inherited | {name: str(value) for name, value in (extra or {}).items()}


class Server(Process):
    """Keeps its data in `dir/data` and its output in `dir/server.log`. `start` waits for /readyz."""

    def __init__(self, dir, *cli_args, env=None):
        self.data_dir = Path(dir) / "data"
        self.env = environment(env)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.ws_url = f"ws://127.0.0.1:{self.port}/v1/ws"
        command = [LIVE, "serve", "--port", self.port, "--data-dir", self.data_dir, *cli_args]
        super().__init__(Path(dir) / "server.log", command, env=self.env)

    @property
    def key(self):
        return self.env.get("LIVE_API_KEY") or (self.data_dir / "api-key").read_text().strip()

    def client(self, kind=httpx.AsyncClient):
        """An HTTP client that holds the admin key; pass `httpx.Client` for a blocking one."""
        headers = {"Authorization": f"Bearer {self.key}"}
        # There is no TLS here, and loading the certificates would slow every test.
        return kind(base_url=self.url, headers=headers, timeout=30, verify=False, trust_env=False)

    def ready(self):
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/readyz", verify=False, trust_env=False).status_code == 200

    @contextlib.contextmanager
    def paused(self, role):
        """Its children of this role keep their connections, and do nothing."""
        with stopped(*self.children()[role]):
            yield

    def children(self):
        """The pids of its children, by role."""
        marks = {"worker": "live.cli.child worker", "recorder": "live.cli.child recorder", "redis": "redis-"}
        commands = self.child_commands()
        roles = {role: [] for role in marks}
        for pid, command in sorted(commands.items()):
            if role := next((role for role, mark in marks.items() if mark in command), None):
                roles[role].append(pid)
        return roles
