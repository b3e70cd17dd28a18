"""The page of a league's cohort."""

import pytest
from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, becomes, is_uncovered, row_of, shows

pytestmark = ON_ONE_LOOP

PAIRS = {"size": 2, "tiers": ["low", "high"], "promote": 1, "relegate": 1}


async def test_a_cohort_of_over_a_hundred_is_shown_whole_with_its_player_in_sight(visit, arena):
    await arena.create(windows=["season"], league=PAIRS | {"size": 150, "promote": 140, "relegate": 10})
    for ended in ("S1", None):
        await arena.fill(300)
        if ended:
            await arena.call("POST", "/seasons", {"end": ended})
    page = await visit(f"/b/{arena.name}?cohort_of=p120")
    await expect(page.locator("#standings .row")).to_have_count(150)
    await expect(page.locator('#standings [data-zone="relegate"]')).to_have_count(10)
    await expect(page.locator("#zones")).to_have_text("Places 141–150 go down to low")
    await becomes(lambda: is_uncovered(row_of(page, "p120", "#neighbours")), True)
    await expect(row_of(page, "p120", "#neighbours")).to_have_css("opacity", "1")
    await expect(page.get_by_role("button", name="Stop following")).to_be_hidden()

    kiosk = await visit(f"/b/{arena.name}?cohort_of=p120&kiosk=1&page=3600")
    await expect(kiosk.locator("#zones")).to_have_text("Places 141–150 go down to low")


async def test_it_names_the_leagues_window_and_leads_to_all_time_and_back(visit, arena):
    await arena.create(windows=["all", "weekly"], league=PAIRS)
    await arena.fill(3)
    page = await visit(f"/b/{arena.name}?cohort_of=p3")
    await expect(page.locator("#summary")).to_contain_text("Weekly")
    await expect(page.get_by_label("Window")).to_have_value("weekly")
    await page.get_by_label("Window").select_option("All time")
    await shows(page, ["1 p1 30", "2 p2 20", "3 p3 10"])
    await expect(page.locator("#followed")).to_contain_text("#3 of 3")
    await page.get_by_label("Group").select_option("Own cohort")
    await shows(page, ["1 p3 10"])
    await page.get_by_label("Group").select_option("Everyone")
    await shows(page, ["1 p1 30", "2 p2 20", "3 p3 10"])
    await expect(page.get_by_label("Window")).to_have_value("weekly")


async def test_a_period_in_the_address_is_enough_to_name_its_window_and_call_it_final(visit, arena):
    await arena.create(windows=["all", "season"], league=PAIRS, grace="PT0S")
    await arena.fill(2)
    await arena.call("POST", "/seasons", {"end": "S1"})
    page = await visit(f"/b/{arena.name}?cohort_of=p1&period=S1")
    await expect(page.locator("#summary")).to_contain_text("Season S1")
    await expect(page.locator("#connection")).to_have_text("Final")
    await expect(page.get_by_label("Period")).to_have_value("S1")


async def test_a_player_with_no_seat_is_told_how_to_get_one(visit, arena):
    await arena.create(windows=["weekly"], league=PAIRS)
    await arena.fill(2)
    page = await visit(f"/b/{arena.name}?cohort_of=late")
    await expect(page.locator("#notice")).to_contain_text("Not in a cohort")
    await arena.score(late=1)
    await shows(page, ["1 late 1"])


@pytest.mark.parametrize("query", ["cohort_of=p1&window=all", "window=daily", "period=soon"])
async def test_an_address_of_standings_that_the_board_lacks_offers_those_that_it_has(visit, arena, query):
    await arena.create(windows=["all", "weekly"], league=PAIRS)
    await arena.fill(2)
    page = await visit(f"/b/{arena.name}?{query}")
    await expect(page.locator("#notice")).to_contain_text("has no such standings")
    await page.get_by_role("link", name="Show the current standings").click()
    await shows(page, ["1 p1 20", "2 p2 10"])
