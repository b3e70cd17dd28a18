"""What a person does at the console."""

import csv

from playwright.async_api import expect

ROSTER = [{"player": "a", "name": "Ada"}, {"player": "g", "name": "Grace"}]


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def address_in(page, label):
    return await page.get_by_label(label, exact=True).input_value()


async def downloaded(page):
    """The rows of the file that Download results gives."""
    async with page.expect_download() as download:
        await press(page, "Download results")
    with (await (await download.value).path()).open(encoding="utf-8-sig", newline="") as file:
        return [*csv.DictReader(file)]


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


async def reveal_by_present_place(page):
    await page.get_by_label("Order").select_option(label="By the places on show now")


def agree_to_questions(page):
    page.on("dialog", lambda dialog: dialog.accept())


async def double_tap(page, name, has_redrawn):
    """Taps one spot twice, the second time just after the screen has changed under the finger.

    The page's timers stand still meanwhile, so the taps are a double tap however slow the machine is.
    The page must have been opened with `before=HOLDABLE_TIMERS`.
    """
    target = page.get_by_role("button", name=name, exact=True)
    await target.click(trial=True)
    box = await target.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    await page.evaluate("heldTimers = []")
    await page.mouse.click(*spot)
    await expect(has_redrawn).to_be_visible()
    await page.mouse.click(*spot)
    await page.evaluate("{ const held = heldTimers; heldTimers = null; held.forEach(run => run()) }")


HOLDABLE_TIMERS = """{
    const later = setTimeout;
    window.heldTimers = null;
    window.setTimeout = (action, delay, ...given) => {
        const run = () => action(...given);
        return later(() => (heldTimers ? heldTimers.push(run) : run()), delay);
    };
}"""


async def lose_answers(page, route):
    """Requests to `route` reach the server, but no answer comes back until `page.unroute_all()`."""

    async def lose(request):
        await request.fetch()
        await request.abort()

    await page.route(f"**{route}*", lose)
