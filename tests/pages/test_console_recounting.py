"""A host changes their mind about how scores count, or puts results right after scoring has closed."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, Arena, becomes, row_of, shows
from tests.pages.console import ROSTER, agree_to_questions, enter_score, open_tab, press
from tests.pages.events import Event

pytestmark = ON_ONE_LOOP

OVERALL = '.standings[aria-label="Overall"]'


async def enter(board, **scores):
    for player, own in scores.items():
        for score in own:
            await board.call("POST", "/scores", {"player": player, "score": score}, log=True)


async def save(page, **choices):
    labels = {"order": "The winner has", "keep": "With several scores", "decimals": "Decimals"}
    for field, choice in choices.items():
        await page.get_by_label(labels[field]).select_option(label=choice)
    await press(page, "Save settings")


async def test_a_board_with_scores_is_ranked_again_once_the_host_has_agreed(visit, arena):
    await arena.create()
    await enter(arena, Ada=[5, 9], Grace=[7, 8])
    page = await visit(await arena.console(tab="settings"))
    async with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        await save(page, keep="They add up", decimals="0.1")
    assert "Places may change" in (await asked.value).message
    assert (await arena.call("GET"))["keep"] == "best"
    agree_to_questions(page)
    await save(page)
    await shows(page, ["1 Grace 15.0", "2 Ada 14.0"], ".standings")
    await save(page, decimals="None")
    await expect(page.get_by_role("alert").first).to_contain_text("“Decimals” cannot be lowered")


async def test_lap_times_that_a_game_sent_under_highest_wins_are_put_right(visit, arena):
    await arena.create()
    for laps in {"Ada": 62, "Grace": 70}, {"Ada": 89, "Grace": 65}:
        await arena.score(**laps)
    page, asked = await visit(await arena.console(tab="settings")), []
    page.on("dialog", lambda dialog: asked.append(dialog.message))
    agree_to_questions(page)
    await save(page, order="The lowest")
    await shows(page, ["1 Ada 62", "2 Grace 70"], ".standings")
    assert "Rank by those that are left?" in asked[1]


async def test_where_scores_add_up_every_round_and_the_teams_follow(visit, api, board):
    event = Event(api, board)
    await event.begin(teams=True)
    await event.rounds.call("PUT", "/teams", [{"player": p, "team": p[0]} for p in ("Ada", "Grace")])
    await enter(event.round(1), Ada=[5, 9], Grace=[7])
    await event.start_round(2)
    await enter(event.round(2), Ada=[1], Grace=[1])
    page = await visit(await event.console(tab="settings"))
    agree_to_questions(page)
    await shows(page, ["1 Ada 10", "2 Grace 8"], OVERALL)
    await save(page, order="The lowest", decimals="0.1")
    await expect(page.locator("#toast")).to_have_text("Settings saved.")
    await shows(page, ["1 Ada 6.0", "2 Grace 8.0"], OVERALL)
    await shows(page, ["1 A 6.0", "2 G 8.0"], '.standings[aria-label="Teams"]')


async def test_where_places_give_points_the_host_chooses_one_round_or_all(visit, api, board):
    event = Event(api, board)
    await event.begin()
    await event.call("PUT", body={"from": {"boards": [event.rounds.name], "points": [10, 1]}})
    await enter(event.round(1), Ada=[5], Grace=[7])
    await event.start_round(2)
    await enter(event.round(2), Ada=[5], Grace=[7])
    page = await visit(await event.console(tab="settings"))
    agree_to_questions(page)

    async def settings(field):
        return [(await each.call("GET"))[field] for each in (event.round(1), event.round(2), event)]

    await save(page, decimals="0.1")
    await becomes(lambda: settings("decimals"), [0, 1, 0])
    await expect(page.locator("#toast")).to_have_text("Settings saved.")
    await page.get_by_label("holds in every round").check()
    await save(page, order="The lowest")
    await shows(page, ["1 Ada 20", "2 Grace 2"], OVERALL)
    assert await settings("order") == ["asc", "asc", "desc"]


async def test_results_can_be_put_right_after_scoring_has_closed(visit, arena):
    async def state():
        return (await arena.call("GET", "/periods"))["periods"][0]["state"]

    await arena.create(grace="PT0S")
    await arena.call("POST", "/players", ROSTER)
    await enter(arena, a=[5])
    await arena.create(closes_at="2020-01-01T00:00:00Z")
    await becomes(state, "final")
    page = await visit(await arena.console())
    agree_to_questions(page)
    await row_of(page, "a", ".standings").get_by_role("button").click()
    await page.get_by_label("Correct result").fill("6")
    await press(page, "Correct")
    await shows(page, ["1 Ada 6"], ".standings")
    await press(page, "Open it again")
    await expect(page.get_by_text("Scoring has closed.")).to_be_hidden()
    await open_tab(page, "Score")
    await enter_score(page, "Grace", "7")


async def test_a_players_next_tier_is_set_on_their_page(visit, api, board):
    league = Arena(api, board)
    await league.create(windows=["weekly"], league={"size": 5, "tiers": ["bronze", "gold"]})
    await league.score(ada=1)
    page = await visit(f"/host?player=ada#token={(await league.token('host'))['token']}")
    await page.locator("details.result summary").click()
    await page.get_by_label("Next tier").select_option("gold")
    await press(page, "Set tier")
    await expect(page.locator("#toast")).to_have_text("Tier saved.")
    assert (await league.call("GET", "/league", player="ada"))["next_tier"] == "gold"
