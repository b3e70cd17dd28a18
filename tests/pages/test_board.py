"""The spectator board."""

import base64
import re
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from playwright.async_api import expect

from tests.pages.browser import (
    CLOSED_PORT,
    HOSTILE_NAMES,
    ON_ONE_LOOP,
    PHONE,
    Relay,
    becomes,
    cut,
    is_uncovered,
    misplaced,
    row_of,
    rows,
    screen,
    shows,
)

pytestmark = ON_ONE_LOOP

RECORD_MOTION = """
    window.glides = [];
    const animate = Element.prototype.animate;
    Element.prototype.animate = function (frames, options) {
        glides.push(frames.transform ? this.dataset.player : "fade");
        return animate.call(this, frames, options);
    };
"""
RECORD_SCORES = """cell => {
    window.scores = [];
    new MutationObserver(() => scores.push(Number(cell.textContent)))
        .observe(cell, { childList: true, characterData: true, subtree: true });
}"""
BLOCK_STORAGE = """Object.defineProperty(window, "localStorage", {
    get() { throw new DOMException("Access is denied", "SecurityError"); },
});"""
SPARE_WIDTH = """select => {
    const given = select.offsetWidth;
    select.style.cssText = "flex: none; max-width: none";
    return given - select.offsetWidth;
}"""
SQUARE = b'<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>'
LOGO = f"data:image/svg+xml;base64,{base64.b64encode(SQUARE).decode()}"


def ahead(**span):
    return (datetime.now(UTC) + timedelta(**span)).isoformat()


async def overtake(visit, arena, **options):
    """Watches c go from last to first."""
    await arena.create()
    await arena.score(a=30, b=20, c=10)
    page = await visit(f"/b/{arena.name}", before=RECORD_MOTION, **options)
    await shows(page, ["1 a 30", "2 b 20", "3 c 10"])
    await row_of(page, "c").locator(".score").evaluate(RECORD_SCORES)
    await page.clock.install()
    await page.clock.pause_at(datetime.now(UTC) + timedelta(seconds=10))
    await arena.score(c=900)

    async def a_moment_later():
        await page.clock.run_for(50)
        return await rows(page)

    await becomes(a_moment_later, ["1 c 900", "2 a 30", "3 b 20"])
    return page


async def test_an_overtake_glides_counts_up_and_is_marked_with_arrows(visit, arena):
    page = await overtake(visit, arena)
    assert {"a", "b", "c"} <= set(await page.evaluate("glides"))
    scores = await page.evaluate("scores")
    assert len(scores) > 3
    assert scores == sorted(scores)
    await expect(page.locator("#standings .row .move")).to_have_text(["▲2", "▼1", "▼1"])
    medals = await page.locator("#standings .row").evaluate_all("rows => rows.map(row => row.dataset.medal)")
    assert medals == ["gold", "silver", "bronze"]


async def test_with_reduced_motion_nothing_moves_or_counts(visit, arena):
    page = await overtake(visit, arena, reduced_motion="reduce")
    assert await page.evaluate("[glides, scores]") == [[], [900]]


async def test_times_subscores_and_shared_ranks_are_shown_as_such(visit, arena):
    rules = {"order": "asc", "format": "time", "decimals": 3, "ties": "shared"}
    await arena.create(subscores=[{"name": "Cones", "order": "asc"}], **rules)
    laps = {"a": 83.456, "b": 83.456, "c": 3723.5}
    await arena.submit(*({"player": player, "score": lap, "subscores": [2]} for player, lap in laps.items()))
    page = await visit(f"/b/{arena.name}")
    await shows(page, ["1 a 1:23.456", "1 b 1:23.456", "3 c 1:02:03.500"])
    await expect(page.locator("#standings .subscore")).to_have_text(["Cones", "2", "2", "2"])


@pytest.mark.parametrize("device", [PHONE, screen(1920, 1080)], ids=["phone", "projector"])
async def test_hostile_names_stay_text_and_the_layout_holds(visit, arena, device):
    await arena.create(title=HOSTILE_NAMES[2] + HOSTILE_NAMES[0])
    await arena.name_hostilely()
    await arena.score(big=2**53 - 1)
    page = await visit(f"/b/{arena.name}?player=h0", **device)
    await expect(page.locator("#standings .row .name")).to_have_text(["big", *HOSTILE_NAMES])
    await expect(page.locator("#followed")).to_contain_text(HOSTILE_NAMES[0])
    assert await misplaced(page) == []
    assert await page.locator("img[onerror]").count() == 0


async def test_a_rename_with_a_lower_score_shows_everywhere(visit, arena):
    await arena.create()
    page = await visit(f"/b/{arena.name}?player=a")
    await expect(page.locator("#notice")).to_contain_text("No scores yet")
    await arena.submit({"player": "a", "name": "Ada", "score": 9})
    await shows(page, ["1 Ada 9"])
    await arena.submit({"player": "a", "name": "Countess", "score": 1})
    await shows(page, ["1 Countess 9"])
    for place in ("#leader", "#followed", "#graph", "#feed"):
        await expect(page.locator(place)).to_contain_text("Countess")


async def test_a_followed_player_is_pinned_with_neighbours_below_the_top_100(visit, arena):
    await arena.create()
    await arena.fill(150)
    page = await visit(f"/b/{arena.name}?player=p120")
    await shows(page, [f"{i} p{i} {10 * (151 - i)}" for i in range(118, 123)], "#neighbours")
    await expect(page.locator("#standings .row")).to_have_count(100)
    await expect(row_of(page, "p120", "#neighbours")).to_be_in_viewport()
    await arena.score(p120=9999)
    await expect(page.locator("#followed")).to_contain_text("#1 of 150")
    await expect(page.locator("#neighbours")).to_be_hidden()


async def test_the_keyboard_alone_finds_follows_and_walks_the_rows(visit, arena):
    await arena.create()
    await arena.fill(5)
    await arena.submit({"player": "z", "name": "Zoë", "score": 1})
    page = await visit(f"/b/{arena.name}")
    await expect(page.locator("#standings .row")).to_have_count(6)
    await page.keyboard.press("/")
    await page.keyboard.type("zoe")
    await expect(page.get_by_role("option")).to_contain_text(["Zoë"])
    await page.keyboard.press("Enter")
    await expect(page.locator("#followed")).to_contain_text("Zoë · #6 of 6")

    await row_of(page, "p1").get_by_role("button").focus()
    await page.keyboard.press("ArrowDown")
    await arena.score(p2=99)
    await expect(row_of(page, "p2").locator(".rank")).to_have_text("1")
    await page.keyboard.press("Enter")
    await expect(page).to_have_url(re.compile("player=p2$"))
    await page.go_back()
    await expect(page.locator("#followed")).to_contain_text("Zoë")


async def test_it_says_when_it_is_reconnecting_and_catches_up(visit, arena, network, server):
    await arena.create()
    await arena.score(a=1)
    page = await visit(f"{network.origin}/b/{arena.name}")
    await shows(page, ["1 a 1"])
    await expect(page.locator("#connection")).to_have_text("Live")
    network.point_at(CLOSED_PORT)
    await expect(page.locator("#connection")).to_have_text("Reconnecting")
    await arena.score(b=2)
    assert await rows(page) == ["1 a 1"]
    network.point_at(server.port)
    await shows(page, ["1 b 2", "2 a 1"])
    await expect(page.locator("#connection")).to_have_text("Live")


async def test_a_deleted_board_says_so_and_its_successor_appears(visit, arena):
    await arena.create()
    await arena.score(a=100)
    page = await visit(f"/b/{arena.name}")
    await shows(page, ["1 a 100"])
    await arena.call("DELETE")
    await expect(page.locator("#notice")).to_contain_text("no public board")
    await arena.create()
    await arena.score(b=1)
    await shows(page, ["1 b 1"])
    await expect(row_of(page, "b")).to_be_visible()


async def test_a_private_board_shows_to_a_link_until_it_is_revoked(visit, arena, api):
    await arena.create(public=False)
    await arena.score(a=1)
    link = await arena.token("viewer")
    page = await visit(f"/b/{arena.name}")
    await expect(page.locator("#notice")).to_contain_text("no public board")
    await page.goto(f"{page.url}#token={link['token']}")
    await expect(row_of(page, "a")).to_be_visible()
    await api.delete(f"/v1/tokens/{link['id']}")
    await expect(page.locator("#notice")).to_contain_text("revoked")
    assert await rows(page) == []


async def test_pickers_choose_window_group_and_period_and_a_new_period_empties_the_page(visit, arena):
    await arena.create(windows=["all", "season"])
    await arena.submit({"player": "a", "score": 100, "groups": ["eu"]}, {"player": "b", "score": 50})
    page = await visit(f"/b/{arena.name}")
    await page.get_by_label("Window").select_option("Season")
    await expect(page.locator("#summary")).to_contain_text("S1")
    await page.get_by_label("Group").select_option("eu")
    await shows(page, ["1 a 100"])
    await arena.call("POST", "/seasons", {"end": "S1"})
    await expect(page.locator("#notice")).to_contain_text("No scores yet")
    await expect(page.locator("#connection")).to_have_text("Live")
    await page.get_by_label("Period").select_option("S1")
    await shows(page, ["1 a 100"])
    await expect(page.locator("#connection")).to_have_text("Ended")
    await arena.create(grace="PT0S")
    await expect(page.locator("#connection")).to_have_text("Final")


async def test_among_more_groups_than_a_list_holds_one_is_typed(visit, arena):
    await arena.create()
    await arena.submit(*({"player": f"p{i}", "score": i, "groups": [f"g{i:03}"]} for i in range(250)))
    page = await visit(f"/b/{arena.name}")
    await page.get_by_label("Group").fill("g249")
    await page.keyboard.press("Enter")
    await shows(page, ["1 p249 249"])


async def test_clocks_count_down_by_the_servers_time(visit, arena):
    season = {"start": ahead(hours=-1), "every": "PT6H30M"}
    await arena.create(windows=["season"], season=season, closes_at=ahead(minutes=450))
    page = await visit(f"/b/{arena.name}", before="{ const now = Date.now; Date.now = () => now() + 9e7; }")
    readings = [re.compile(r"Time left 7:[23]\d:\d\d"), re.compile(r"Resets in 5:[23]\d:\d\d")]
    await expect(page.get_by_role("timer")).to_have_text(readings)


async def test_the_graph_starts_from_history_and_lead_changes_join_the_feed(visit, arena):
    await arena.create()
    await arena.fill(12)
    for score in (200, 300):
        await arena.score(p1=score)
    page = await visit(f"/b/{arena.name}")
    await expect(page.locator("#graph path")).to_have_count(10)
    assert await page.locator("#feed li").count() == 0
    await expect(page.locator('#graph path[data-player="p1"]')).to_have_attribute("d", re.compile("V.*V"))
    await arena.score(p12=400)
    await expect(page.locator("#feed li").first).to_contain_text("p12 passes p1")
    await expect(page.locator("#graph li").first).to_have_text("p12")
    await arena.call("POST", "/corrections", {"player": "p12", "score": 350})
    await expect(page.locator("#feed li b")).to_have_text(["350"])
    await arena.call("POST", "/corrections", {"player": "p12", "score": 35})
    await expect(page.locator("#feed li")).to_have_count(0)
    await arena.score(p12=500)
    await expect(page.locator("#feed li b")).to_have_text(["500"])
    await arena.call("POST", "/bans", {"player": "p12"})
    await expect(page.locator("main")).not_to_contain_text("p12")


async def test_an_undone_lead_leaves_the_feed_and_one_lost_in_play_stays(visit):
    page = await visit("/")
    told = await page.evaluate(
        """async () => {
            const leads = new (await import("/static/board/leads.js")).Leads();
            const entry = (player, score, second) => ({ player, score, at: new Date(second * 1e3).toJSON() });
            const a = entry("a", 30, 1);
            const views = {
                opened: [a, entry("b", 20, 2)],
                passed: [entry("b", 90, 3), a],
                undone: [a, entry("b", 20, 2)],
                passedAgain: [entry("b", 40, 4), a],
                fell: [a, entry("b", 10, 5)],
            };
            return Object.values(views).map((entries) => {
                const ranked = entries.map((entry, i) => ({ ...entry, rank: i + 1 }));
                leads.see({ entries: ranked }, { order: "desc" }, 0);
                return leads.changes.map(({ entry, passed }) => `${entry.player} ${entry.score} ${passed}`);
            });
        }"""
    )
    assert told == [[], ["b 90 a"], [], ["b 40 a"], ["a 30 b", "b 40 a"]]


async def test_a_frozen_board_stays_frozen_in_a_hosts_browser(visit, arena):
    await arena.create()
    await arena.score(a=1)
    await arena.call("POST", "/freeze")
    await arena.submit({"player": "secret", "score": 777})
    token = (await arena.token("host"))["token"]
    for path in ("overlay", "b"):
        page = await visit(f"/{path}/{arena.name}#token={token}")
        await expect(page.locator("#frozen")).to_be_visible()
        await shows(page, ["1 a 1"])
    await page.get_by_label("Find a player").fill("sec")
    await expect(page.get_by_role("option")).to_contain_text(["Nobody"])
    assert "secret" not in await page.content()


async def test_a_kiosk_pages_through_every_row_with_none_cut_off(visit, arena):
    await arena.create()
    await arena.fill(25)
    page = await visit(f"/b/{arena.name}?kiosk=1&page=1", reduced_motion="reduce")
    seen = set()

    async def places_seen():
        script = "rows => rows.map(row => [row.dataset.player, row.getBoundingClientRect().bottom])"
        for player, bottom in await page.locator("#standings .row").evaluate_all(script):
            assert bottom <= page.viewport_size["height"]
            seen.add(player)
        return len(seen)

    await becomes(places_seen, 25)
    await expect(row_of(page, "p1")).to_be_visible()


async def test_a_board_whose_rows_cannot_be_read_is_not_called_live(visit, arena):
    def stall(message):
        if message["type"] == "snapshot":
            return {"type": "error", "ref": message["ref"], "code": "unavailable", "message": "Redis is away"}

    await arena.create(title="Cup")
    await arena.score(a=1)
    relay = Relay(stall)
    page = await visit(f"/b/{arena.name}", relay=relay)
    await expect(page.locator("#title")).to_have_text("Cup")
    await expect(page.locator("#notice")).to_contain_text("cannot be reached")
    assert await page.locator("#connection").text_content() == "Connecting"
    relay.edit = lambda message: message
    await shows(page, ["1 a 1"])
    await expect(page.locator("#connection")).to_have_text("Live")


async def test_embedded_where_storage_is_blocked_it_wears_the_hosts_colour_and_logo(visit, arena):
    await arena.create(logo=LOGO)
    await arena.score(a=1)
    page = await visit(f"/b/{arena.name}?embed=1&accent=ff0080", before=BLOCK_STORAGE)
    await shows(page, ["1 a 1"])
    await expect(page.get_by_role("link", name="All boards")).to_be_hidden()
    await expect(page.locator(".masthead")).to_have_css("border-bottom-color", "rgb(255, 0, 128)")
    await expect(page.locator("#logo")).to_have_js_property("naturalWidth", 8)
    visited = await page.evaluate("history.length")
    await row_of(page, "a").get_by_role("button").click()
    await expect(page.locator("#followed")).to_contain_text("#1 of 1")
    assert await page.evaluate("history.length") == visited


async def test_on_a_phone_no_number_is_cut_and_the_following_panel_hides_nothing(visit, arena):
    subscores = [
        {"name": "Kills"},
        {"name": "Damage dealt"},
        {"name": "Lap", "format": "time", "decimals": 3},
    ]
    await arena.create(windows=["weekly", "all"], subscores=subscores)
    result = {"name": "Maximilian Mustermann", "subscores": [12, 123456789, 83.456], "groups": ["eu"]}
    await arena.submit(*({"player": f"p{i}", "score": 10**12 - i} | result for i in range(1, 31)))
    page = await visit(f"/b/{arena.name}?player=p30", reduced_motion="reduce", **PHONE)
    await expect(row_of(page, "p30", "#neighbours")).to_be_visible()
    await becomes(lambda: cut(page, ".row .detail, .row .score, #followed bdi, #summary"), [])
    assert await page.get_by_label("Period").evaluate(SPARE_WIDTH) >= 0

    await row_of(page, "p1").get_by_role("button").focus()
    for place in range(2, 12):
        await page.keyboard.press("ArrowDown")
        await becomes(partial(is_uncovered, row_of(page, f"p{place}")), True)

    await row_of(page, "p30", "#neighbours").get_by_role("button").tap()
    assert page.url.endswith("player=p30")

    await page.set_viewport_size({"width": 740, "height": 360})
    await page.evaluate("scrollTo(0, 0)")
    await becomes(lambda: is_uncovered(page.get_by_label("Find a player")), True)

    await page.set_viewport_size({"width": 1080, "height": 1920})
    await page.goto(f"{page.url}&kiosk=1&page=3600")
    await expect(row_of(page, "p30", "#neighbours")).to_be_visible()
    await becomes(lambda: is_uncovered(page.locator("#standings .row").last), True)


async def test_the_theme_follows_the_system_until_the_visitor_chooses(visit, arena):
    page = await visit(f"/b/{arena.name}", color_scheme="light")
    await expect(page.locator("html")).to_have_css("color-scheme", "light")
    await page.get_by_label("Dark theme").click()
    await page.reload()
    await expect(page.locator("html")).to_have_css("color-scheme", "dark")
