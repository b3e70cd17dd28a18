"""Finding a player on the spectator board."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP

pytestmark = ON_ONE_LOOP


async def test_anyone_can_be_found_and_enter_follows_what_was_typed(visit, arena):
    await arena.create()
    names = [*(f"Maxine {i}" for i in range(20)), "Max", "Ada Lovelace"]
    await arena.submit(*({"player": f"p{i}", "name": name, "score": -i} for i, name in enumerate(names)))
    page = await visit(f"/b/{arena.name}")
    await expect(page.locator("#standings .row")).to_have_count(22)
    box, options = page.get_by_label("Find a player"), page.get_by_role("option")

    await box.fill("max")
    await expect(options.first.locator("bdi")).to_have_text("Max")
    await options.filter(has_text="Show more (13)").click()
    await expect(options.locator("bdi")).to_have_text(["Max", *names[:20]])

    # Typing and Enter in one task, so that the list on screen is certainly still that of "max".
    await box.evaluate(
        """box => {
            box.value = "love";
            box.dispatchEvent(new Event("input"));
            box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
        }"""
    )
    await expect(page.locator("#followed")).to_contain_text("Ada Lovelace")


async def test_a_list_that_is_cut_says_so(visit, arena):
    await arena.create()
    await arena.submit(*({"player": f"p{i}", "name": f"Sam {9999 - i}", "score": -i} for i in range(1001)))
    page = await visit(f"/b/{arena.name}")
    await expect(page.locator("#standings .row")).to_have_count(100)
    await page.get_by_label("Find a player").fill("sam")
    await expect(page.get_by_role("option").first).to_contain_text("Sam 9999")
    await expect(page.get_by_role("option").last).to_contain_text("Too many match to list them all")
