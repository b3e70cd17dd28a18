"""The console's named formats, penalties, and what the standings say of equal totals."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, Arena, becomes, misplaced, row_of, shows
from tests.pages.console import open_tab, press
from tests.pages.events import Event
from tests.pages.test_accessibility import violations
from tests.pages.test_rounds import OVERALL

pytestmark = ON_ONE_LOOP


async def create(host, round="Round 1"):
    await press(host, "Create board")
    await expect(host.locator("h1")).to_contain_text(round)


async def test_a_regatta_is_scored_by_low_points_and_the_standings_say_who_won_a_tie(
    visit, new_event, api, board
):
    host, event = await new_event("Several, with low points and discards"), Event(api, board)
    await expect(host.get_by_label("A missed round counts as")).to_be_hidden()
    await host.get_by_text("Missed rounds, ties and classes").click()
    assert await violations(host) == []
    await create(host)
    for number in 1, 2:
        await event.start_round(number + 1)
    await event.round(1).score(ada=1, bo=2, cy=3)
    await event.round(2).score(bo=1, ada=2, cy=3)
    await event.round(3).score(cy=1, bo=2)
    pages = [await visit(f"/b/{board}", reduced_motion="reduce", **size) for size in ({}, PHONE)]
    await shows(pages[0], ["1 bo 3.0", "2 ada 3.0", "3 cy 4.0"])
    await event.call("POST", "/adjustments", {"player": "cy", "amount": 2, "reason": "Late"})
    for page in pages:
        await shows(page, ["1 bo 3.0", "2 ada 3.0", "3 cy 6.0"])
        await expect(row_of(page, "bo").locator(".name")).to_have_attribute(
            "data-note", "Ahead: later rounds"
        )
        await expect(row_of(page, "ada").locator(".dropped")).to_have_text("[4.0]")
        await expect(row_of(page, "cy").locator(".part").last).to_have_text("+2.0")
        assert await misplaced(page) == []

    await open_tab(host, "Settings")
    await host.get_by_label("Discards").fill("0")
    await press(host, "Save event")
    await shows(page, ["1 bo 5.0", "2 ada 7.0", "3 cy 9.0"])
    await expect(page.locator("[data-note]")).to_have_count(0)


async def test_summed_times_make_timed_rounds(new_event, arena):
    await create(await new_event("Several, whose times add up"))
    settings = await arena.call("GET")
    assert (settings["format"], settings["order"], settings["decimals"]) == ("time", "asc", 3)


async def test_a_rolling_total_is_made_from_a_daily_round(new_event, api, board):
    host, event = await new_event("Every day, with a rolling total", **PHONE), Event(api, board)
    await host.get_by_label("Days in the total").fill("30")
    await create(host, "Today")
    assert (await event.call("GET"))["from"]["last"] == 30
    for score in 2, 3:
        await event.round(1).score(ada=score)
    await shows(host, ["1 ada 5"], OVERALL)


async def test_a_host_gives_a_player_a_penalty_and_withdraws_it_and_gives_a_team_a_bonus(visit, api, board):
    event, teams = Event(api, board), Arena(api, f"{board}.teams")
    await event.begin(teams=True)
    await event.round(1).submit({"player": "ada", "score": 10, "groups": ["red"]})
    token = (await event.token("host"))["token"]

    def leading_score(arena):
        async def read():
            return [entry["score"] for entry in (await arena.call("GET", "/top"))["entries"]]

        return read

    async def give(within, kind):
        await within.get_by_text("Give a penalty or a bonus").click()
        await within.get_by_label("Give", exact=True).select_option(label=kind)
        await within.get_by_label("Points", exact=True).fill("3")
        await within.get_by_label("Reason").fill("<b>Jumped</b> the start")
        await press(within, "Give it")

    await becomes(leading_score(teams), [10])
    host = await visit(f"/host?player=ada#token={token}", **PHONE)
    result = host.locator(f'.result[data-board="{board}"]')
    await result.locator("summary").first.click()
    await give(result, "A penalty")
    await expect(result.get_by_role("listitem").filter(has_text="Penalty of 3")).to_contain_text(
        "<b>Jumped</b>"
    )
    await becomes(leading_score(event), [7])
    await press(result, "Withdraw")
    await becomes(leading_score(event), [10])

    host = await visit(f"/host?board={board}&tab=settings#token={token}")
    await host.get_by_text("Penalties and bonuses for teams").click()
    await host.get_by_label("Team", exact=True).select_option("red")
    await give(host, "A bonus")
    await becomes(leading_score(teams), [13])
    await expect(host.get_by_text("Bonus of 3")).to_be_visible()
