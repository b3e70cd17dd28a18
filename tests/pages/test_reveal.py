"""The reveal as its audience sees it: on the spectator board, the big screen and the overlay."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, becomes, cut, row_of, screen

pytestmark = ON_ONE_LOOP

COUNT_PAGE_TURNS = """
    window.turns = 0;
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (text) {
        turns += JSON.parse(text).op === "subscribe";
        send.call(this, text);
    };
"""


async def spotlights(page, player):
    await expect(page.locator("#spotlight strong")).to_have_text(player)
    await expect(page.locator("#standings .revealed .name")).to_have_text(player)
    await expect(page.locator("#standings .revealed")).to_be_in_viewport()


async def test_the_pages_stop_turning_until_the_banner_goes(visit, arena):
    await arena.create()
    await arena.fill(6)
    await arena.call("POST", "/freeze")
    await arena.score(p6=35)
    page = await visit(f"/overlay/{arena.name}?rows=2&page=1", before=COUNT_PAGE_TURNS, clock=True)
    await expect(page.locator("#frozen")).to_be_visible()
    await arena.call("POST", "/reveal", {})
    await spotlights(page, "p6")
    turns = await page.evaluate("turns")
    await page.clock.fast_forward(3000)
    assert await page.evaluate("turns") == turns
    await page.clock.fast_forward(9000)
    await expect(page.locator("#spotlight")).to_be_empty()
    await page.clock.fast_forward(1000)
    await expect(row_of(page, "p6")).to_have_count(0)


async def test_a_name_of_17_letters_is_whole_on_a_full_hd_screen(visit, arena):
    await arena.create()
    await arena.submit({"player": "a", "name": "ALEXANDRA MORGANS", "score": 1234567})
    page = await visit(f"/b/{arena.name}?kiosk=1", reduced_motion="reduce", **screen(1920, 1080))
    await expect(page.locator("#graph bdi")).to_be_visible()
    await becomes(lambda: cut(page, "bdi"), [])
    for layout in ("tower", "ticker", "player"):
        await page.goto(page.url.split("/b/")[0] + f"/overlay/{arena.name}?layout={layout}")
        await expect(row_of(page, "a")).to_be_visible()
        await becomes(lambda: cut(page, "bdi"), [])
