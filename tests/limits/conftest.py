import pytest

from tests.api.conftest import call  # noqa: F401
from tests.support.server import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Behind one proxy, so that each test can have addresses of its own."""
    env = {
        "LIVE_PROXY_HOPS": 1,
        "LIVE_METRICS_TOKEN": "a-token-for-the-metrics-alone",
        "LIVE_MAX_SOCKETS": 20,
    }
    with Server(tmp_path_factory.mktemp("limits"), env=env) as server:
        yield server


@pytest.fixture
def admin(call, server):  # noqa: F811
    return call(server)
