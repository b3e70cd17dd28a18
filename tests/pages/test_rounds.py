"""Events of several rounds, made and run in the console while phones, spectators and overlays follow."""

import re

import pytest
from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, Arena, becomes, misplaced, row_of, shows
from tests.pages.console import (
    HOLDABLE_TIMERS,
    ROSTER,
    address_in,
    agree_to_questions,
    double_tap,
    downloaded,
    enter_score,
    lose_answers,
    open_tab,
    press,
)
from tests.pages.events import Event, is_in
from tests.pages.test_accessibility import violations

pytestmark = ON_ONE_LOOP

OVERALL, TEAMS = '.standings[aria-label="Overall"]', '.standings[aria-label="Teams"]'


@pytest.fixture
def running(visit, arena, api):
    """Makes `arena` an event in its first round, and opens its console."""

    async def open(role, tab="score", **options):
        event = Event(api, arena.name)
        await event.begin()
        await event.rounds.call("POST", "/players", ROSTER)
        token = (await arena.token(role, boards=[f"{arena.name}*"]))["token"]
        page = await visit(f"/host?board={arena.name}&tab={tab}#token={token}", **options)
        agree_to_questions(page)
        await is_in(page, "Round 1")
        return page

    return open


async def next_round(host, title):
    await open_tab(host, "Rounds")
    await press(host, "Next round")
    await is_in(host, title)


async def titles_of_rounds(arena):
    return [source["title"] for source in (await arena.call("GET"))["sources"]]


async def test_equal_points_with_more_wins_come_first_on_every_screen(visit, new_event, arena, api):
    host = await new_event("Several, with points for places")
    await host.get_by_label("Points for places").fill("12, 11, 10")
    await press(host, "Create board")
    await expect(host.locator("h1")).to_contain_text("Round 1")
    await arena.call("POST", "/rounds", {"after": f"{arena.name}.round-1"})
    await Arena(api, f"{arena.name}.round-1").score(ada=3, bo=2)
    await Arena(api, f"{arena.name}.round-2").score(cy=3, bo=2, ada=1)

    async def has_one_winner(page, table="#standings"):
        await shows(page, ["1 ada 22", "2 bo 22", "3 cy 12"], table)
        await expect(page.locator(f'{table} [data-medal="gold"]')).to_have_count(1)

    await has_one_winner(host, OVERALL)
    page = await visit(f"/b/{arena.name}")
    for address in (page.url, f"{page.url}?kiosk=1"):
        await page.goto(address)
        await has_one_winner(page)
        await expect(page.locator("#leader-name")).to_have_text("ada")
        await expect(page.locator("#leader-margin")).to_have_text("Leader")
    overlay = page.url.split("?")[0].replace("/b/", "/overlay/")
    for layout in ("tower", "ticker"):
        await page.goto(f"{overlay}?layout={layout}")
        await has_one_winner(page)
    await page.goto(f"{overlay}?layout=player&player=bo")
    await shows(page, ["2 bo 22"])


async def test_a_host_runs_three_rounds_with_teams_on_the_links_of_the_first(visit, new_event, board, server):
    host = await new_event("Several, with points for places")
    await host.get_by_label("Points for places").fill("10, 6, 3, 1")
    await host.get_by_label("Rounds that count").fill("2")
    await host.get_by_label("Also rank teams").check()
    await press(host, "Create board")
    await host.get_by_label("Paste the roster").fill("Name, Team\nAda, Red\nGrace, Blue\nLinus, Red\nMary,")
    await expect(host.get_by_text("Teams: Red (2), Blue (1).")).to_be_visible()
    await press(host, "Add players")
    await expect(host.locator("#toast")).to_have_text("4 players added, and teams set.")

    await open_tab(host, "Links")
    await host.get_by_label("Who is it for?").fill("Sam")
    await press(host, "Make link")
    sam = await visit(await address_in(host, "Link for Sam"), **PHONE)
    spectator = await visit(await address_in(host, "Link for spectators"))
    teams = await visit(await address_in(host, "Projector: teams"))
    await open_tab(host, "Overlay")
    await host.get_by_role("combobox", name="Standings").select_option(label="Running round")
    overlay = await visit(await address_in(host, "Overlay address"))

    # Round 1. Mary gets her team only after she has scored.
    for player, score in (("Ada", "40"), ("Grace", "30"), ("Mary", "20")):
        await enter_score(sam, player, score)
    await shows(overlay, ["1 Ada 40", "2 Grace 30", "3 Mary 20"])
    await shows(teams, ["1 Red 10", "2 Blue 6"])
    await open_tab(host, "Players")
    await press(host, "Mary no team")
    await host.get_by_label("Team", exact=True).fill("blue")
    await press(host, "Set team")
    await shows(teams, ["1 Red 10", "2 Blue 9"])

    # Round 2 comes from a file.
    await next_round(host, "Round 2")
    await is_in(sam, "Round 2")
    await expect(overlay.locator("#title")).to_have_text("Spring Cup · Round 2")
    await shows(overlay, [])
    await open_tab(host, "Results")
    await host.get_by_label("Paste results").fill("Name,Score\nGrace,9\nLinus,8\nAda,7\nMary,6")
    await expect(host.get_by_text("4 results to import")).to_be_visible()
    await press(host, "Import results")
    before_the_finale = ["1 Grace 16", "2 Ada 13", "3 Linus 6", "4 Mary 4"]
    await shows(spectator, before_the_finale)
    await shows(teams, ["1 Blue 20", "2 Red 19"])

    # Round 3 is played behind a freeze, which no round or team may give away.
    await next_round(host, "Round 3")
    await open_tab(host, "Finale")
    await press(host, "Freeze the board")
    await expect(sam.get_by_text("❄ Frozen")).to_be_visible()
    await is_in(sam, "Round 3")
    await enter_score(sam, "Ada", "5")
    await enter_score(sam, "Mary", "4")
    final = ["1 Ada 20", "2 Grace 16", "3 Mary 9", "4 Linus 6"]
    await shows(host, final, OVERALL)
    for page in (spectator, overlay, teams):
        await shows(page, before_the_finale)
    for hidden in ("round-3", "teams"):
        assert (await spectator.request.get(f"{server.url}/v1/boards/{board}.{hidden}/top")).status == 404
    await expect(host.get_by_text("Still hidden: 4 players.")).to_be_visible()
    await press(host, "Reveal next")
    await expect(overlay.locator("#spotlight")).to_contain_text("Linus finishes #4 with 6")
    await shows(teams, ["1 ? ", "2 ? ", "3 ? ", "4 Linus 6"])
    await press(host, "Thaw and show everything")
    await shows(spectator, final)
    await expect(row_of(spectator, "Ada").locator(".part")).to_have_text(["10", "3", "10"])
    await expect(spectator.locator(".dropped")).to_have_text(["3", "1"])
    await shows(overlay, ["1 Ada 5", "2 Mary 4"])
    await shows(teams, ["1 Red 29", "2 Blue 26"])

    # Every round can still be seen and downloaded.
    await open_tab(host, "Results")
    leaders = {}
    for choice in ("Overall", "Teams", "Round 2"):
        await host.get_by_label("Results of").select_option(label=choice)
        first, *_ = await downloaded(host)
        leaders[choice] = first["name"], first["score"]
    assert leaders == {"Overall": ("Ada", "20"), "Teams": ("Red", "29"), "Round 2": ("Grace", "9")}
    await shows(
        host, ["1 Grace 9", "2 Linus 8", "3 Ada 7", "4 Mary 6"], '.standings[aria-label="Chosen standings"]'
    )
    await spectator.get_by_label("Standings of").select_option(label="Round 1")
    await expect(spectator.locator("#title")).to_have_text("Spring Cup · Round 1")
    await shows(spectator, ["1 Ada 40", "2 Grace 30", "3 Mary 20"])


async def test_times_add_up_and_an_earlier_round_can_be_put_right(new_event, api, board):
    host = await new_event("Several, whose scores add up", reduced_motion="reduce", **PHONE)
    await host.get_by_label("Scores are").select_option(label="Times")
    await host.get_by_label("Decimals").select_option(label="None")
    assert await violations(host) == []
    await press(host, "Create board")
    await is_in(host, "Round 1")
    await Arena(api, f"{board}.round-1").call("POST", "/players", ROSTER)
    await open_tab(host, "Score")
    await enter_score(host, "Ada", "1:10")
    await next_round(host, "Round 2")
    assert (await violations(host), await misplaced(host)) == ([], [])
    await open_tab(host, "Score")
    await enter_score(host, "Ada", "1:00")
    await enter_score(host, "Grace", "0:50")
    await shows(host, ["1 Ada 2:10", "2 Grace 0:50"], OVERALL)

    await open_tab(host, "Rounds")
    await press(host, "Open Round 1")
    await expect(host.get_by_text("What you enter here goes to Round 1.")).to_be_visible()
    await enter_score(host, "Grace", "1:15")
    await shows(host, ["1 Grace 2:05", "2 Ada 2:10"], OVERALL)
    await press(host, "Go to the running round")
    await is_in(host, "Round 2")

    # Teams are added late, and a ban holds for every round.
    await open_tab(host, "Settings")
    await host.get_by_label("Also rank teams").check()
    await press(host, "Save event")
    await expect(host.locator(TEAMS)).to_be_attached()
    assert (await violations(host), await misplaced(host)) == ([], [])
    await open_tab(host, "Players")
    await press(host, "Ada no team")
    await host.get_by_label("Team", exact=True).fill("Red")
    await press(host, "Set team")
    await shows(host, ["1 Red 2:10"], TEAMS)
    await press(host, "Grace no team")
    await press(host, "Ban")
    await shows(host, ["1 Ada 2:10"], OVERALL)

    await open_tab(host, "Settings")
    await press(host, "Delete this event")
    await expect(host.get_by_role("heading", name="Your boards")).to_be_visible()
    left = (await api.get("/v1/boards", params={"after": board[:-1]})).json()["boards"]
    assert [each["board"] for each in left if each["board"].startswith(board)] == []


async def test_a_score_that_is_being_typed_stays_in_its_round_and_can_be_undone_from_the_next(
    running, arena, api
):
    sam = await running("submitter", **PHONE)
    await press(sam, "Ada")
    await sam.locator("form input").fill("7")
    await arena.call("POST", "/rounds", {"after": f"{arena.name}.round-1"})
    await expect(sam.get_by_text("What you enter here goes to Round 1.")).to_be_visible()
    await press(sam, "Save score")
    await is_in(sam, "Round 2")
    await enter_score(sam, "Ada", "2")
    await expect(sam.locator(f"{OVERALL} .row .part")).to_have_text(["7", "2"])
    await press(sam, "Undo 7 for Ada")
    await expect(sam.locator(f"{OVERALL} .row .part")).to_have_text(["–", "2"])


async def test_a_double_tap_starts_one_round_and_that_can_be_taken_back(running, arena):
    host = await running("host", "rounds", before=HOLDABLE_TIMERS)
    questions = []
    host.on("dialog", lambda dialog: questions.append(dialog.message))
    await double_tap(host, "Next round", host.get_by_text("Round 2 is running."))
    await press(host, "Delete Round 2")
    await is_in(host, "Round 1")
    await becomes(lambda: titles_of_rounds(arena), ["Round 1"])
    assert [question.split(".")[0].split(" and")[0] for question in questions] == [
        "Round 1 has no results yet",
        "Delete Round 2",
    ]


async def test_a_lost_answer_starts_one_round_and_the_host_is_told_that_it_began(running, arena):
    host = await running("host", "rounds")
    await lose_answers(host, "/rounds")
    await press(host, "Next round")
    await expect(host.locator("#toast")).to_have_text("Round 2 has begun.")
    assert await titles_of_rounds(arena) == ["Round 1", "Round 2"]


async def test_pressing_again_after_no_answer_starts_no_further_round(running, arena):
    host = await running("host", "rounds")
    await host.route("**/rounds*", lambda request: request.abort())
    await press(host, "Next round")
    await expect(host.locator("#toast")).to_contain_text("Press again")
    await arena.call("POST", "/rounds", {"after": f"{arena.name}.round-1"})  # The request arrives late.
    await is_in(host, "Round 2")
    await host.unroute_all()
    await press(host, "Next round")
    await expect(host.locator("#toast")).to_have_text("Round 2 has begun.")
    assert await titles_of_rounds(arena) == ["Round 1", "Round 2"]


async def test_an_event_takes_over_no_board_and_no_points_that_make_no_sense(new_event, api, board):
    await Arena(api, f"{board}.round-7").create()
    host = await new_event("Several, with points for places")
    await press(host, "Create board")
    await expect(host.get_by_role("alert")).to_have_text(re.compile("Choose another short name"))
    await host.get_by_label("Points for places").fill("3; 1,5; 1")
    await press(host, "Create board")
    await expect(host.get_by_role("alert")).to_contain_text("Write a half as 2.5")
