"""An event's rounds share one roster, one Review and one log."""

import pytest
from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, Arena, becomes, row_of, shows
from tests.pages.console import ROSTER, agree_to_questions, enter_score, open_tab, press
from tests.pages.events import Event, is_in

pytestmark = ON_ONE_LOOP

OVERALL, TEAMS = '.standings[aria-label="Overall"]', '.standings[aria-label="Teams"]'


@pytest.fixture
def cup(api, board):
    return Event(api, board)


async def paste(host, text, preview):
    await host.get_by_label("Paste the roster").fill(text)
    await expect(host.get_by_text(preview)).to_be_visible()


async def names_on(arena):
    return [line["name"] for line in (await arena.call("GET", "/players"))["players"]]


async def test_teams_that_come_late_count_in_every_round_unless_the_host_says_from_when(visit, cup):
    await cup.begin(teams=True)
    await cup.round(1).score(Ada=100, Bo=20)
    await cup.start_round(2)
    await cup.round(2).score(Ada=3, Bo=4)
    host = await visit(await cup.console(tab="players"))
    await paste(host, "Name,Team\nAda,Red", "Teams: Red (1).")
    await press(host, "Add players")
    await shows(host, ["1 Red 103"], TEAMS)

    await paste(host, "Name,Team\nBo,Blue", "Teams: Blue (1).")
    await host.get_by_label("These teams count").select_option(label="From Round 2 on")
    await press(host, "Add players")
    await shows(host, ["1 Red 103", "2 Blue 4"], TEAMS)

    await open_tab(host, "Results")
    await host.get_by_label("Paste results").fill("Name,Team,Score\nCy,RED,9")
    await expect(host.get_by_text("Teams: Red (1).")).to_be_visible()
    await press(host, "Import results")
    await shows(host, ["1 Red 112", "2 Blue 4"], TEAMS)
    await becomes(lambda: names_on(cup.round(1)), ["Ada", "Bo", "Cy"])

    await open_tab(host, "Players")
    await press(host, "Ada Red")
    await host.get_by_label("Team", exact=True).fill("blue")
    await press(host, "Set team")
    await shows(host, ["1 Red 109", "2 Blue 7"], TEAMS)


@pytest.mark.parametrize("role", ["host", "submitter"])
async def test_a_late_entrant_with_a_score_in_an_earlier_round_is_one_row(visit, cup, role):
    await cup.begin()
    await cup.start_round(2)
    page = await visit(await cup.console(role))
    await page.get_by_label("Player", exact=True).fill("Cy")
    await press(page, "Add “Cy” as a new player")
    await page.get_by_label("Score", exact=True).fill("5")
    await press(page, "Save score")
    await expect(page.locator("#toast")).to_contain_text("5 for Cy saved")

    await page.goto(f"{page.url}&round={cup.round(1).name}")
    await is_in(page, "Round 1")
    await enter_score(page, "Cy", "2")
    await shows(page, ["1 Cy 7"], OVERALL)
    await expect(page.locator("[data-action=score]")).to_contain_text(
        ["Round 1: entered", "Round 2: entered"]
    )
    await press(page, "Undo 5 for Cy")
    await shows(page, ["1 Cy 2"], OVERALL)


async def test_a_held_score_stays_in_review_when_the_next_round_starts(visit, cup):
    await cup.begin(format="time", limits={"max": 60})
    await cup.round(1).call("POST", "/scores", ROSTER[0] | {"score": 75})
    await cup.start_round(2)
    await cup.round(2).create(format="number")
    host = await visit(await cup.console(tab="review"))
    await is_in(host, "Round 2")
    await expect(host.locator(".count")).to_have_text("1")
    await expect(host.get_by_text("Round 1: above the highest allowed")).to_be_visible()
    await press(host, "Approve 1:15 for Ada")
    await shows(host, ["1 Ada 75"], OVERALL)
    await expect(host.locator(".count")).to_be_empty()


async def test_a_removed_player_gets_no_score_from_an_open_form_and_can_be_pasted_again(visit, cup):
    await cup.begin()
    await cup.rounds.call("POST", "/players", [{"player": "7", "name": "Ann"}])
    phone = await visit(await cup.console("submitter"), **PHONE)
    await press(phone, "Ann")
    await phone.get_by_label("Score", exact=True).fill("5")

    host = await visit(await cup.console(tab="players"))
    agree_to_questions(host)
    await press(host, "Ann")
    await press(host, "Remove")
    await expect(host.locator("#toast")).to_have_text("Ann removed.")
    await press(phone, "Save score")
    await expect(phone.get_by_role("alert")).to_contain_text("Ann has been taken off the roster")
    assert (await cup.round(1).call("GET", "/top"))["total"] == 0

    await paste(host, "Bib,Name\n7,Ann", "1 player to add")
    await press(host, "Add players")
    for choice, action in ("Ann", "Ban"), ("Ann banned", "Remove"):
        await press(host, choice)
        await press(host, action)
    await expect(host.get_by_role("button", name="7 banned")).to_be_visible()
    await paste(host, "Bib,Name\n7,Ann", "1 player to add")
    await press(host, "Add players")
    await press(host, "Ann banned")
    await press(host, "Unban")
    await expect(host.locator(".choice")).to_have_text(["Ann"])


async def test_an_event_whose_rounds_each_have_a_roster_is_changed_as_one_and_leaves_nothing(visit, cup):
    await cup.begin()
    await cup.round(2).create(title="Round 2")
    await cup.create(current=cup.round(2).name)
    for round in cup.round(1), cup.round(2):
        await round.call("POST", "/players", ROSTER)
        await round.score(a=2, g=1)
        await round.call("POST", "/bans", {"player": "g"})
    host = await visit(await cup.console(tab="players"))
    agree_to_questions(host)
    await press(host, "Grace banned")
    await press(host, "Unban")
    await host.locator(".choice", has_text="Ada").click()
    await host.get_by_label("Name", exact=True).fill("Ada L")
    await press(host, "Rename")
    await shows(host, ["1 Ada L 4", "2 Grace 2"], OVERALL)
    assert await names_on(cup.round(1)) == ["Ada L", "Grace"]

    await open_tab(host, "Settings")
    await press(host, "Delete this event")
    await becomes(lambda: names_on(cup.rounds), [])


async def test_a_merge_in_an_event_spares_the_same_bib_in_another(visit, cup, api):
    other = Arena(api, f"{cup.name}-other")
    await other.create()
    await other.score(**{"7": 1})
    await cup.begin()
    await cup.rounds.call("POST", "/players", [{"player": "7", "name": "Adda"}, *ROSTER])
    await cup.round(1).score(a=3)
    await cup.start_round(2)
    await cup.round(2).score(**{"7": 4})
    host = await visit(f"/host?board={cup.name}#token={(await cup.token('host', boards=['*']))['token']}")
    await row_of(host, "7", '.standings[aria-label="Round 2"]').get_by_role("button").click()
    await host.get_by_text("Merge into another player").click()
    await host.get_by_label("The player who stays").fill("ad")
    await press(host, "Ada (a)")
    await expect(host.locator(".merge .question")).to_contain_text(
        "On every round, every score of Adda (7) becomes a score of Ada (a)"
    )
    await press(host, "Merge them")
    await shows(host, ["1 Ada 7"], OVERALL)
    await expect(host.locator("[data-action=merge]").first).to_contain_text("merged by you")
    assert (await other.call("GET", "/rank", player="7"))["score"] == 1
