import httpx
import pytest

from tests.api.caller import Caller
from tests.api.stage import Stage
from tests.api.ways import Direct, ThroughAsgi
from tests.support.server import Server
from tests.support.services import Cluster, Redis


def pytest_generate_tests(metafunc):
    """Tests of a server with default settings run both ways. The model test has a plain ASGI server too."""
    if "admin" in metafunc.definition._fixtureinfo.argnames and "stage" not in metafunc.fixturenames:
        metafunc.parametrize("call", [Direct, ThroughAsgi], ids=["direct", "asgi"], indirect=True)


@pytest.fixture
async def call(request):
    """Makes a caller who holds a server's admin key. A failed test shows what that server logged."""
    logged = {}

    def call(server, shards=1):
        logged.setdefault(server, len(server.log))
        return Caller(http, server.url, server.key, shards)

    async with httpx.AsyncClient(
        timeout=60, transport=getattr(request, "param", Direct)(), trust_env=False
    ) as http:
        yield call
    for server, start in logged.items():
        print(server.log[start:][-8000:])


@pytest.fixture
def admin(call, server):
    """The admin of a server with default settings."""
    return call(server)


@pytest.fixture(params=[("server", 1), ("workers", 4), ("clustered", 5)], ids=["one", "shards", "cluster"])
def anywhere(request, call):
    """The admin of each kind of deployment in turn, whose new boards have that many shards."""
    fixture, shards = request.param
    return call(request.getfixturevalue(fixture), shards)


@pytest.fixture(scope="package")
def shared_state(tmp_path_factory, postgres):
    """The variables that make several servers act as one."""
    with Redis(tmp_path_factory.mktemp("redis")) as redis:
        yield {
            "REDIS_URL": redis.url,
            "DATABASE_URL": postgres.new_database(),
            "LIVE_API_KEY": "the-admin-key",
            "LIVE_TOKEN_SECRET": "a secret that the game's backend knows too",
        }


@pytest.fixture(scope="package")
def workers(tmp_path_factory, shared_state):
    with Server(tmp_path_factory.mktemp("workers"), "--workers", 2, env=shared_state) as server:
        yield server


@pytest.fixture(scope="package")
def clustered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(folder) as cluster, Server(folder, env={"REDIS_URL": cluster.url}) as server:
        yield server


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("stage")) as stage:
        yield stage


@pytest.fixture
def staged(call, stage):
    """The admin of a server on a controlled clock, which reads noon UTC on a Wednesday."""
    stage.clock.next_wednesday()
    return call(stage)
