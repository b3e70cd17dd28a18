"""The console, beyond the main path that test_event.py takes."""

from playwright.async_api import expect

from tests.pages.browser import CLOSED_PORT, ON_ONE_LOOP, PHONE, becomes, row_of, shows
from tests.pages.console import ROSTER, agree_to_questions, enter_score, open_tab, press, type_score

pytestmark = ON_ONE_LOOP


async def test_a_wrong_key_is_explained_and_the_admin_key_signs_in(visit, server):
    page = await visit("/host")
    await page.get_by_label("Your link").fill("wrong ✓")
    await press(page, "Sign in")
    await expect(page.get_by_role("alert")).to_contain_text("not valid")
    await page.get_by_label("Your link").fill(f" {server.key} ")
    await press(page, "Sign in")
    await press(page, "Sign out")  # Its question is dismissed.
    await page.reload()
    agree_to_questions(page)
    await press(page, "Sign out")
    await expect(page.get_by_label("Your link")).to_be_visible()
    assert server.key not in await page.evaluate("JSON.stringify([localStorage, sessionStorage])")


async def test_creating_a_board_never_changes_one_of_the_same_name(visit, arena, server):
    await arena.create(title="First")
    page = await visit(f"/host#token={server.key}")
    await page.get_by_label("Title").fill("Second")
    await page.get_by_label("Short name").fill(arena.name)
    await press(page, "Create board")
    await expect(page.get_by_role("alert")).to_contain_text("already called")
    assert (await arena.call("GET"))["title"] == "First"


async def test_a_score_saved_during_an_outage_is_kept_on_screen_and_counts_once(
    visit, arena, network, server
):
    await arena.create(keep="sum")
    await arena.call("POST", "/players", ROSTER)
    page = await visit(network.origin + await arena.console("submitter"), **PHONE)
    await expect(page.locator(".choice")).to_have_count(2)
    await press(page, "Ada")
    await page.get_by_label("Score to add").fill("10")
    await expect(page.get_by_text("Reads as 10")).to_be_visible()
    network.point_at(CLOSED_PORT)
    await press(page, "Save score")
    await expect(page.get_by_role("alert")).to_contain_text("did not answer")
    network.drop_reply(b'"score":10')
    network.point_at(server.port)
    await press(page, "Save score")
    await expect(page.locator("#toast")).to_contain_text("saved")
    assert (network.dropped, (await arena.call("GET", "/rank", player="a"))["score"]) == (1, 10)


async def test_a_scorekeeper_adds_a_latecomer_and_may_undo_only_their_own(visit, arena):
    await arena.create()
    await arena.call("POST", "/scores", {"player": "a", "name": "Ada", "score": 5}, log=True)
    page = await visit(await arena.console("submitter"), **PHONE)
    await page.get_by_label("Player", exact=True).fill("Zoë")
    await type_score(page, "Add “Zoë” as a new player", "7")
    await shows(page, ["1 Zoë 7", "2 Ada 5"], ".standings")
    await expect(page.locator("[data-action=score]")).to_have_count(2)
    await expect(page.get_by_role("button", name="Undo")).to_have_accessible_name("Undo 7 for Zoë")
    await expect(page.get_by_role("navigation")).to_have_count(0)


async def test_a_host_corrects_renames_bans_unbans_and_rejects(visit, arena):
    await arena.create(limits={"max": 100})
    await arena.submit(*(player | {"score": 50} for player in ROSTER), {"player": "g", "score": 999})
    page = await visit(await arena.console(tab="players"))

    await row_of(page, "a", ".standings").get_by_role("button").click()
    await page.get_by_label("Correct result").fill("40")
    await press(page, "Correct")
    await shows(page, ["1 Grace 50", "2 Ada 40"], ".standings")
    await row_of(page, "a", ".standings").get_by_role("button").click()
    await page.get_by_label("Name", exact=True).fill("Ada L")
    await press(page, "Rename")
    await page.locator(".choice", has_text="Ada L").click()
    await press(page, "Ban")
    await shows(page, ["1 Grace 50"], ".standings")
    await page.locator(".choice", has_text="banned").click()
    await press(page, "Unban")
    await open_tab(page, "Review")
    await press(page, "Reject 999 for Grace")
    await expect(page.get_by_text("No scores are waiting.")).to_be_visible()
    await shows(page, ["1 Grace 50", "2 Ada L 40"], ".standings")
    await open_tab(page, "Score")
    await page.get_by_label("Also list names and teams").check()
    verbs = ["rejected by you", "unbanned by you", "banned by you", "named by you", "corrected by you"]
    await expect(page.locator("[data-action]")).to_contain_text(verbs)


async def test_settings_are_saved_in_the_hosts_time_zone_and_refusals_are_shown(visit, arena):
    await arena.create()
    await arena.call("POST", "/players", ROSTER)
    page = await visit(await arena.console(tab="settings"), timezone_id="Asia/Tokyo")
    await page.get_by_text("Clock and attempts").click()
    await page.get_by_label("Closes at").fill("2099-01-02T18:00")
    await page.get_by_label("Attempts for each player").fill("1")
    await press(page, "Save settings")
    await expect(page.get_by_role("timer")).to_contain_text("Time left")
    assert (await arena.call("GET"))["closes_at"].startswith("2099-01-02T09:00:00")
    await open_tab(page, "Score")
    await enter_score(page, "Ada", "1")
    await type_score(page, "Ada", "2")
    await expect(page.get_by_role("alert")).to_contain_text("Ada has no attempts left.")
    await arena.call("PUT", body={"closes_at": "2020-01-01T00:00:00Z"})
    await press(page, "Save score")
    await expect(page.get_by_role("alert")).to_have_text(
        "Scoring has closed, so the score of Ada was not saved."
    )
    await open_tab(page, "Settings")
    await page.get_by_text("Clock and attempts").click()
    await page.get_by_label("Opens at").fill("2099-01-02T18:00")
    await press(page, "Save settings")
    await expect(page.get_by_role("alert")).to_have_text("“Closes at” must be later than “Opens at”.")


async def test_a_board_is_deleted_after_a_question(visit, arena, api):
    async def status():
        return (await api.get(f"/v1/boards/{arena.name}")).status_code

    await arena.create()
    page = await visit(await arena.console(tab="settings"))
    agree_to_questions(page)
    await press(page, "Delete this board")
    await becomes(status, 404)
