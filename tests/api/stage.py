"""A worker and a recorder in one process, on a clock that the test moves."""

import asyncio
import mmap
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import uvicorn

from live.clock import Clock
from tests.support.process import Process, free_port
from tests.support.server import Server, environment
from tests.support.services import Redis

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


class SharedClock(Clock):
    """Runs ahead of the real time by an amount, or stands at a time. Both processes map these from a file."""

    def __init__(self, path):
        with open(path, "r+b") as file:
            shared = memoryview(mmap.mmap(file.fileno(), 16)).cast("q")
        self._ahead, self._stopped_at = shared[:1], shared[1:]

    def now(self):
        return self._stopped_at[0] or time.time_ns() // 1000 + self._ahead[0]

    @property
    def time(self):
        return EPOCH + self.now() * MICROSECOND

    @property
    def today(self):
        return self.time.date().isoformat()

    @property
    def midnight(self):
        """The next one in UTC."""
        return datetime.fromisoformat(self.today).replace(tzinfo=UTC) + timedelta(days=1)

    def advance(self, **delta):
        self.move_to(self.time + timedelta(**delta))

    def move_to(self, moment):
        assert moment > self.time
        self._ahead[0] += (moment - self.time) // MICROSECOND

    def step_back(self, **delta):
        self._ahead[0] -= timedelta(**delta) // MICROSECOND

    @contextmanager
    def stopped(self):
        self._stopped_at[0] = self.now()
        try:
            yield
        finally:
            self._stopped_at[0] = 0

    def next_wednesday(self):
        self.move_to(self.midnight + timedelta(days=(2 - self.midnight.weekday()) % 7, hours=12))


class Stage(Process):
    """Has a Redis or a Cluster of its own. With `plain`, stock uvicorn serves the ASGI app."""

    key = "the-admin-key"
    ready = Server.ready

    def __init__(self, dir, env=None, plain=False, redis=Redis):
        self.redis = redis(dir)
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        (dir / "clock").write_bytes(bytes(16))
        self.clock = SharedClock(dir / "clock")
        self.clock.move_to(max(datetime(2028, 1, 1, tzinfo=UTC), self.clock.midnight))
        state = {"REDIS_URL": self.redis.url, "DATABASE_URL": f"sqlite:///{dir}/record.db"}
        self.env = environment(state | {"LIVE_API_KEY": self.key} | (env or {}))
        command = [sys.executable, "-m", __name__, dir / "clock", port, "plain" if plain else "own"]
        super().__init__(dir / "stage.log", command, env=self.env, cwd=Path(__file__).parents[2])

    def __enter__(self):
        self.redis.start()
        try:
            return self.start()
        except BaseException:
            self.redis.stop()
            raise

    def __exit__(self, *error):
        try:
            super().__exit__(*error)
        finally:
            self.redis.stop()

    def restart(self):
        """Replaces the worker and the recorder. Redis and the clock go on."""
        self.kill()
        self.start()


async def _serve(clock_file, port, kind):
    from live.cli.config import from_environment
    from live.recorder.process import keep
    from live.startup import prepare
    from live.web.app import create_app
    from live.web.server import make_server

    settings, clock = await prepare(from_environment()), SharedClock(clock_file)
    if kind == "plain":
        server = uvicorn.Server(uvicorn.Config(create_app(settings, clock), access_log=False))
    else:
        server = make_server(settings, clock)
    server.config.host, server.config.port = "127.0.0.1", int(port)
    await asyncio.gather(server.serve(), keep(settings, "stage", clock))


if __name__ == "__main__":
    asyncio.run(_serve(*sys.argv[1:]))
