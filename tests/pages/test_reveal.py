"""The reveal as its audience sees it: on the spectator board, the big screen and the overlay."""

import pytest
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

# Without the timer that ends a banner, one that goes must have gone for another reason.
LASTING_BANNERS = """{
    const later = setTimeout;
    window.setTimeout = (action, delay) => delay === 12000 ? undefined : later(action, delay);
}"""


async def spotlights(page, player):
    await expect(page.locator("#spotlight strong")).to_have_text(player)
    await expect(page.locator("#standings .revealed .name")).to_have_text(player)
    await expect(page.locator("#standings .revealed")).to_be_in_viewport()


async def test_every_screen_turns_to_the_players_own_row_even_after_a_reload(visit, arena):
    await arena.create(ties="shared")
    await arena.fill(30)
    await arena.call("POST", "/freeze")
    # p30 ties with p25, at the end of a page of five, and so stands on the next. The newcomer starts a page.
    await arena.score(p30=60, newcomer=1)
    addresses = ["/b/{}", "/b/{}?kiosk=1&rows=5&page=3600", "/overlay/{}?rows=5&page=3600"]
    pages = [await visit(address.format(arena.name), reduced_motion="reduce") for address in addresses]
    for page in pages:
        await expect(row_of(page, "p1")).to_be_visible()
    for player in ("newcomer", "p30"):
        assert (await arena.call("POST", "/reveal", {}))["revealed"][0]["player"] == player
        for page in pages:
            await spotlights(page, player)
    for page in pages[1:]:
        await page.reload()
        await spotlights(page, "p30")
    await arena.call("POST", "/thaw")
    await expect(pages[1].locator("#spotlight")).to_be_empty()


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


@pytest.mark.parametrize("departure", ["ban", "removal"])
async def test_a_banner_follows_a_new_name_and_goes_with_its_player(visit, arena, departure):
    await arena.create()
    await arena.fill(3)
    await arena.call("POST", "/freeze")
    await arena.submit({"player": "rude", "name": "Rude", "score": 1})
    # The overlay's two rows do not hold the player.
    addresses = ["/b/{}", "/b/{}?kiosk=1", "/overlay/{}?rows=2"]
    pages = [await visit(address.format(arena.name), before=LASTING_BANNERS) for address in addresses]
    host = await visit(await arena.console(tab="finale"))
    banners = [*(page.locator("#spotlight") for page in pages), host.locator("p.step")]
    await arena.call("POST", "/reveal", {})
    for banner in banners:
        await expect(banner).to_contain_text("Rude enters at #4 with 1")
    await arena.call("POST", "/players", [{"player": "rude", "name": "<b>Polite"}])
    for banner in banners:
        await expect(banner).to_contain_text("<b>Polite enters at #4 with 1")
    if departure == "ban":
        await arena.call("POST", "/bans", {"player": "rude"})
    else:
        await arena.call("DELETE", "/players", player="rude")
    for banner in banners:
        await expect(banner).to_be_empty()


async def test_a_player_whose_only_score_was_undone_is_announced_while_the_server_names_them(visit, arena):
    await arena.create()
    logged = await arena.call("POST", "/scores", {"player": "id-17", "name": "Ada", "score": 5}, log=True)
    await arena.call("POST", "/freeze")
    await arena.call("POST", f"/log/{logged['log_id']}/undo")
    page = await visit(f"/b/{arena.name}?kiosk=1", before=LASTING_BANNERS)
    await expect(page.locator("#frozen")).to_be_visible()
    await arena.call("POST", "/reveal", {})
    await expect(page.locator("#spotlight")).to_have_text("Ada leaves the standings")
    await arena.call("POST", "/players", [{"player": "id-17", "name": "Grace"}])
    await expect(page.locator("#spotlight")).to_have_text("Grace leaves the standings")
    await page.route("**/reveal?*", lambda route: route.fulfill(json={"last": None}))
    await expect(page.locator("#spotlight")).to_be_empty()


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
