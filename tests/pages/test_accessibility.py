"""axe-core, with all its default rules, on every page."""

import pytest
from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, ROOT, misplaced

pytestmark = ON_ONE_LOOP

AXE = ROOT / "node_modules/axe-core/axe.min.js"
LOOKS = pytest.mark.parametrize(
    "look",
    [{"color_scheme": "dark"}, {"color_scheme": "light", **PHONE}],
    ids=["dark laptop", "light phone"],
)


async def violations(page):
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(AXE.read_text())
        # A row that has just moved is dimmed while it takes no taps, and one may move at any moment.
        await page.evaluate("""() => {
            const undimmed = new CSSStyleSheet();
            undimmed.replaceSync(".moved button { opacity: 1 !important }");
            document.adoptedStyleSheets.push(undimmed);
        }""")
    return await page.evaluate(
        """async () => (await axe.run({ iframes: false, resultTypes: ["violations"] })).violations
            .flatMap(rule => rule.nodes.map(node => [rule.id, node.html, node.failureSummary]))"""
    )


@pytest.fixture
def busy(visit, arena):
    """Opens a page of a board that has something of everything."""

    async def open(address, **look):
        await arena.create(title="Cup", windows=["all", "daily"], limits={"max": 500})
        await arena.name_hostilely()
        for submission in ({"player": "a", "score": 4, "groups": ["eu"]}, {"player": "b", "score": 999}):
            await arena.call("POST", "/scores", submission, log=True)
        await arena.call("POST", "/freeze")
        return await visit(address, reduced_motion="reduce", **look)

    return open


@LOOKS
async def test_the_spectator_board_passes(busy, arena, look):
    page = await busy(f"/b/{arena.name}?player=a&window=daily", **look)
    await expect(page.get_by_label("Group")).to_be_visible()
    await arena.score(a=50)
    await arena.call("POST", "/reveal", {}, window="daily")
    await expect(page.locator("#standings .row").first).to_contain_text("50")
    assert await violations(page) == []
    await page.get_by_label("Find a player").fill("w")
    await expect(page.locator("#matches")).to_contain_text("WWW")
    assert await violations(page) == []


@pytest.mark.parametrize("address", ["/b/{}?kiosk=1", "/overlay/{}", "/overlay/{}?layout=ticker"])
async def test_the_kiosk_and_the_overlay_pass(busy, arena, address):
    page = await busy(address.format(arena.name))
    await expect(page.locator(".row").first).to_be_visible()
    assert await violations(page) == []


@LOOKS
async def test_the_front_page_and_the_way_into_the_console_pass(busy, arena, look):
    page = await busy(f"/?after={arena.name[:-1]}", **look)
    await expect(page.locator(".row").first).to_be_visible()
    assert await violations(page) == []
    await page.get_by_role("link", name="Host an event").click()
    await page.get_by_label("Your link").fill((await arena.token("host"))["token"])
    assert await violations(page) == []
    await page.get_by_role("button", name="Sign in").click()
    await page.get_by_text("Clock and attempts").click()
    await page.get_by_text("Hold unlikely scores").click()
    assert await violations(page) == []


@LOOKS
async def test_every_tab_of_the_console_passes_and_fits(busy, arena, look):
    page = await busy(await arena.console(), **look)
    landmarks = {
        "Score": "Undo 4",
        "Review": "Approve",
        "Finale": "Reveal next",
        "Results": "Download results",
        "Links": "Make link",
        "Overlay": "Download launcher",
        "Settings": "Save settings",
        "Players": "Add players",
    }
    for tab, button in landmarks.items():
        await page.get_by_role("navigation").get_by_role("button", name=tab).click()
        await expect(page.get_by_role("button", name=button)).to_be_visible()
        assert (tab, await violations(page), await misplaced(page)) == (tab, [], [])
    await page.locator(".choice", has_text="WWW").click()
    await expect(page.get_by_role("dialog")).to_be_visible()
    assert await violations(page) == []
