"""The console's overlay tab makes only addresses that show what it says."""

import re

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, becomes, shows
from tests.pages.events import Event

pytestmark = ON_ONE_LOOP


async def cup_with_teams(api, name):
    cup = Event(api, name)
    await cup.begin(teams=True)
    await cup.round(1).submit(
        {"player": "ada", "score": 9, "groups": ["Reds"]}, {"player": "bo", "score": 5, "groups": ["Blues"]}
    )
    return cup


async def test_where_teams_are_shown_the_player_layout_offers_teams(visit, api, board):
    cup = await cup_with_teams(api, board)
    page = await visit(await cup.console(tab="overlay"))
    preview = page.frame_locator("iframe")
    await page.get_by_label("Layout").select_option("player")
    await page.get_by_label("Player", exact=True).select_option("bo")
    await page.get_by_label("Standings").and_(page.locator("select")).select_option("Teams")
    teams = page.get_by_label("Team", exact=True)
    await expect(teams.locator("option")).to_have_text(["Whoever leads", "Blues", "Reds"])
    await shows(preview, ["1 Reds 9"])
    await teams.select_option("Blues")
    await shows(preview, ["2 Blues 5"])


async def test_it_takes_no_more_rows_than_the_layout_shows(visit, arena):
    await arena.create()
    page = await visit(await arena.console(tab="overlay"))
    await page.get_by_label("Layout").select_option("ticker")
    rows = page.get_by_label("Rows (up to 10)")
    await rows.fill("20")
    await rows.blur()
    await expect(rows).to_have_value("10")
    await expect(page.get_by_label("Overlay address", exact=True)).to_have_value(re.compile("rows=10&"))


async def test_a_title_belongs_to_the_standings_that_it_was_typed_for(visit, api, board):
    cup = await cup_with_teams(api, board)
    page = await visit(await cup.console(tab="overlay"))
    standings = page.get_by_label("Standings").and_(page.locator("select"))
    title = page.frame_locator("iframe").locator("#title")
    await standings.select_option("Running round")
    await page.get_by_label("Title").fill("Music round")
    await page.get_by_label("Title").blur()
    for choice, shown in (
        ("Running round", "Music round"),
        ("Overall", "Cup"),
        ("Running round", "Music round"),
    ):
        await standings.select_option(choice)
        await expect(title).to_have_text(shown)


async def test_a_frozen_event_shows_its_overall_standings_under_its_own_title(visit, api, board):
    cup = await cup_with_teams(api, board)
    page = await visit(f"/overlay/{cup.name}?round=teams&layout=player&player=Blues&title=Our+team")
    for action, title, row in ("/freeze", "Cup", "1 ada 9"), ("/thaw", "Our team", "2 Blues 5"):
        await becomes(page.locator(".row").count, 1)
        await cup.call("POST", action)
        await expect(page.locator("#title")).to_have_text(title)
        await shows(page, [row])


async def test_the_colour_is_the_boards_until_another_is_picked(visit, arena):
    await arena.create(accent="#ff0080")
    page = await visit(await arena.console(tab="overlay"))
    address, colour = page.get_by_label("Overlay address", exact=True), page.get_by_label("Accent colour")
    await expect(colour).to_have_value("#ff0080")
    assert "accent" not in await address.input_value()
    await colour.fill("#00ff00")
    await expect(address).to_have_value(re.compile("accent=00ff00"))
