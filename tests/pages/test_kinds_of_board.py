"""How the pages draw derived boards, estimates, leagues and rounds."""

import re

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, Arena, becomes, cut, misplaced, shows

pytestmark = ON_ONE_LOOP


async def go_to(page, address):
    await page.evaluate("address => location.assign(address)", address)
    await page.wait_for_url(lambda url: url.endswith(address))


async def test_each_source_has_a_column_with_dropped_results_struck_through(visit, arena, api):
    for number, score in enumerate((25, 8, 18, None), 1):
        source = Arena(api, f"{arena.name}-{number}")
        await source.create(title=f"Round {number}")
        await source.score(**{"a": score} if score else {})
    await arena.create(**{"from": {"boards": [f"{arena.name}-*"], "best": 2}})
    page = await visit(f"/b/{arena.name}")
    for address in (None, f"/overlay/{arena.name}", f"/b/{arena.name}?kiosk=1"):
        if address:
            await go_to(page, address)
        await shows(page, ["1 a 43"])
        await expect(page.locator(".row .part")).to_have_text(["25", "8", "18", "–"])
        await expect(page.locator("#standings .head .part")).to_have_text(
            [f"Round {n}" for n in (1, 2, 3, 4)]
        )
        await expect(page.locator("#standings .head .part").first).to_be_visible()
        await expect(page.locator(".dropped")).to_have_text("8")
        await expect(page.locator(".dropped")).to_have_css("text-decoration-line", "line-through")
    await page.set_viewport_size({"width": 360, "height": 740})
    await expect(page.locator("#standings .head .part").first).to_be_hidden()
    await becomes(lambda: cut(page, ".row .part"), [])
    assert await misplaced(page) == []


async def test_the_tail_of_a_banded_board_is_estimated_and_not_paged_through(visit, arena):
    async def is_estimated():
        return (await arena.call("GET", "/rank", player="p1500")).get("estimated")

    await arena.create(exact_top=100)
    await arena.fill(5000)
    await becomes(is_estimated, True)
    page = await visit(f"/b/{arena.name}?player=p1500", clock=True)
    await expect(page.locator("#followed")).to_contain_text(re.compile(r"≈1,\d{3} \(top \d\d%\) of 5,000"))
    await go_to(page, f"/overlay/{arena.name}?layout=player&player=p1500")
    await expect(page.locator(".row .rank")).to_have_text(re.compile(r"≈1,\d{3}"))
    await expect(page.locator("#places")).to_contain_text(re.compile(r"top \d\d%"))
    assert await cut(page, ".row .rank span") == []

    await go_to(page, f"/overlay/{arena.name}?rows=40&page=60")
    for places in ("1–40", "41–80", "81–100", "1–40"):
        await expect(page.locator("#places")).to_have_text(f"{places} of 5,000")
        await page.clock.fast_forward(60_000)


async def test_a_cohort_marks_who_goes_up_and_down_where_there_is_a_tier_to_go_to(visit, arena):
    league = {"size": 5, "tiers": ["bronze", "silver", "gold"], "promote": 2, "relegate": 1}
    await arena.create(windows=["season"], league=league)

    async def zones():
        return await page.locator("#standings .row").evaluate_all("rows => rows.map(row => row.dataset.zone)")

    async def play_next_season(ended):
        await arena.call("POST", "/seasons", {"end": ended})
        await arena.fill(35)

    # Seven bronze cohorts fill a silver one in the second season, and those a gold one in the third.
    await arena.fill(35)
    page = await visit(f"/overlay/{arena.name}?cohort_of=p1")
    await becomes(zones, ["promote", "promote", None, None, None])
    await go_to(page, f"/b/{arena.name}?cohort_of=p1")
    await play_next_season("S1")
    await becomes(zones, ["promote", "promote", None, None, "relegate"])
    await expect(page.locator("#zones span")).to_have_text(
        ["Places 1–2 go up to gold", "Place 5 goes down to bronze"]
    )
    await play_next_season("S2")
    await becomes(zones, [None, None, None, None, "relegate"])


async def test_the_address_of_the_current_round_moves_on_by_itself(visit, arena, api):
    first, second = Arena(api, f"{arena.name}-1"), Arena(api, f"{arena.name}-2")
    for board, player in ((first, "a"), (second, "b")):
        await board.create(title=player.upper())
        await board.score(**{player: 1})
    await arena.create(title="Cup", current=first.name, **{"from": {"boards": [f"{arena.name}-*"]}})
    pages = [await visit(f"/{path}/{arena.name}?round=current") for path in ("b", "overlay")]
    for current, title, players in (
        (first.name, "Cup · A", "a"),
        (second.name, "Cup · B", "b"),
        (None, "Cup", "ab"),
    ):
        await arena.create(current=current)
        for page in pages:
            await expect(page.locator("#title")).to_have_text(title)
            await expect(page.locator("#standings .row .name")).to_have_text([*players])
