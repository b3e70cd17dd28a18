"""Scores as people type them, read by the server for the console."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, shows
from tests.pages.console import ROSTER, press, type_score

pytestmark = ON_ONE_LOOP


async def test_the_typists_own_decimal_mark_settles_three_digits_or_they_are_asked(visit, arena):
    await arena.create(decimals=3)
    await arena.call("POST", "/players", ROSTER)
    page = await visit(await arena.console("submitter"), locale="de-DE", **PHONE)
    await type_score(page, "Ada", "1,234")
    await shows(page, ["1 Ada 1,234"], ".standings")
    await type_score(page, "Grace", "1.234")
    await expect(page.get_by_role("alert")).to_contain_text("could mean")
    await press(page, "1.234,000")
    await press(page, "Save score")
    await shows(page, ["1 Grace 1.234,000", "2 Ada 1,234"], ".standings")
