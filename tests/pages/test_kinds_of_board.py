"""How the pages draw derived boards, estimates, leagues and rounds."""

import re
from urllib.parse import urljoin

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, Arena, becomes, cut, misplaced, row_of, shows
from tests.pages.console import press

pytestmark = ON_ONE_LOOP


async def go_to(page, address):
    await page.evaluate("address => location.assign(address)", address)
    await page.wait_for_url(lambda url: url.endswith(address))


async def test_each_source_has_a_column_with_dropped_results_struck_through(visit, arena, api):
    for number, score in enumerate((25, 8, 18, None), 1):
        source = Arena(api, f"{arena.name}-{number}")
        await source.create(title=f"Round {number}")
        await source.score(**{"a": score} if score else {})
    await arena.create(**{"from": {"boards": [f"{arena.name}-*"], "best": 2}})
    page = await visit(f"/b/{arena.name}")
    for address in (None, f"/overlay/{arena.name}", f"/b/{arena.name}?kiosk=1"):
        if address:
            await go_to(page, address)
        await shows(page, ["1 a 43"])
        await expect(page.locator(".row .part")).to_have_text(["25", "8", "18", "–"])
        await expect(page.locator("#standings .head .part")).to_have_text(
            [f"Round {n}" for n in (1, 2, 3, 4)]
        )
        await expect(page.locator("#standings .head .part").first).to_be_visible()
        await expect(page.locator(".dropped")).to_have_text("8")
        await expect(page.locator(".dropped")).to_have_css("text-decoration-line", "line-through")
    await page.set_viewport_size({"width": 360, "height": 740})
    await expect(page.locator("#standings .head .part").first).to_be_hidden()
    await becomes(lambda: cut(page, ".row .part"), [])
    assert await misplaced(page) == []


async def test_the_tail_of_a_banded_board_is_estimated_and_not_paged_through(visit, arena):
    async def is_estimated():
        return (await arena.call("GET", "/rank", player="p1500")).get("estimated")

    await arena.create(exact_top=100)
    await arena.fill(5000)
    await becomes(is_estimated, True)
    page = await visit(f"/b/{arena.name}?player=p1500", clock=True)
    await expect(page.locator("#followed")).to_contain_text(re.compile(r"≈1,\d{3} \(top \d\d%\) of 5,000"))
    await go_to(page, f"/overlay/{arena.name}?layout=player&player=p1500")
    await expect(page.locator(".row .rank")).to_have_text(re.compile(r"≈1,\d{3}"))
    await expect(page.locator("#places")).to_contain_text(re.compile(r"top \d\d%"))
    assert await cut(page, ".row .rank span") == []

    await go_to(page, f"/overlay/{arena.name}?rows=40&page=60")
    for places in ("1–40", "41–80", "81–100", "1–40"):
        await expect(page.locator("#places")).to_have_text(f"{places} of 5,000")
        await page.clock.fast_forward(60_000)


async def test_a_cohort_marks_who_goes_up_and_down_where_there_is_a_tier_to_go_to(visit, arena):
    league = {"size": 5, "tiers": ["bronze", "silver", "gold"], "promote": 2, "relegate": 1}
    await arena.create(windows=["season"], league=league)

    async def zones():
        return await page.locator("#standings .row").evaluate_all("rows => rows.map(row => row.dataset.zone)")

    async def play_next_season(ended):
        await arena.call("POST", "/seasons", {"end": ended})
        await arena.fill(35)

    # Seven bronze cohorts fill a silver one in the second season, and those a gold one in the third.
    await arena.fill(35)
    page = await visit(f"/overlay/{arena.name}?cohort_of=p1")
    await becomes(zones, ["promote", "promote", None, None, None])
    await go_to(page, f"/b/{arena.name}?cohort_of=p1")
    await play_next_season("S1")
    await becomes(zones, ["promote", "promote", None, None, "relegate"])
    await expect(page.locator("#zones span")).to_have_text(
        ["Places 1–2 go up to gold", "Place 5 goes down to bronze"]
    )
    await play_next_season("S2")
    await becomes(zones, [None, None, None, None, "relegate"])


async def test_a_tie_at_the_edge_of_a_zone_is_painted_as_the_league_reports_it(visit, arena):
    league = {"size": 4, "tiers": ["low", "high"], "promote": 1, "relegate": 1}
    await arena.create(windows=["season"], ties="shared", league=league)
    await arena.score(a=1, b=1, c=1, d=1)
    await arena.call("POST", "/seasons", {"end": "S1"})
    await arena.score(a=9, b=8, c=5, d=5)
    assert (await arena.call("GET", "/league", player="d"))["league"]["zone"] == "stay"
    page = await visit(f"/b/{arena.name}?cohort_of=d")
    await shows(page, ["1 a 9", "2 b 8", "3 c 5", "3 d 5"])
    await expect(page.locator("#standings [data-zone]")).to_have_count(0)
    await arena.score(c=6)
    await expect(row_of(page, "d")).to_have_attribute("data-zone", "relegate")
    await go_to(page, f"/overlay/{arena.name}?layout=player&player=b&cohort_of=b&period=S1")
    await expect(row_of(page, "b")).to_have_attribute("data-zone", "promote")


async def test_where_the_lowest_total_wins_a_missed_round_is_neither_a_tie_nor_a_gap(visit, arena, api):
    first, second = Arena(api, f"{arena.name}-1"), Arena(api, f"{arena.name}-2")
    for source, scores in ((first, {"both": 3, "one": 7}), (second, {"both": 4})):
        await source.create(order="asc")
        await source.score(**scores)
    await arena.create(order="asc", ties="shared", **{"from": {"boards": [f"{arena.name}-*"]}})
    page = await visit(f"/b/{arena.name}")
    await shows(page, ["1 both 7", "2 one 7"])
    await expect(page.locator("#leader-margin")).to_have_text("Leader")
    await second.call("POST", "/corrections", {"player": "both", "score": 6})
    await expect(page.locator("#leader-score")).to_have_text("9")
    await expect(page.locator("#leader-margin")).to_have_text("Leader")
    await page.goto(urljoin(page.url, f"/?after={arena.name[:-1]}"))
    await shows(page, ["1 both 9", "2 one 7"], f'[aria-label="Top three of {arena.name}"]')
    await expect(page.locator(f'[aria-label="Top three of {arena.name}"] .row .gap')).to_have_text(["", ""])


async def test_a_total_past_the_exact_range_is_marked(visit, arena, api):
    for number in (1, 2):
        source = Arena(api, f"{arena.name}-{number}")
        await source.create()
        await source.score(a=9 * 10**15, b=1)
    await arena.create(**{"from": {"boards": [f"{arena.name}-*"]}})
    page = await visit(f"/b/{arena.name}")
    await shows(page, ["1 a ≈18,000,000,000,000,000", "2 b 2"])
    await expect(page.locator("#leader")).to_have_text(re.compile(r"Leader\s+a\s+≈18,"))


async def test_a_joint_leader_whose_row_comes_first_has_passed_nobody(visit, arena):
    await arena.create(ties="shared", keep="latest")
    await arena.score(a=9, b=5, c=1)
    page = await visit(f"/b/{arena.name}")
    await shows(page, ["1 a 9", "2 b 5", "3 c 1"])
    await arena.score(a=5)
    await shows(page, ["1 b 5", "1 a 5", "3 c 1"])
    await expect(page.locator("#leader-margin")).to_have_text("Joint leader")
    await arena.score(c=6)
    await expect(page.locator("#feed li span")).to_have_text(["c passes a"])
    await arena.call("POST", "/players", [{"player": "c", "name": "Cy"}, {"player": "a", "name": "Ada"}])
    await expect(page.locator("#feed li span")).to_have_text(["Cy passes Ada"])
    await arena.call("POST", "/bans", {"player": "c"})
    await expect(page.locator("#feed li")).to_have_count(0)


async def test_a_subscore_that_was_left_out_is_a_dash_and_stays_out_of_a_correction(visit, arena):
    lap = {"name": "Lap", "order": "asc", "format": "time", "decimals": 3}
    await arena.create(subscores=[lap])
    await arena.submit({"player": "a", "score": 5}, {"player": "b", "score": 5, "subscores": [61.5]})
    page = await visit(f"/b/{arena.name}")
    for address in (None, f"/overlay/{arena.name}", await arena.console()):
        if address:
            await page.goto(urljoin(page.url, address))
        await expect(page.locator(".row .subscore")).to_have_text(["1:01.500", "–"])
    await row_of(page, "a", ".standings").get_by_role("button").click()
    await expect(page.locator("dialog").get_by_label("Lap")).to_have_value("")
    await page.get_by_label("Correct result").fill("6")
    await press(page, "Correct")
    await shows(page, ["1 a 6", "2 b 5"], ".standings")
    assert (await arena.call("GET", "/rank", player="a"))["subscores"] == [None]


async def test_the_address_of_the_current_round_moves_on_by_itself(visit, arena, api):
    first, second = Arena(api, f"{arena.name}-1"), Arena(api, f"{arena.name}-2")
    for board, player in ((first, "a"), (second, "b")):
        await board.create(title=player.upper())
        await board.score(**{player: 1})
    await arena.create(title="Cup", current=first.name, **{"from": {"boards": [f"{arena.name}-*"]}})
    pages = [await visit(f"/{path}/{arena.name}?round=current") for path in ("b", "overlay")]
    for current, title, players in (
        (first.name, "Cup · A", "a"),
        (second.name, "Cup · B", "b"),
        (None, "Cup", "ab"),
    ):
        await arena.create(current=current)
        for page in pages:
            await expect(page.locator("#title")).to_have_text(title)
            await expect(page.locator("#standings .row .name")).to_have_text([*players])
