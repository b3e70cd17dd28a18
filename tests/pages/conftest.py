"""One Chromium for each test module. A module opts in with `pytestmark = browser.ON_ONE_LOOP`."""

import pytest
import pytest_asyncio
from playwright.async_api import expect

from live.cli.banner import host_link
from tests.pages.browser import TIMEOUT, Arena, Visitors, launch_chromium
from tests.pages.console import agree_to_questions
from tests.support.proxy import Proxy

expect.set_options(timeout=TIMEOUT * 1000)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def chromium():
    async with launch_chromium() as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def api(server):
    async with server.client() as client:
        yield client


@pytest_asyncio.fixture(loop_scope="module")
async def visit(chromium, server):
    """Opens an address in a browser of its own. An uncaught error in any page fails the test."""
    visitors = Visitors(chromium, server.url)
    yield visitors.open
    await visitors.leave()
    assert visitors.errors == []


@pytest.fixture
def arena(api, board):
    return Arena(api, board)


@pytest.fixture
def network(server):
    """A way to the server that a test can cut, at `network.origin`."""
    with Proxy(server.port) as proxy:
        proxy.origin = f"http://127.0.0.1:{proxy.port}"
        yield proxy


@pytest.fixture
def new_event(visit, server, board):
    """Opens the link that `--event` prints, and begins the form for an event called `board`."""

    async def begin(rounds, **options):
        host = await visit(await host_link(server.url, server.url, server.key), **options)
        agree_to_questions(host)
        await host.get_by_label("Title").fill("Spring Cup")
        await host.get_by_label("Short name").fill(board)
        await host.get_by_label("Rounds", exact=True).select_option(label=rounds)
        return host

    return begin
