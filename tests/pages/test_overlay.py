"""The stream overlay, as OBS would load it."""

import re

import pytest
from playwright.async_api import expect

from tests.pages.browser import (
    CLOSED_PORT,
    HOSTILE_NAMES,
    ON_ONE_LOOP,
    ROOT,
    becomes,
    cut,
    misplaced,
    rows,
    screen,
    shows,
)

pytestmark = ON_ONE_LOOP

# What came after Chromium 103 and is likely to be reached for.
TOO_NEW = {
    ".css": r"""
        :has\( | :user-(in)?valid | :dir\( | :popover | & | \bof\s+\.
        | @(container|scope|starting-style|view-transition) | @media[^{]*[<>]
        | \b(color-mix|light-dark|ok(lch|lab)|lch|lab|color|linear|round|mod|rem|pow|sin|cos|abs|anchor)\(
        | \(from\s | \d([dsl]v(h|w|min|max)|cq(w|h|i|b|min|max)|r?lh)\b | subgrid
        | [\s{;](translate|scale|rotate|mask[a-z-]*|container[a-z-]*|text-wrap[a-z-]*|text-box[a-z-]*
            |scrollbar-(width|color)|transition-behavior|animation-(timeline|composition)|field-sizing
            |view-transition-name|interpolate-size|white-space-collapse):
    """,
    ".js": r"""
        \.(to(Sorted|Reversed|Spliced|WellFormed|Base64|Hex)|with|groupBy|fromAsync|withResolvers|canParse
            |union|intersection|difference|isSubsetOf|checkVisibility|startViewTransition|showPopover
            |moveBefore|getOrInsert|toArray|bytes)\(
        | \.(keys|values|entries)\(\)\s*\.\w | AbortSignal\.any | Promise\.try | RegExp\.escape | URL\.parse
        | Temporal | DurationFormat | Iterator\. | scheduler\.yield | \bwith\s*\{ | /[gimsuy]*v[gimsuy]*[.,;)]
    """,
}


async def test_nothing_that_it_loads_is_known_to_be_newer_than_chromium_103(visit, arena):
    await arena.create()
    page = await visit(f"/overlay/{arena.name}")
    await expect(page.locator("#overlay")).to_be_visible()
    paths = await page.evaluate("performance.getEntriesByType('resource').map(e => new URL(e.name).pathname)")
    files = [ROOT / path[1:] for path in paths if path.endswith(tuple(TOO_NEW))]
    assert {"client.js", "standings.js", "standings.css", "overlay.css"} <= {file.name for file in files}
    found = [
        (file.name, match[0])
        for file in files
        for match in re.finditer(TOO_NEW[file.suffix], file.read_text(), re.VERBOSE)
    ]
    assert found == []


@pytest.mark.parametrize(
    ("query", "count"), [("rows=20", 20), ("layout=ticker&page=0", 4), ("layout=player", 1)]
)
async def test_each_layout_fits_large_and_small_canvases_on_a_clear_page(visit, arena, query, count):
    await arena.create(title=HOSTILE_NAMES[0], keep="latest")
    await arena.name_hostilely()
    await arena.score(**{f"p{i}": -i for i in range(30)})
    page = await visit(f"/overlay/{arena.name}?{query}", **screen(1920, 1080))
    await expect(page.locator(".row")).to_have_count(count)
    await expect(page.locator(".row .name").first).to_have_text(HOSTILE_NAMES[0])
    for size in ({"width": 1920, "height": 1080}, {"width": 800, "height": 600}):
        await page.set_viewport_size(size)
        await expect(page.locator("#overlay")).to_be_in_viewport(ratio=0.99)
        assert await misplaced(page) == []
    for element in ("html", "body"):
        await expect(page.locator(element)).to_have_css("background-color", "rgba(0, 0, 0, 0)")


@pytest.mark.parametrize("layout", ["tower", "ticker", "player"])
async def test_a_long_title_is_shown_whole(visit, arena, layout):
    await arena.create(title="Northumberland Womens Championship · Round 12")
    await arena.fill(12)
    page = await visit(f"/overlay/{arena.name}?layout={layout}", **screen(1920, 1080))
    await expect(page.locator(".row").first).to_be_visible()
    for size in ({"width": 1920, "height": 1080}, {"width": 800, "height": 600}):
        await page.set_viewport_size(size)
        assert await page.locator("h1").evaluate("title => title.scrollHeight < title.clientHeight + 4")
        assert await cut(page, "h1") == []


async def test_rows_accent_and_paging_come_from_the_address(visit, arena):
    await arena.create()
    await arena.fill(3)
    page = await visit(f"/overlay/{arena.name}?rows=2&page=1&accent=ff0080")
    await expect(page.locator("header")).to_have_css("border-left-color", "rgb(255, 0, 128)")
    await shows(page, ["3 p3 10"])
    await shows(page, ["1 p1 30", "2 p2 20"])


async def test_the_player_layout_follows_one_player(visit, arena):
    await arena.create()
    await arena.fill(5)
    page = await visit(f"/overlay/{arena.name}?layout=player&player=p4")
    await shows(page, ["4 p4 20"])
    await arena.score(p5=99)
    await shows(page, ["5 p4 20"])


async def test_it_keeps_its_rows_while_it_reconnects(visit, arena, network, server):
    await arena.create()
    await arena.score(a=1)
    page = await visit(f"{network.origin}/overlay/{arena.name}")
    await shows(page, ["1 a 1"])
    network.point_at(CLOSED_PORT)
    await expect(page.locator("#connection")).to_have_text("Reconnecting")
    await arena.score(b=2)
    await expect(page.locator(".row")).to_be_visible()
    assert await rows(page) == ["1 a 1"]
    network.point_at(server.port)
    await shows(page, ["1 b 2", "2 a 1"])


async def test_it_shows_nothing_until_its_board_exists(visit, arena):
    page = await visit(f"/overlay/{arena.name}")
    await page.wait_for_event("console", lambda message: arena.name in message.text)
    assert (await page.locator("body").inner_text()).strip() == ""
    await arena.create()
    await arena.score(a=1)
    await expect(page.locator(".row")).to_be_visible()


async def test_opened_before_the_server_the_launcher_brings_the_overlay_once_it_is_up(
    visit, arena, network, server, tmp_path
):
    await arena.create()
    await arena.score(a=1)
    console = await visit(network.origin + await arena.console(tab="overlay"))
    async with console.expect_download() as download:
        await console.get_by_role("button", name="Download launcher").click()
    await (await download.value).save_as(tmp_path / "overlay.html")
    await console.close()

    network.point_at(CLOSED_PORT)
    obs = await visit((tmp_path / "overlay.html").as_uri())
    await obs.wait_for_event("requestfailed")
    network.point_at(server.port)
    await expect(obs.locator(".row")).to_be_visible()
    await becomes(lambda: rows(obs), ["1 a 1"])
