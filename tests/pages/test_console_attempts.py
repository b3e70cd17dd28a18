"""A host looks through a player's attempts, and puts them right."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, row_of, shows
from tests.pages.console import ROSTER, agree_to_questions, lose_answers, open_tab, press

pytestmark = ON_ONE_LOOP


async def open_ada(page):
    await open_tab(page, "Players")
    await page.locator(".choice").click()
    return page.locator(".attempts li")


async def test_withdraw_counts_once_when_its_answer_is_lost_and_it_is_pressed_again(visit, arena):
    await arena.create()
    for score in (5, 90):
        await arena.submit(ROSTER[0] | {"score": score})
    page = await visit(await arena.console())
    await row_of(page, "a", ".standings").get_by_role("button").click()
    await lose_answers(page, "/attempts/")
    await press(page, "Withdraw 90")
    await expect(page.locator(".attempts")).to_contain_text("did not answer")
    await page.unroute_all()
    await press(page, "Withdraw 90")
    await expect(page.locator(".attempts")).to_contain_text("90 withdrawn.")
    await expect(page.get_by_label("Correct result")).to_have_value("5")
    await shows(page, ["1 Ada 5"], ".standings")
    await press(page, "Restore 90")
    await shows(page, ["1 Ada 90"], ".standings")


async def test_an_attempt_of_a_final_season_is_edited_once_the_host_has_agreed(visit, arena):
    await arena.create(windows=["season", "all"], grace="PT0S")
    await arena.submit(ROSTER[0] | {"score": 400})
    await arena.call("POST", "/seasons", {"end": "S1"})
    await arena.submit(ROSTER[0] | {"score": 45})
    page = await visit(await arena.console())
    agree_to_questions(page)
    attempts = await open_ada(page)
    await expect(attempts).to_contain_text(["Season 2", "Season 1"])
    await press(page, "Edit 400")
    await page.get_by_label("In place of 400").fill("40")
    await press(page, "Save attempt")
    await expect(attempts.locator("b")).to_have_text(["45", "40"])
    found = [
        (await arena.call("GET", "/rank", player="a", period=period))["score"] for period in ("S1", "all")
    ]
    assert found == [40, 45]
