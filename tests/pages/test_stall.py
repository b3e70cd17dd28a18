"""What every screen says while the server's Redis does not answer."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, TIMEOUT, shows
from tests.support.server import LIVE, Server, environment

pytestmark = ON_ONE_LOOP


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("stalling")) as server:
        yield server


@asynccontextmanager
async def terminal(server, board):
    """Runs `live top --watch`, and gives a function that waits until it prints a text."""
    command = [LIVE, "top", board, "--watch", "--url", server.url, "--data-dir", server.data_dir]
    process = await asyncio.create_subprocess_exec(
        *command, stdout=asyncio.subprocess.PIPE, env=environment()
    )
    try:
        yield lambda text: asyncio.wait_for(process.stdout.readuntil(text.encode()), TIMEOUT)
    finally:
        process.kill()
        await process.communicate()


async def test_no_screen_says_live_until_redis_answers_again(visit, server, arena):
    await arena.create(subscores=[{"name": "Lap", "order": "asc"}])
    await arena.score(a=2, b=1)
    addresses = [f"/b/{arena.name}", f"/overlay/{arena.name}", await arena.console()]
    pages = [await visit(address) for address in addresses]
    front = await visit("/")

    async def all_say(badge, card):
        for page in pages:
            await expect(page.locator(".connection")).to_have_text(badge)
            await shows(page, ["1 a 2", "2 b 1"], "main .standings:not(#neighbours)")
        await expect(front.locator("article p")).to_have_text(card)

    async with terminal(server, arena.name) as prints:
        await all_say("Live", "2 players")
        await prints("2 players, live")
        await prints("–")
        with server.paused("redis"):
            await all_say("Delayed", "2 players · delayed")
            await prints("2 players, delayed")
        await all_say("Live", "2 players")
        await prints("2 players, live")


async def test_a_page_that_turns_or_reconnects_during_a_stall_does_not_say_live(
    visit, server, arena, network
):
    await arena.create()
    await arena.fill(4)
    page = await visit(f"{network.origin}/overlay/{arena.name}?rows=2&page=600", clock=True)
    badge = page.locator("#connection")
    await expect(badge).to_have_text("Live")
    with server.paused("redis"):
        await expect(badge).to_have_text("Delayed")
        await badge.evaluate(
            """badge => new MutationObserver(() => window.saidLive ||= badge.textContent === "Live")
                .observe(badge, { childList: true })"""
        )
        async with page.expect_console_message():  # The overlay logs that its story was refused.
            await page.clock.fast_forward(600_000)
            network.cut()
        assert not await page.evaluate("window.saidLive")
    await expect(badge).to_have_text("Live")
    await shows(page, ["3 p3 20", "4 p4 10"])
