import pytest

from live.client import Client
from tests.support.proxy import Proxy


@pytest.fixture
async def client(server):
    async with Client(server.url, server.key) as client:
        yield client


@pytest.fixture
def proxy(server):
    with Proxy(server.port) as proxy:
        yield proxy


@pytest.fixture
async def proxied(server, proxy):
    """A client whose connections `proxy` can break."""
    async with Client(f"http://127.0.0.1:{proxy.port}", server.key) as client:
        yield client
