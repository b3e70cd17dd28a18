import asyncio
import functools
import inspect

import pytest

from live.client import Client
from tests.client import games
from tests.support.proxy import Proxy

LONGEST_TEST = 180


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector, name, obj):
    """Gives each async test here a deadline, so that no wait inside one can last for ever."""
    if name.startswith("test_") and inspect.iscoroutinefunction(obj):

        @functools.wraps(obj)
        async def in_time(**fixtures):
            async with asyncio.timeout(LONGEST_TEST):
                await obj(**fixtures)

        setattr(collector.obj, name, in_time)


@pytest.fixture
async def client(server):
    client = Client(server.url, server.key)
    yield client
    await asyncio.wait_for(client.close(), games.TIMEOUT)


@pytest.fixture
def proxy(server):
    with Proxy(server.port) as proxy:
        proxy.origin = f"http://127.0.0.1:{proxy.port}"
        yield proxy


@pytest.fixture
async def proxied(server, proxy):
    """A client whose connections `proxy` can break."""
    client = Client(proxy.origin, server.key)
    yield client
    await asyncio.wait_for(client.close(), games.TIMEOUT)


@pytest.fixture(params=["python", "node", pytest.param("mono", marks=pytest.mark.outside)])
def program(request):
    return getattr(games, request.param)()


@pytest.fixture
async def start_game(program, tmp_path):
    """Starts the game of each client in turn. All the runs in one test save in `tmp_path`."""
    started = []

    async def start(url, **options):
        started.append(game := await games.Game.start(program, tmp_path))
        await game("connect", url=url, **options)
        return game

    yield start
    for game in started:
        await game.kill()
