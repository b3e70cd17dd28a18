"""What the tests of the pages share: visitors, a board to play on, and ways to read a page."""

import contextlib
import json
import shutil
from pathlib import Path
from urllib.parse import urljoin

import pytest
from playwright.async_api import async_playwright

from tests.support.waiting import until

ON_ONE_LOOP = pytest.mark.asyncio(loop_scope="module")
ROOT = Path(__file__).parents[2]
TIMEOUT = 40
MADE_UP_HOST = "venue.test"
CLOSED_PORT = 0
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
HOSTILE_NAMES = ["W" * 100, "مرحبا بالعالم שלום", "<img src=x onerror=alert(1)>", "=1+1"]

# Chromium renders its address bar's popups for each new window, which costs as much as the page under test.
# It reads only one such list, so the other lines repeat what matters of Playwright's own.
FEATURES_OFF = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    "MediaRouter,DialMediaRouteProvider,HttpsUpgrades,OptimizationHints,PaintHolding,Translate,"
    "NetworkTimeServiceQuerying,PreconnectToSearch,AimEnabled"
)


@contextlib.asynccontextmanager
async def launch_chromium():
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


def screen(width, height):
    return {"viewport": {"width": width, "height": height}}


class Visitors:
    def __init__(self, chromium, origin):
        self.errors = []
        self._chromium = chromium
        self._origin = origin
        self._contexts = []

    async def open(self, address, *, before=None, relay=None, clock=False, **options):
        """`before` is a script that runs ahead of the page's own, and `relay` a `Relay` for its socket.

        With `clock`, time passes as usual but `page.clock` can also move it on.
        """
        defaults = {"locale": "en-US", "timezone_id": "UTC", "color_scheme": "dark"}
        context = await self._chromium.new_context(**defaults | options)
        self._contexts.append(context)
        context.set_default_timeout(TIMEOUT * 1000)
        page = await context.new_page()
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("console", self._hear)
        if before:
            await page.add_init_script(before)
        if clock:
            await page.clock.install()
        if relay:
            await page.route_web_socket("**/v1/ws", relay.connect)
        await page.goto(urljoin(self._origin, address))
        return page

    async def leave(self):
        for context in self._contexts:
            await context.close()

    def _hear(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)


class Relay:
    """Stands between a page and the server's socket, where `edit` may change each message from the server."""

    def __init__(self, edit):
        self.edit = edit

    def connect(self, page):
        server = page.connect_to_server()

        def from_server(text):
            message = json.loads(text)
            page.send(json.dumps(self.edit(message) or message))

        server.on_message(from_server)


class Arena:
    """One board, through the API with the admin key."""

    def __init__(self, api, name):
        self.api = api
        self.name = name

    async def call(self, method, route="", body=None, **query):
        response = await self.api.request(method, f"/v1/boards/{self.name}{route}", json=body, params=query)
        assert response.is_success, response.text
        return response.json()

    async def create(self, **settings):
        await self.call("PUT", body={"public": True} | settings)

    async def submit(self, *submissions):
        assert (await self.call("POST", "/scores", submissions))["rejected"] == []

    async def score(self, **scores):
        await self.submit(*({"player": player, "score": score} for player, score in scores.items()))

    async def fill(self, count):
        """Players p1, p2, … in that order, ten points apart."""
        await self.score(**{f"p{i}": 10 * (count - i + 1) for i in range(1, count + 1)})

    async def name_hostilely(self):
        await self.submit(
            *({"player": f"h{i}", "name": name, "score": 9 - i} for i, name in enumerate(HOSTILE_NAMES))
        )

    async def token(self, role, **claims):
        response = await self.api.post("/v1/tokens", json={"role": role, "boards": [self.name]} | claims)
        assert response.is_success, response.text
        return response.json()

    async def console(self, role="host", tab="score"):
        """The address of the console, signed in on this board."""
        token = await self.token(role, name=role.title())
        return f"/host?board={self.name}&tab={tab}#token={token['token']}"


async def becomes(read, expected):
    """Waits until `await read()` gives `expected`, and shows the difference if it never does."""
    seen = None

    async def arrived():
        nonlocal seen
        seen = await read()
        return seen == expected

    with contextlib.suppress(TimeoutError):
        await until(arrived, TIMEOUT)
    assert seen == expected


async def rows(page, table="#standings"):
    """Each row as "rank name score"."""
    return await page.locator(f"{table} .row").evaluate_all(
        """rows => rows.map(row =>
            [".rank", ".name", ".score"].map(cell => row.querySelector(cell).textContent).join(" "))"""
    )


async def shows(page, expected, table="#standings"):
    await becomes(lambda: rows(page, table), expected)


def row_of(page, player, table="#standings"):
    return page.locator(f'{table} .row[data-player="{player}"]')


async def misplaced(page):
    """Whatever breaks the layout: a page that scrolls sideways, a cell outside its row or over another."""
    return await page.evaluate(
        """() => {
            const faults = document.documentElement.scrollWidth > innerWidth ? ["scrolls sideways"] : [];
            for (const row of document.querySelectorAll(".row")) {
                const [outer, rank, name, score] = [row, ...row.querySelectorAll(".rank, bdi, .score")]
                    .map((element) => element.getBoundingClientRect());
                const lines = score.top >= name.bottom - 1 ? [[name], [score]] : [[name, score]];
                const inOrder = lines
                    .map(cells => cells.flatMap(cell => [cell.left, cell.right]))
                    .map(sides => [0, outer.left, rank.right, ...sides, outer.right, innerWidth])
                    .every(edges => edges.every((edge, i) => !i || edge >= edges[i - 1] - 1));
                const cell = row.querySelector(".score");
                const spills = name.height > outer.height || cell.scrollWidth > cell.clientWidth;
                if (outer.width && (!inOrder || spills)) faults.push(row.textContent);
            }
            return faults;
        }"""
    )


async def cut(page, selector):
    """The text of each visible match that does not fit in its own box, or in a box around it that clips."""
    await page.evaluate("document.fonts.ready")
    return await page.locator(selector).evaluate_all(
        """elements => elements.filter(element => {
            const range = new Range();
            range.selectNodeContents(element);
            const text = range.getBoundingClientRect();
            const middle = (text.top + text.bottom) / 2;
            for (let outer = element; text.width && outer !== document.body; outer = outer.parentElement) {
                const style = getComputedStyle(outer);
                const clips = outer === element || style.overflowX !== "visible" || style.contain !== "none";
                const box = outer.getBoundingClientRect();
                const inside = text.left > box.left - 1 && text.right < Math.min(box.right, innerWidth) + 1
                    && middle > box.top && middle < box.bottom;
                if (clips && !inside) return true;
            }
            return false;
        }).map(element => element.textContent)"""
    )


async def is_uncovered(locator):
    """Whether the element is on screen, with nothing lying over its top or its bottom."""
    return await locator.evaluate(
        """element => {
            const { right, top, bottom } = element.getBoundingClientRect();
            const onTop = [top + 4, bottom - 4].map(y => document.elementFromPoint(right - 20, y));
            return onTop.every(other => element.contains(other));
        }"""
    )
