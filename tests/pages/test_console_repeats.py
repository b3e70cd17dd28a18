"""A change whose answer is lost is made once, and the host is told what the first answer would have said."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, row_of, shows
from tests.pages.console import ROSTER, agree_to_questions, open_tab, press

pytestmark = ON_ONE_LOOP


async def press_again_after_a_lost_answer(page, name):
    async def lose(route):
        await route.fetch()
        await route.abort()

    await page.route("**/*idempotency_key=*", lose)
    await press(page, name)
    await expect(
        page.get_by_text("The server did not answer. Press again: nothing is done twice.")
    ).to_be_visible()
    await page.unroute_all()
    await press(page, name)


async def test_a_board_its_players_and_a_link_are_made_once(visit, arena, server, api):
    page = await visit(f"/host#token={server.key}")
    await page.get_by_label("Title").fill("Pub quiz")
    await page.get_by_label("Short name").fill(arena.name)
    await press_again_after_a_lost_answer(page, "Create board")

    await page.get_by_label("Paste the roster").fill("Ada\nGrace")
    await expect(page.locator(".preview")).to_contain_text("Grace")
    await press_again_after_a_lost_answer(page, "Add players")
    await expect(page.locator("#toast")).to_have_text("2 players added.")

    await open_tab(page, "Links")
    await page.get_by_label("Who is it for?").fill("Sam")
    await press_again_after_a_lost_answer(page, "Make link")
    await expect(page.get_by_label("Link for Sam", exact=True)).to_be_visible()
    links = (await api.get("/v1/tokens")).json()["tokens"]
    assert [link["name"] for link in links if link["boards"] == [arena.name]] == ["Sam"]


async def test_one_lost_answer_is_asked_for_again_without_a_word(visit, arena, network, server):
    await arena.create(limits={"max": 100})
    await arena.submit(ROSTER[0] | {"score": 999})
    page = await visit(f"{network.origin}/host?board={arena.name}&tab=review#token={server.key}")
    agree_to_questions(page)
    network.drop_reply(b'"decision"')
    await press(page, "Approve 999 for Ada")
    await expect(page.locator("#toast")).to_have_text("999 for Ada approved.")
    await open_tab(page, "Settings")
    network.drop_reply(b"DELETE /v1/boards")
    await press(page, "Delete this board")
    await expect(page.get_by_role("heading", name="Your boards")).to_be_visible()
    assert network.dropped == 2


async def test_a_ban_that_follows_an_unban_is_a_new_ban(visit, arena):
    await arena.create()
    await arena.submit(ROSTER[0] | {"score": 5})
    page = await visit(await arena.console(tab="players"))
    await row_of(page, "a", ".standings").get_by_role("button").click()
    await press_again_after_a_lost_answer(page, "Ban")
    await page.locator(".choice", has_text="banned").click()
    await press(page, "Unban")
    await row_of(page, "a", ".standings").get_by_role("button").click()
    await press(page, "Ban")
    await shows(page, [], ".standings")
    assert [line["action"] for line in (await arena.call("GET", "/log"))["log"]] == ["ban", "unban", "ban"]
