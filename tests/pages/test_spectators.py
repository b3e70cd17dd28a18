"""What a spectator meets in the course of an event: bans, new rounds, small screens."""

import re

import pytest
from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, becomes, is_uncovered, row_of, screen, shows
from tests.pages.events import Event
from tests.pages.test_board import ahead

pytestmark = ON_ONE_LOOP


async def test_a_ban_and_an_unban_change_no_lead(visit, arena):
    async def ban(player, standings):
        await arena.call("POST", "/bans", {"player": player})
        await shows(page, standings)

    async def unban(player, standings):
        await arena.call("DELETE", "/bans", player=player)
        await shows(page, standings)

    await arena.create()
    await arena.score(cheat=99, a=30, b=20)
    await arena.call("POST", "/bans", {"player": "cheat"})
    page = await visit(f"/b/{arena.name}")
    await shows(page, ["1 a 30", "2 b 20"])
    await unban("cheat", ["1 cheat 99", "2 a 30", "3 b 20"])
    await ban("cheat", ["1 a 30", "2 b 20"])
    await unban("cheat", ["1 cheat 99", "2 a 30", "3 b 20"])
    await arena.score(b=100)
    await expect(page.locator("#feed li span")).to_have_text(["b passes cheat"])
    await ban("b", ["1 cheat 99", "2 a 30"])
    await expect(page.locator("#feed li")).to_have_count(0)
    await unban("b", ["1 b 100", "2 cheat 99", "3 a 30"])
    await arena.score(a=101)
    await expect(page.locator("#feed li span")).to_have_text(["a passes b", "b passes cheat"])


async def test_a_ban_in_a_team_changes_no_lead_of_the_teams(visit, api, board):
    cup = Event(api, board)
    await cup.begin(teams=True)

    async def score(player, score, team):
        await cup.round(1).submit({"player": player, "score": score, "groups": [team]})

    for result in ("a", 3, "Reds"), ("b", 5, "Blues"), ("c", 4, "Reds"):
        await score(*result)
    page = await visit(f"/b/{board}?round=teams")
    await shows(page, ["1 Reds 7", "2 Blues 5"])
    await cup.rounds.call("POST", "/bans", {"player": "c"})
    await shows(page, ["1 Blues 5", "2 Reds 3"])
    await cup.rounds.call("DELETE", "/bans", player="c")
    await shows(page, ["1 Reds 7", "2 Blues 5"])
    await score("b", 9, "Blues")
    await expect(page.locator("#feed li span")).to_have_text(["Blues passes Reds"])


async def test_a_followed_players_score_is_spelled_as_the_standings_on_screen_spell_it(visit, api, board):
    cup = Event(api, board)
    await cup.round(1).create(order="asc", format="time")
    await cup.create(current=cup.round(1).name, **{"from": {"boards": [cup.rounds.name], "points": [25]}})
    await cup.round(1).score(a=61)
    page = await visit(f"/b/{board}?round=current&player=a", **PHONE | screen(320, 568))
    await expect(page.locator("#followed .result")).to_have_text("· 1:01")
    await cup.call("POST", "/freeze")
    await expect(page.locator("#followed .result")).to_have_text("· 25")
    await expect(page.locator("#followed .result")).to_be_visible()


async def test_a_newcomer_who_is_revealed_takes_the_lead_however_old_their_score(visit, arena):
    await arena.create()
    await arena.score(a=1)
    await arena.call("POST", "/freeze")
    await arena.score(b=2)
    page = await visit(f"/b/{arena.name}")
    await shows(page, ["1 a 1"])
    await arena.call("POST", "/thaw")
    await expect(page.locator("#feed li span")).to_have_text(["b passes a"])


async def test_the_gap_to_the_leader_is_on_every_page_of_a_kiosk(visit, arena):
    await arena.create()
    await arena.fill(4)
    page = await visit(f"/b/{arena.name}?kiosk=1&rows=2&page=3600", clock=True)
    await shows(page, ["1 p1 40", "2 p2 30"])
    await page.clock.fast_forward(3_600_000)
    await expect(page.locator("#standings .row .gap")).to_have_text(["−20", "−30"])
    await arena.score(p2=100)
    await expect(page.locator("#standings .row .gap")).to_have_text(["−80", "−90"])


async def test_focus_stays_in_the_standings_when_its_row_or_every_row_leaves(visit, arena):
    def name_of(player):
        return row_of(page, player).get_by_role("button")

    await arena.create(windows=["season"])
    await arena.fill(3)
    page = await visit(f"/b/{arena.name}")
    await name_of("p2").focus()
    for banned, focused in ("p2", "p3"), ("p3", "p1"):
        await arena.call("POST", "/bans", {"player": banned})
        await expect(name_of(focused)).to_be_focused()
    await arena.call("POST", "/seasons", {"end": "S1"})
    await expect(page.locator("#notice")).to_contain_text("No scores yet")
    await arena.score(new=1)
    await expect(name_of("new")).to_be_focused()
    await page.keyboard.press("Enter")
    await page.get_by_role("button", name="Stop following").press("Enter")
    await expect(name_of("new")).to_be_focused()


async def test_a_followed_player_with_no_score_here_is_never_shown_by_id(visit, api, arena):
    cup = Event(api, f"{arena.name}-cup")
    await cup.begin()
    await arena.create(windows=["season"])
    for board in arena, cup.round(1):
        await board.submit({"player": "u-17", "name": "Ada", "score": 1})
    await arena.call("POST", "/seasons", {"end": "S1"})
    await cup.start_round(2)
    page = await visit("/")
    for address in (f"{cup.name}?round=current&", f"{cup.round(2).name}?", f"{arena.name}?"):
        await page.goto(f"{api.base_url}/b/{address}player=u-17")
        await expect(page.locator("#followed")).to_have_text("Following Ada · no score here yet")
    await page.goto(f"{api.base_url}/b/{arena.name}?player=u-18")
    await expect(page.locator("#followed")).to_have_text("Following a player · no score here yet")


async def test_a_private_board_asks_for_its_link_and_a_link_to_another_is_called_wrong(visit, arena):
    await arena.create(public=False)
    page = await visit(f"/b/{arena.name}")
    await expect(page.locator("#notice")).to_contain_text("private, you need its link")
    other = await arena.token("viewer", boards=["another"])
    await page.goto(f"{page.url}#token={other['token']}")
    await expect(page.locator("#notice")).to_contain_text("This link does not open")


@pytest.mark.parametrize("height", [480, 568])
async def test_on_the_smallest_phone_the_following_panel_leaves_the_leaders_in_sight(visit, arena, height):
    await arena.create(title="Thursday night quiz", windows=["weekly", "all"], subscores=[{"name": "Bonus"}])
    await arena.fill(30)
    await arena.submit({"player": "me", "name": "Maximilian Mustermann", "score": 15})
    page = await visit(f"/b/{arena.name}?player=me", **PHONE | screen(320, height))
    await expect(page.get_by_label("Period")).to_be_visible()
    await expect(page.locator("#followed")).to_contain_text("#30 of 31")
    await becomes(lambda: is_uncovered(row_of(page, "p1")), True)
    assert (await page.locator("#following").bounding_box())["height"] < height / 6


@pytest.mark.parametrize("window", ["all", "weekly"])
async def test_a_board_that_closes_is_called_ended_and_then_final_and_resets_no_more(visit, arena, window):
    await arena.create(windows=[window], closes_at=ahead(seconds=600))
    await arena.score(a=1)
    page = await visit(f"/b/{arena.name}")
    await shows(page, ["1 a 1"])
    await expect(page.get_by_role("timer")).to_have_text([re.compile("Time left")])
    await arena.create(closes_at=ahead(seconds=1))
    await expect(page.locator("#connection")).to_have_text("Ended")
    await arena.create(grace="PT0S")
    await expect(page.locator("#connection")).to_have_text("Final")
    await shows(page, ["1 a 1"])


async def test_the_boards_colour_reaches_every_screen_whose_address_gives_none(visit, api, board):
    cup = Event(api, board)
    await cup.begin()
    page, overlay = [await visit(f"/{path}/{board}?round=current") for path in ("b", "overlay")]
    await cup.create(accent="#ff0080")
    await expect(page.locator(".masthead")).to_have_css("border-bottom-color", "rgb(255, 0, 128)")
    await expect(overlay.locator("header")).to_have_css("border-left-color", "rgb(255, 0, 128)")
    await overlay.goto(f"{overlay.url}&accent=00ff00")
    await expect(overlay.locator("#title")).to_contain_text("Cup")
    await expect(overlay.locator("header")).to_have_css("border-left-color", "rgb(0, 255, 0)")
