"""A whole event, run from the console over plain HTTP while a spectator and an overlay follow."""

import re

import pytest
from playwright.async_api import expect

from tests.pages.browser import MADE_UP_HOST, ON_ONE_LOOP, PHONE, screen, shows
from tests.pages.console import (
    address_in,
    agree_to_questions,
    downloaded,
    enter_score,
    open_tab,
    press,
    reveal_by_present_place,
)
from tests.support.server import Server
from tests.support.waiting import wait_until

pytestmark = ON_ONE_LOOP


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path, "--event", "--host", "127.0.0.1")
    server.env["LIVE_PUBLIC_URL"] = f"http://{MADE_UP_HOST}:{server.port}"
    with server:
        yield server


async def test_a_host_runs_an_event_from_the_printed_link_to_the_results(visit, server):
    printed = wait_until(lambda: re.search(rf"http://{MADE_UP_HOST}\S+#token=\S+", server.log))[0]
    host = await visit(printed)
    agree_to_questions(host)
    assert await host.evaluate("[isSecureContext, 'randomUUID' in crypto]") == [False, False]

    # Create the board and paste the roster.
    await host.get_by_label("Title").fill("Spring Cup")
    assert "token" not in host.url
    await host.get_by_text("Hold unlikely scores").click()
    await host.get_by_label("Hold a score above").fill("500")
    await press(host, "Create board")
    await host.get_by_label("Paste the roster").fill("Name\n1. Ada\n2. Grace\n3. Linus\n4. =1+1\n")
    await expect(host.get_by_text("4 players to add")).to_be_visible()
    await press(host, "Add players")
    await expect(host.locator("#toast")).to_have_text("4 players added.")

    # Hand out the links.
    await open_tab(host, "Links")
    await host.get_by_label("Who is it for?").fill("Sam")
    await press(host, "Make link")
    await expect(host.get_by_alt_text("QR code: Link for Sam")).not_to_have_js_property("naturalWidth", 0)
    await press(host, "Copy: Link for Sam")
    await expect(host.locator("#toast")).to_have_text("Copied.")
    sam = await visit(await address_in(host, "Link for Sam"), **PHONE)
    spectator = await visit(await address_in(host, "Link for spectators"))
    await open_tab(host, "Overlay")
    overlay = await visit(await address_in(host, "Overlay address"), **screen(800, 600))
    assert all(MADE_UP_HOST in page.url for page in (sam, spectator, overlay))

    async def audience_sees(*expected):
        for page in (spectator, overlay):
            await shows(page, list(expected))

    # Score, with a typo and its undo. A tie is shared, whoever was typed first.
    await enter_score(sam, "Ada", "120")
    await enter_score(sam, "Grace", "410")
    await audience_sees("1 Grace 410", "2 Ada 120")
    await expect(host.frame_locator("iframe").locator(".row")).to_have_count(2)
    await press(sam, "Undo 410 for Grace")
    await audience_sees("1 Ada 120")
    await enter_score(sam, "Grace", "140")
    await open_tab(host, "Score")
    await enter_score(host, "=1+1", "120")
    await expect(sam.locator("[data-action=score]").first).to_contain_text("entered by Host")
    await audience_sees("1 Grace 140", "2 Ada 120", "2 =1+1 120")
    await expect(host.locator(".state")).to_contain_text(re.compile(r"[23] viewers"))

    # Hold and approve.
    await enter_score(sam, "Linus", "600", "is held")
    await expect(sam.locator("[data-action=score]").first).to_contain_text("held for review")
    await open_tab(host, "Review")
    await expect(host.get_by_text("above the highest allowed")).to_be_visible()
    await audience_sees("1 Grace 140", "2 Ada 120", "2 =1+1 120")
    await press(host, "Approve 600 for Linus")
    before_the_freeze = ["1 Linus 600", "2 Grace 140", "3 Ada 120", "3 =1+1 120"]
    await audience_sees(*before_the_freeze)

    # Freeze: only the host sees what follows.
    await open_tab(host, "Finale")
    await press(host, "Freeze the board")
    for page in (spectator, overlay, sam):
        await expect(page.get_by_text("❄ Frozen")).to_be_visible()
    await enter_score(sam, "Ada", "300")
    await enter_score(sam, "Grace", "400")
    final = ["1 Linus 600", "2 Grace 400", "3 Ada 300", "4 =1+1 120"]
    await shows(host, final, ".standings")
    await audience_sees(*before_the_freeze)
    await shows(sam, before_the_freeze, ".standings")

    # Reveal from the bottom up, then thaw.
    await reveal_by_present_place(host)
    await expect(host.get_by_text("Still hidden: 2 players.")).to_be_visible()
    await press(host, "Reveal next")
    for page in (spectator, overlay):
        await expect(page.locator("#spotlight")).to_contain_text("Ada ▲ climbs from #3 to #2 with 300")
    await audience_sees("1 Linus 600", "2 Ada 300", "3 Grace 140", "4 =1+1 120")
    await expect(host.get_by_text("Still hidden: 1 player.")).to_be_visible()
    await press(host, "Thaw and show everything")
    await audience_sees(*final)
    await expect(spectator.locator("#frozen")).to_be_hidden()

    # Export, and send the scorekeeper home.
    await open_tab(host, "Results")
    results = [f"{row['rank']} {row['name']} {row['score']}" for row in await downloaded(host)]
    assert results == [*final[:3], "4 '=1+1 120"]
    await open_tab(host, "Links")
    await press(host, "Revoke Sam")
    await expect(sam.get_by_text("The host has revoked this link")).to_be_visible()
    await sam.reload()
    await expect(sam.get_by_text("The host has revoked this link")).to_be_visible()

    # The printed link was seen on the stream. Revoking it leaves the host signed in.
    await press(host, "Revoke Host (printed link)")
    await expect(host.locator("#who")).to_have_text("Host")
    await expect(host.get_by_role("button", name="Revoke")).to_have_accessible_name("Revoke Host")
    await sam.goto(printed)
    await expect(sam.get_by_text("The host has revoked this link")).to_be_visible()
