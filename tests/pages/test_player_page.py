"""The console's page for one player, across a game's levels and an event's rounds."""

import pytest
from playwright.async_api import expect

from tests.pages.browser import HOSTILE_NAMES, ON_ONE_LOOP, PHONE, Arena, cut, misplaced, row_of
from tests.pages.console import agree_to_questions, press
from tests.pages.events import Event
from tests.pages.test_accessibility import violations

pytestmark = ON_ONE_LOOP

LEAGUE = {"size": 5, "tiers": ["bronze", "gold"], "promote": 1, "relegate": 1}


@pytest.fixture
def own(api, board):
    """Gives a board or a prefix whose name starts as this test's do."""
    return lambda name: Arena(api, f"{board}-{name}")


@pytest.fixture
def console(visit, own):
    async def open(query="", **options):
        page = await visit(f"/host?{query}#token={(await own('*').token('host'))['token']}", **options)
        agree_to_questions(page)
        return page

    return open


def result_on(page, arena):
    return page.locator(f'.result[data-board="{arena.name}"]')


async def opened(page, arena):
    await result_on(page, arena).locator("summary").click()
    return result_on(page, arena)


async def test_a_player_on_many_levels_is_found_by_name_and_put_right(console, own):
    game, levels = own("level-*"), [own(f"level-{n:02}") for n in range(12)]
    await game.call("PUT", body={"most": 20, "limits": {"max": 100}})
    for level in levels:
        await level.call("POST", "/scores", {"player": "p1", "name": "Zoë Ng", "score": 10})
    await levels[11].score(p1=50)
    await levels[3].call("POST", "/scores", {"player": "p1", "score": 999})
    await levels[5].call("POST", "/bans", {"player": "p1"})
    page = await console()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    await page.get_by_label("Find a player").fill("ng")
    await press(page, "Zoë Ng (p1)")
    await expect(page.locator("h1")).to_have_text("Zoë Ng")
    await expect(page.locator(".result")).to_have_count(10)

    await press(page, "Approve 999 for Zoë Ng")
    await expect(result_on(page, levels[3])).to_contain_text("#1 of 1999")
    await press(page, f"Unban on {levels[5].name}")
    await expect(result_on(page, levels[5])).to_contain_text("#1 of 1")
    assert [url for url in requests if "/attempts?" in url] == []

    await page.get_by_label("Find a board").fill("level-11")
    last = await opened(page, levels[11])
    await press(page, "Withdraw 50")
    await expect(last.locator("summary b")).to_have_text("10")

    await press(page, "Ban")
    await expect(page.get_by_role("button", name=f"Unban on every board of {game.name}")).to_be_visible()
    await expect(last.locator("summary")).to_contain_text("not ranked")
    await expect(page.get_by_role("button", name="Erase")).to_have_count(0)


async def test_on_a_phone_it_shows_parts_groups_and_tier_and_changes_only_where_chosen(console, own, api):
    cup, ladder, name = Event(api, own("cup").name), own("ladder"), HOSTILE_NAMES[2]
    await cup.begin()
    await cup.rounds.call("POST", "/players", [{"player": "7", "name": name}])
    await cup.rounds.call("PUT", "/teams", [{"player": "7", "team": "Red"}])
    await cup.round(1).score(**{"7": 3})
    await ladder.create(title="W" * 60, windows=["weekly"], league=LEAGUE)
    await ladder.submit({"player": "7", "name": "Bo", "score": 1})
    page = await console(f"board={cup.name}", reduced_motion="reduce", **PHONE)
    await row_of(page, "7", '.standings[aria-label="Round 1"]').get_by_role("button").click()
    await page.get_by_role("link", name="See this player on all your boards").click()

    await expect(page.get_by_text("it may be several people")).to_be_visible()
    parts = (await opened(page, cup)).get_by_label("Parts")
    await expect(parts.get_by_role("listitem")).to_have_text(["Round 1 3"])
    await expect(await opened(page, cup.round(1))).to_contain_text("Groups: Red")
    await expect(await opened(page, ladder)).to_contain_text("Tier: bronze")
    assert (await violations(page), await misplaced(page)) == ([], [])

    await expect(page.get_by_label("Name", exact=True)).to_have_value(name)
    await page.get_by_label("Name", exact=True).fill("Ann")
    await press(page, "Rename")
    await expect(page.locator("h1")).to_have_text("Ann / Bo")
    await page.get_by_label("Where").select_option(ladder.name)
    await expect(page.get_by_label("Name", exact=True)).to_have_value("Bo")
    assert await cut(page, ".side-action p") == []
    await press(page, "Remove")
    await expect(page.locator("h1")).to_have_text("Ann")


async def test_a_guest_is_merged_into_an_account_and_the_admin_erases_that(visit, server, arena):
    guest, account = f"{arena.name}-guest", f"{arena.name}-account"
    await arena.create(keep="sum")
    await arena.score(**{guest: 5, account: 2})
    page = await visit(f"/host?player={guest}#token={server.key}")
    agree_to_questions(page)
    await page.get_by_text("Merge into another player").click()
    await page.get_by_label("The player who stays").fill(account)
    await press(page, account)
    await expect(page.locator(".merge .question")).to_contain_text("This cannot be undone.")
    await press(page, "Merge them")
    await expect(page.locator("h1")).to_have_text(account)
    await expect(result_on(page, arena).locator("summary b")).to_have_text("7")
    await press(page, "Erase")
    await expect(page.get_by_text("None of your boards holds anything on this id.")).to_be_visible()
