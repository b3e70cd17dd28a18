"""The lists of boards: the front page, and the console's."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, Arena, shows
from tests.pages.events import Event
from tests.pages.test_accessibility import violations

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


async def game_and_event(api, start, levels):
    """A public family of so many levels, and after it an event of two rounds with teams."""
    await Arena(api, f"{start}-a-*").create(most=levels)
    for number in range(levels):
        await Arena(api, f"{start}-a-{number:03}").call("POST", "/scores", {"player": "a", "score": 1})
    cup = Event(api, f"{start}-cup")
    await cup.begin(teams=True)
    await cup.start_round(2)


async def test_the_front_page_has_one_card_for_a_family_longer_than_a_page_and_one_for_an_event(
    visit, api, board
):
    await game_and_event(api, board, levels=101)
    page = await visit(f"/?after={board}")
    titles = page.locator(f'article a[href*="{board}-"]')
    await expect(titles).to_have_text([f"{board}-a-*", "Cup"])
    await expect(page.locator("article").nth(1)).to_contain_text("2 rounds")
    assert await violations(page) == []
    await titles.first.click()
    await expect(titles).to_have_text([f"{board}-a-{number:03}" for number in range(24)])
    await page.get_by_role("link", name="More boards").click()
    await expect(titles.first).to_have_text(f"{board}-a-024")


async def test_the_front_page_counts_up_through_numbered_boards_from_page_to_page(visit, api, board):
    names = [f"{board}-level-{number}" for number in range(1, 31)]
    for name in names:
        await Arena(api, name).create()
    page = await visit(f"/?family={board}-*")
    await expect(page.locator("article h2")).to_have_text(names[:24])
    await page.get_by_role("link", name="More boards").click()
    await expect(page.locator("article h2")).to_have_text(names[24:])


async def test_the_console_lists_a_family_and_an_event_as_one_item_each(visit, api, board):
    await game_and_event(api, board, levels=2)
    page = await visit(f"/host#token={(await Arena(api, f'{board}-*').token('host'))['token']}")
    await expect(page.locator(".choice")).to_have_text([f"{board}-a-* 2 boards", "Cup 2 rounds"])
    await page.locator("summary.choice").click()
    await expect(page.locator(".family a")).to_have_count(2)
    assert await violations(page) == []
    await page.get_by_role("link", name=f"{board}-a-001").click()
    await expect(page.locator("h1")).to_have_text(f"{board}-a-001")
