"""What a host types is read as they meant it, or refused in the words of the form."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, becomes, row_of
from tests.pages.console import ROSTER, enter_score, open_tab, press, type_score
from tests.pages.events import Event, is_in

pytestmark = ON_ONE_LOOP


async def refuses(page, words):
    await expect(page.get_by_role("alert").filter(has_text=words)).to_have_text(words)


async def ticked(page):
    return await page.locator(".choice[aria-description]").all_text_contents()


async def test_refusals_use_the_labels_of_the_form(visit, arena):
    await arena.create()
    await arena.call("POST", "/players", ROSTER)
    page = await visit(await arena.console())
    await type_score(page, "Ada", "1.5")
    await refuses(page, "This board takes only whole numbers. A host can allow “Decimals” in Settings.")

    await open_tab(page, "Settings")
    await page.get_by_text("Clock and attempts").click()
    await page.get_by_label("Attempts for each player").fill("99999999999")
    await press(page, "Save settings")
    await refuses(page, "“Attempts for each player” can be at most 1,000,000,000.")

    await page.get_by_text("New webhook").click()
    await page.get_by_label("Webhook address").fill("http://hooks.example/news")
    await press(page, "Add webhook")
    await refuses(page, "“Webhook address” must start with https://.")


async def test_a_round_that_has_been_deleted_is_not_called_by_its_short_name(visit, api, board):
    event = Event(api, board)
    await event.begin()
    await event.rounds.call("POST", "/players", ROSTER)
    await event.start_round(2)
    sam = await visit(await event.console("submitter"))
    await press(sam, "Ada")
    await sam.locator("form input").fill("7")
    await event.call("PUT", body={"current": event.round(1).name})
    await event.round(2).call("DELETE")
    await press(sam, "Save score")
    await refuses(sam, "That board or round is no longer there. Someone may have deleted it.")
    await press(sam, "Change player")
    await is_in(sam, "Round 1")


async def test_undoing_a_score_of_a_merged_player_says_what_to_do_instead(visit, arena, api):
    await arena.create()
    await arena.call("POST", "/players", ROSTER)
    sam = await visit(await arena.console("submitter"), **PHONE)
    await enter_score(sam, "Ada", "3")
    await api.post("/v1/players/merge", json={"from": "a", "into": "g", "boards": [arena.name]})
    await expect(sam.locator("[data-action=merge]").first).to_be_visible()
    await sam.get_by_role("button", name="Undo 3").click()
    await expect(sam.locator("#toast")).to_contain_text("merged into another. A host can tap that one")


async def test_a_limit_on_times_is_typed_as_a_time(visit, arena, server):
    page = await visit(f"/host#token={server.key}")
    await page.get_by_label("Title").fill("Laps")
    await page.get_by_label("Short name").fill(arena.name)
    await page.get_by_label("Scores are").select_option(label="Times")
    await page.get_by_text("Hold unlikely scores").click()
    for label, typed in {
        "score below": "45,5",
        "score above": "1:00:00",
        "jump of more than": "1:75",
    }.items():
        await page.get_by_label(label).press_sequentially(typed)
    await press(page, "Create board")
    await refuses(page, "“Hold a jump of more than”: type a time such as 1:30 or 1:23.456, or seconds.")
    await page.get_by_label("jump of more than").clear()
    await page.get_by_label("jump of more than").press_sequentially("1:30")
    await press(page, "Create board")
    await open_tab(page, "Settings")
    assert (await arena.call("GET"))["limits"] == {"min": 45.5, "max": 3600, "max_gain": 90}
    await expect(page.get_by_label("jump of more than")).to_have_value("1:30")
    await expect(page.get_by_label("score above")).to_have_value("1:00:00")


async def test_a_name_of_spaces_is_no_name(visit, arena):
    await arena.create()
    await arena.submit(ROSTER[0] | {"score": 5})
    page = await visit(await arena.console())
    await row_of(page, "a", ".standings").get_by_role("button").click()
    for blank in "   ", "\u200b\u3164":
        await page.get_by_label("Name", exact=True).fill(blank)
        await press(page, "Rename")
        await expect(page.get_by_role("dialog").locator("input:invalid")).to_be_focused()
    assert (await arena.call("GET", "/rank", player="a"))["name"] == "Ada"


async def test_a_scorekeeper_sees_who_has_a_score_in_this_round(visit, api, board):
    event = Event(api, board)
    await event.begin()
    await event.rounds.call("POST", "/players", ROSTER)
    await event.round(1).score(g=1)
    sam = await visit(await event.console("submitter"), **PHONE)
    await becomes(lambda: ticked(sam), ["Grace"])
    await event.start_round(2)
    await is_in(sam, "Round 2")
    await enter_score(sam, "Ada", "3")
    await becomes(lambda: ticked(sam), ["Ada"])
    await press(sam, "Undo 3 for Ada")
    await becomes(lambda: ticked(sam), [])


async def test_during_a_freeze_only_a_scorekeepers_own_new_scores_are_ticked(visit, arena):
    await arena.create()
    await arena.call("POST", "/players", ROSTER)
    await arena.call("POST", "/freeze")
    await arena.score(g=1)
    sam = await visit(await arena.console("submitter"), **PHONE)
    await enter_score(sam, "Ada", "3")
    await becomes(lambda: ticked(sam), ["Ada"])


async def test_a_typed_bib_is_shown_beside_each_name_that_it_finds(visit, arena):
    await arena.create()
    names = {"112": "Ada", "12": "Sean O’Brien", "7": "Grace"}
    await arena.call("POST", "/players", [{"player": bib, "name": name} for bib, name in names.items()])
    sam = await visit(await arena.console("submitter"), **PHONE)
    await sam.get_by_label("Player", exact=True).fill("12")
    await expect(sam.locator(".choice")).to_have_text(["Sean O’Brien (12)", "Ada (112)"])
    await sam.get_by_label("Player", exact=True).fill("sean  o'brien")
    await expect(sam.locator(".choice")).to_have_text(["Sean O’Brien"])
