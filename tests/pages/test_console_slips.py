"""Slips of the finger, races and lost answers, none of which may change or give away a result."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, row_of, shows
from tests.pages.console import (
    HOLDABLE_TIMERS,
    ROSTER,
    double_tap,
    lose_answers,
    open_tab,
    press,
    reveal_by_present_place,
    type_score,
)

pytestmark = ON_ONE_LOOP


async def test_a_double_tap_is_one_action(visit, arena):
    await arena.create(limits={"max": 100})
    for i in range(1, 25):
        await arena.call("POST", "/scores", {"player": f"p{i}", "name": f"p{i}", "score": i}, log=True)
    for i in (1, 2, 3):
        await arena.call("POST", "/scores", {"player": f"p{i}", "score": 100 + i})
    page = await visit(await arena.console(tab="review"), before=HOLDABLE_TIMERS, **PHONE)
    toast = page.locator("#toast")

    await double_tap(page, "Approve 101 for p1", toast.get_by_text("approved"))
    await double_tap(page, "Reject 102 for p2", toast.get_by_text("rejected"))

    await open_tab(page, "Score")
    await page.locator(".choices").get_by_role("button", name="p4").click()
    await page.get_by_label("Score", exact=True).fill("50")
    await double_tap(page, "Save score", toast.get_by_text("saved"))
    await expect(page.locator(".choices")).to_be_visible()
    await expect(page.get_by_role("button", name="Undo 50 for p4")).to_be_visible()
    await double_tap(page, "Undo 23 for p23", toast.get_by_text("undone"))

    await arena.call("POST", "/freeze")
    await arena.score(p5=60, p6=70, p7=80)
    await open_tab(page, "Finale")
    await reveal_by_present_place(page)
    await expect(page.get_by_text("Still hidden: 3 players.")).to_be_visible()
    await double_tap(page, "Reveal next", page.get_by_text("Still hidden: 2 players."))

    await page.get_by_role("button", name="Reveal next").click(trial=True)
    status, log = await arena.call("GET", "/status"), (await arena.call("GET", "/log"))["log"]
    assert (status["held"], status["hidden"]) == (1, 2)
    assert [line["player"] for line in log if line["action"] == "undo"] == ["p23"]


async def test_a_correction_does_not_overwrite_a_score_that_came_in_meanwhile(visit, arena):
    await arena.create(keep="sum")
    await arena.submit(ROSTER[0] | {"score": 50})
    page = await visit(await arena.console())
    await row_of(page, "a", ".standings").get_by_role("button").click()
    await page.get_by_label("Correct result").fill("55")
    await arena.score(a=40)
    await press(page, "Correct")
    await expect(page.get_by_role("dialog")).to_contain_text("Ada has just changed from 50 to 90")
    assert (await arena.call("GET", "/rank", player="a"))["score"] == 90
    await page.get_by_label("Correct result").fill("95")
    await press(page, "Correct")
    await shows(page, ["1 Ada 95"], ".standings")

    await row_of(page, "a", ".standings").get_by_role("button").click()
    await press(page, "Withdraw 5")
    await shows(page, ["1 Ada 90"], ".standings")
    await expect(page.locator("[data-action]").first).to_contain_text("withdrawn by you")


async def test_a_held_score_whose_answer_was_lost_reads_as_held_until_it_is_approved(visit, arena, network):
    await arena.create(limits={"max": 100})
    await arena.submit(ROSTER[0] | {"score": 50})
    page = await visit(network.origin + await arena.console("submitter"), **PHONE)
    network.drop_reply(b'"score":999')
    await type_score(page, "Ada", "999")
    await expect(page.locator("#toast")).to_have_text("999 for Ada is held for the host to review.")
    await expect(page.locator("[data-action=score]")).to_contain_text("held for review")
    (held,) = (await arena.call("GET", "/held"))["held"]
    assert network.dropped == 1
    await arena.call("POST", f"/held/{held['id']}", {"decision": "approve"})
    await expect(page.locator("[data-action=score]")).not_to_contain_text("held")


async def test_the_reveal_survives_a_lost_answer_and_a_reload_and_spares_the_podium(visit, arena):
    async def hidden():
        return (await arena.call("GET", "/status"))["hidden"]

    await arena.create()
    await arena.fill(6)
    await arena.call("POST", "/freeze")
    await arena.score(p6=11, p5=21, p4=99)
    page = await visit(await arena.console(tab="finale"))
    await reveal_by_present_place(page)
    await expect(page.locator(".next")).to_have_text("Next: p6 stays #6")

    await lose_answers(page, "/reveal")
    await press(page, "Reveal next")
    await expect(page.locator("#toast")).to_contain_text("did not answer")
    await expect(page.locator(".step")).to_contain_text("p6 stays #6 with 11")
    await page.unroute_all()
    await press(page, "Reveal next")
    await expect(page.locator("#toast")).to_contain_text("gone through already")
    assert await hidden() == 2

    await page.reload()
    await expect(page.locator(".step")).to_contain_text("p6 stays #6 with 11")
    place = page.get_by_label("Reveal everyone below place")
    await place.fill("")
    await press(page, "Skip ahead")
    await expect(place).to_be_focused()
    assert await hidden() == 2
    await place.fill("3")
    await press(page, "Skip ahead")
    await expect(page.locator(".next")).to_have_text("Next: p4 goes from #4 to #1")

    await arena.score(newcomer=500)
    await expect(page.locator(".next")).to_have_text("Next: newcomer enters at #1")
    await press(page, "Skip ahead")
    await expect(page.locator("#toast")).to_contain_text("Stopped")
    assert await hidden() == 2


async def test_new_settings_leave_what_is_half_typed(visit, arena):
    await arena.create()
    await arena.call("POST", "/players", ROSTER)
    page = await visit(await arena.console())
    await press(page, "Ada")
    await page.get_by_label("Score", exact=True).fill("12")
    await arena.create(title="Finals")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Finals")
    await press(page, "Save score")
    await shows(page, ["1 Ada 12"], ".standings")

    await open_tab(page, "Settings")
    await page.get_by_label("Title").fill("Grand fin")
    await arena.create(title="Another host's", max_attempts=3)
    await expect(page.get_by_role("heading", level=1)).to_have_text("Another host's")
    await press(page, "Save settings")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Grand fin")
    await expect(page.get_by_label("Attempts for each player")).to_have_value("3")
