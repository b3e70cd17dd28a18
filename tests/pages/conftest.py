"""One Chromium for each test module. A module opts in with `pytestmark = browser.ON_ONE_LOOP`."""

import shutil

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.pages.browser import MADE_UP_HOST, TIMEOUT, Arena, Visitors
from tests.support.proxy import Proxy

expect.set_options(timeout=TIMEOUT * 1000)

# Chromium renders its address bar's popups for each new window, which costs as much as the page under test.
# It reads only one such list, so the other lines repeat what matters of Playwright's own.
FEATURES_OFF = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    "MediaRouter,DialMediaRouteProvider,HttpsUpgrades,OptimizationHints,PaintHolding,Translate,"
    "NetworkTimeServiceQuerying,PreconnectToSearch,AimEnabled"
)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def chromium():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])))
    flags = [
        f"--host-resolver-rules=MAP {MADE_UP_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--disable-features={FEATURES_OFF}",
        "--no-proxy-server",
    ]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        await browser.close()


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
