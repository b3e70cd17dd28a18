"""The reveal by final place, from the console to every screen."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, becomes, misplaced, row_of, rows, shows
from tests.pages.console import agree_to_questions, lose_answers, press

pytestmark = ON_ONE_LOOP

PODIUM = ["1 ? ", "2 ? ", "3 ? "]


async def test_each_player_is_shown_at_the_place_that_they_keep_and_the_winner_last(visit, arena):
    await arena.create(keep="sum", order="asc", format="time", ties="shared")
    await arena.score(Ada=50, Bo=51, Cy=52, Di=53, Ed=54)
    await arena.call("POST", "/freeze")
    await arena.score(Ada=70, Bo=59, Cy=58, Di=80, Ed=90, New=100)
    addresses = ["/b/{}", "/b/{}?kiosk=1", "/overlay/{}"]
    screens = [await visit(address.format(arena.name), reduced_motion="reduce") for address in addresses]
    leader = await visit(f"/overlay/{arena.name}?layout=player", reduced_motion="reduce")
    host = await visit(await arena.console(tab="finale"))
    await expect(host.locator(".next")).to_have_text("Next: Ed finishes #6")

    async def everyone_sees(banner, *expected):
        for page in screens:
            await expect(page.locator("#spotlight")).to_have_text(banner)
            await shows(page, [*expected])
        await expect(host.locator(".step")).to_have_text(f"Just shown: {banner}")

    await press(host, "Skip ahead")
    rest = ["4 Ada 2:00", "5 Di 2:13", "6 Ed 2:24"]
    await everyone_sees("Ada finishes #4 with 2:00", *PODIUM, *rest)
    await shows(leader, rest[:1])
    await expect(host.get_by_label("Order")).to_be_hidden()
    await expect(screens[1].locator("#race")).to_be_hidden()
    await expect(host.locator(".next")).to_have_text("Next: Bo and 1 other share #2")

    await press(host, "Reveal next")
    rest = ["2 Bo 1:50", "2 Cy 1:50", *rest]
    await screens[1].reload()
    await everyone_sees("Bo and Cy share #2 with 1:50", "1 ? ", *rest)
    await expect(host.locator(".next")).to_have_text("Next: New wins")

    await press(host, "Reveal next")
    await everyone_sees("New wins with 1:40", "1 New 1:40", *rest)
    await expect(host.get_by_text("Everyone has been revealed.")).to_be_visible()
    await press(host, "Thaw and show everything")
    for page in screens:
        await expect(page.locator("#spotlight")).to_be_empty()
        await shows(page, ["1 New 1:40", *rest])
    await expect(screens[0].get_by_role("search")).to_be_visible()


async def test_a_board_that_was_frozen_empty_counts_down_on_small_screens(visit, arena):
    await arena.create()
    await arena.call("POST", "/freeze")
    await arena.fill(30)
    phone = await visit(f"/b/{arena.name}?player=p30", reduced_motion="reduce", **PHONE)
    ticker = await visit(f"/overlay/{arena.name}?layout=ticker", reduced_motion="reduce")
    await expect(phone.locator("#notice")).to_contain_text("hidden until the reveal")
    await arena.call("POST", "/reveal", {"until": 10}, order="final")
    await shows(ticker, ["10 ? ", "11 p11 200", "12 p12 190", "13 p13 180"])

    async def top_of_phone():
        return (await rows(phone))[:4]

    await becomes(top_of_phone, ["8 ? ", "9 ? ", "10 ? ", "11 p11 200"])
    await expect(row_of(phone, "p11")).to_be_in_viewport()
    await expect(phone.locator("#following")).to_be_hidden()
    assert await misplaced(phone) == []

    await arena.call("POST", "/players", [{"player": "p11", "name": "<b>Ada"}])
    await expect(ticker.locator("#spotlight")).to_have_text("<b>Ada finishes #11 with 200")
    await arena.call("POST", "/bans", {"player": "p11"})
    await expect(ticker.locator("#spotlight")).to_have_text("p12 finishes #11 with 190")


async def test_namesakes_keep_their_bibs_and_the_countdown_leaves_no_lead_changes(visit, arena):
    await arena.create()
    await arena.call("POST", "/freeze")
    entrants = {"7": "Ada", "12": "Sam Lee", "47": "Sam Lee"}.items()
    await arena.submit(*({"player": bib, "name": name, "score": 100 - int(bib)} for bib, name in entrants))
    host, page = await visit(await arena.console(tab="finale")), await visit(f"/b/{arena.name}")
    await expect(page.locator("#notice")).to_contain_text("hidden until the reveal")
    for words in "Sam Lee (47) finishes #3 with 53", "Sam Lee (12) finishes #2 with 88", "Ada wins with 93":
        await press(host, "Reveal next")
        await expect(host.locator(".step")).to_have_text(f"Just shown: {words}")
        await expect(page.locator("#spotlight")).to_contain_text(words[-7:])
    await press(host, "Thaw and show everything")
    await expect(page.locator("#feed li span")).to_have_text(["Ada leads"])


async def test_a_lost_answer_reveals_one_place_and_a_thaw_can_cut_the_countdown_short(visit, arena):
    await arena.create()
    await arena.fill(3)
    await arena.call("POST", "/freeze")
    host, spectator = await visit(await arena.console(tab="finale")), await visit(f"/b/{arena.name}")
    await expect(host.locator(".next")).to_have_text("Next: p3 finishes #3")
    await lose_answers(host, "/reveal")
    await press(host, "Reveal next")
    await expect(host.locator("#toast")).to_contain_text("did not answer")
    await host.unroute_all()
    await press(host, "Reveal next")
    await expect(host.locator("#toast")).to_contain_text("gone through already")
    await shows(spectator, ["1 ? ", "2 ? ", "3 p3 10"])
    agree_to_questions(host)
    await press(host, "Thaw and show everything")
    await shows(spectator, ["1 p1 30", "2 p2 20", "3 p3 10"])
