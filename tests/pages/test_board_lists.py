"""The lists of boards: the front page, and the console's."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, Arena, shows

pytestmark = ON_ONE_LOOP


async def test_the_front_page_lists_the_boards_that_are_public_now_with_their_top_three(visit, arena, api):
    await arena.create(title="Open cup")
    await arena.fill(4)
    await api.put(f"/v1/boards/{arena.name}-private", json={"title": "Closed cup"})
    page = await visit(f"/?after={arena.name[:-1]}", clock=True)
    await shows(page, ["1 p1 40", "2 p2 30", "3 p3 20"], "article:first-child")
    assert "Closed cup" not in await page.content()

    later = Arena(api, f"{arena.name}-later")
    await later.create(title="Later cup")
    await arena.create(title="Spring cup")
    await page.clock.fast_forward(5000)
    await expect(page.get_by_role("heading", level=2)).to_contain_text(["Spring cup", "Later cup"])
    await later.create(public=False)
    await expect(page.get_by_text("Later cup")).to_have_count(0)
    await page.get_by_role("link", name="Spring cup").click()
    await expect(page.locator("#standings .row")).to_have_count(4)
