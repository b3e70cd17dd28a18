"""FAULT_SEED picks the load and the moment of each fault; FAULT_ROUNDS repeats each with the next seeds."""

import os
import random
from typing import NamedTuple

import pytest

from tests.support.proxy import Proxy
from tests.support.server import Server
from tests.support.services import Redis

SEED = int(os.environ.get("FAULT_SEED", 1))
ROUNDS = int(os.environ.get("FAULT_ROUNDS", 1))


@pytest.fixture(params=range(SEED, SEED + ROUNDS), ids="seed{}".format)
def rng(request):
    return random.Random(f"{request.node.name} {request.param}")


class Site(NamedTuple):
    server: Server
    redis: Redis
    proxy: Proxy


@pytest.fixture(scope="session")
def shared_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with (
        Redis(folder / "redis", "--repl-diskless-sync-delay", 0) as redis,
        Proxy(redis.port) as proxy,
        Server(folder, "--workers", 2, env={"REDIS_URL": proxy.url}) as server,
    ):
        yield Site(server, redis, proxy)


@pytest.fixture
def site(shared_site):
    """Two workers and SQLite, on a Redis of the test's own behind a proxy."""
    server, redis, proxy = shared_site
    seen = len(server.log)
    yield shared_site
    print(server.log[seen:][-5000:])
    (redis.dir / "dump.rdb").unlink(missing_ok=True)
    proxy.point_at(redis.port)
    if not redis.alive:
        redis.start()
    server.wait_ready()
