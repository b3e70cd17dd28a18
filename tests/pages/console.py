"""What a person does at the console."""

from playwright.async_api import expect


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def open_tab(page, name):
    await page.get_by_role("navigation").get_by_role("button", name=name).click()


async def type_score(page, player, typed):
    await page.locator(".choices").get_by_role("button", name=player, exact=True).click()
    await page.locator("form input").first.fill(typed)
    await press(page, "Save score")


async def enter_score(page, player, typed, outcome="saved"):
    await type_score(page, player, typed)
    await expect(page.locator("#toast")).to_contain_text(f"{typed} for {player} {outcome}")
    await expect(page.locator(".choices")).to_be_visible()


def agree_to_questions(page):
    page.on("dialog", lambda dialog: dialog.accept())
