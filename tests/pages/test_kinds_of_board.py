"""How the pages draw derived boards, estimates, leagues and rounds, from rows that the tests give them."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, Arena, Relay, becomes, cut, misplaced, row_of, shows

pytestmark = ON_ONE_LOOP


def adding(board, snapshot=lambda message: {}):
    """A relay that adds fields to the board's settings and to each snapshot."""

    def edit(message):
        if message.get("event") == "state":
            message["board"] |= board
        elif message["type"] == "snapshot":
            message |= snapshot(message)

    return Relay(edit)


async def go_to(page, address):
    await page.evaluate("address => location.assign(address)", address)
    await page.wait_for_url(lambda url: url.endswith(address))


async def test_each_source_has_a_column_with_dropped_results_struck_through(visit, arena):
    await arena.create()
    await arena.score(a=43)
    sources = [{"board": f"r{i}", "title": f"Round {i}"} for i in (1, 2, 3)] + [{"board": "constructor"}]
    parts = {"parts": {"r1": 25, "r2": 8, "r3": 18}, "dropped": ["r2"]}
    relay = adding({"sources": sources}, lambda message: {"rows": [row | parts for row in message["rows"]]})
    page = await visit(f"/b/{arena.name}", relay=relay)
    for address in (None, f"/overlay/{arena.name}", f"/b/{arena.name}?kiosk=1"):
        if address:
            await go_to(page, address)
        await expect(page.locator(".row .part")).to_have_text(["25", "8", "18", "–"])
        await expect(page.locator("#standings .head .part")).to_have_text(
            ["Round 1", "Round 2", "Round 3", "constructor"]
        )
        await expect(page.locator("#standings .head .part").first).to_be_visible()
        await expect(page.locator(".dropped")).to_have_text("8")
        await expect(page.locator(".dropped")).to_have_css("text-decoration-line", "line-through")
    await page.set_viewport_size({"width": 360, "height": 740})
    await expect(page.locator("#standings .head .part").first).to_be_hidden()
    await becomes(lambda: cut(page, ".row .part"), [])
    assert await misplaced(page) == []


async def test_an_estimated_rank_is_marked_and_comes_with_its_percentile(visit, arena):
    def in_the_tail(message):
        estimate = {"estimated": True, "rank_range": [4_090_000, 4_110_000], "percentile": 95.9}
        return {"first": 4_100_000, "total": 100_000_000} | estimate

    await arena.create()
    await arena.score(a=7)
    page = await visit(f"/b/{arena.name}?player=a", relay=adding({}, in_the_tail))
    await expect(page.locator("#followed")).to_contain_text("≈4,100,000 (top 4%) of 100,000,000")
    await go_to(page, f"/overlay/{arena.name}?layout=player&player=a")
    await shows(page, ["≈4,100,000 a 7"])
    await expect(page.locator("#places")).to_contain_text("top 4%")
    assert await cut(page, ".row .rank span") == []


async def test_paging_stops_at_the_last_exact_place(visit, arena):
    await arena.create()
    await arena.fill(9)
    relay = adding({"exact_top": 3})
    page = await visit(f"/overlay/{arena.name}?rows=2&page=5", relay=relay, clock=True)
    for expected in (["1 p1 90", "2 p2 80"], ["3 p3 70"], ["1 p1 90", "2 p2 80"]):
        await shows(page, expected)
        await page.clock.fast_forward(5000)
    assert {view["start"] for view in relay.subscriptions if "start" in view} == {1, 3}


async def test_a_cohort_marks_who_goes_up_and_down_where_there_is_a_tier_to_go_to(visit, arena):
    await arena.create()
    await arena.fill(5)
    league = {"size": 5, "tiers": ["bronze", "silver", "gold"], "promote": 2, "relegate": 1}
    seat = {"tier": "silver", "cohort": 1}
    relay = adding({"league": league}, lambda message: {"league": seat})
    page = await visit(f"/b/{arena.name}?cohort_of=p3", relay=relay)

    async def zones():
        return await page.locator("#standings .row").evaluate_all("rows => rows.map(row => row.dataset.zone)")

    await becomes(zones, ["promote", "promote", None, None, "relegate"])
    await expect(page.locator("#zones span")).to_have_text(
        ["Places 1–2 go up to gold", "Place 5 goes down to bronze"]
    )
    assert {view.get("cohort_of") for view in relay.subscriptions if view["view"] == "top"} == {"p3"}
    seat["tier"] = "gold"
    await arena.create(title="New settings bring a new snapshot")
    await becomes(zones, [None, None, None, None, "relegate"])
    seat["tier"] = "bronze"
    await go_to(page, f"/overlay/{arena.name}?cohort_of=p3")
    await becomes(zones, ["promote", "promote", None, None, None])


async def test_the_address_of_the_current_round_moves_on_by_itself(visit, arena, api):
    def title_names_the_round(message):
        if message.get("event") == "state":
            message["board"]["current"] = message["board"]["title"]

    first, second = Arena(api, f"{arena.name}-1"), Arena(api, f"{arena.name}-2")
    for board, player in ((first, "a"), (second, "b"), (arena, "overall")):
        await board.create()
        await board.score(**{player: 1})
    await arena.create(title=first.name)
    addresses = [f"/{path}/{arena.name}?round=current" for path in ("b", "overlay")]
    pages = [await visit(address, relay=Relay(title_names_the_round)) for address in addresses]
    for current, leader in ((first.name, "a"), (second.name, "b"), ("", "overall")):
        await arena.create(title=current)
        for page in pages:
            await expect(row_of(page, leader)).to_be_visible()
            await expect(page.locator("#title")).to_have_text(current or arena.name)
            await shows(page, [f"1 {leader} 1"])
