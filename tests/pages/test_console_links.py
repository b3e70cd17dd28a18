"""Links: signing in with several, the printed one, the overlay's, and those for a host's own site."""

import httpx
import pytest
from playwright.async_api import expect

from live.cli import banner
from tests.pages.browser import ON_ONE_LOOP, ROOT
from tests.pages.console import agree_to_questions, open_tab, press
from tests.support.server import Server

pytestmark = ON_ONE_LOOP

SECRET = "a secret of thirty-two bytes or more"


async def test_a_scorekeepers_link_leaves_the_host_signed_in_and_says_what_it_is_for(visit, arena, server):
    await arena.create()
    host = await visit(await arena.console())
    await expect(host.locator("#who")).to_have_text("Host")
    tab = await host.context.new_page()
    await tab.goto(server.url + await arena.console("submitter"))
    await expect(tab.locator("#who")).to_have_text("Submitter")
    await tab.goto(f"{server.url}/host?board=other")
    await expect(tab.get_by_text(f"Your link is for “{arena.name}”, not for “other”.")).to_be_visible()
    fresh = await host.context.new_page()
    await fresh.goto(f"{server.url}/host?board={arena.name}")
    await expect(fresh.locator("#who")).to_have_text("Host")


async def test_the_overlay_builder_keeps_its_choices_and_drops_a_revoked_link(visit, arena, api):
    await arena.create(public=False)
    await arena.score(a=1)
    page = await visit(await arena.console(tab="overlay"))
    address = page.get_by_label("Overlay address", exact=True)
    await press(page, "Make a link for this private board")
    await page.get_by_label("Title").fill("Heat 1 & 2")
    await page.get_by_label("Title").blur()
    await page.get_by_label("Layout").select_option("Ticker")
    await expect(page.frame_locator("iframe").locator("[data-layout=ticker] h1")).to_have_text("Heat 1 & 2")
    built = await address.input_value()
    session = await api.get("/v1/session", headers={"Authorization": f"Bearer {built.split('#token=')[1]}"})
    assert session.json()["role"] == "viewer"
    await page.reload()
    await expect(address).to_have_value(built)

    await open_tab(page, "Links")
    agree_to_questions(page)
    await press(page, "Revoke Overlay")
    await expect(page.locator("#toast")).to_have_text("Link revoked.")
    await open_tab(page, "Overlay")
    await expect(page.get_by_role("button", name="Make a link for this private board")).to_be_visible()
    await expect(address).to_be_hidden()


async def test_the_colour_and_the_logo_are_kept_with_the_board(visit, arena, server):
    await arena.create(title='"Cup" & <b>')
    page = await visit(await arena.console(tab="links"))
    await page.get_by_text("Your look and website").click()
    await page.get_by_label("Accent colour").fill("#ff0080")
    await expect(page.locator("#toast")).to_have_text("Colour saved.")
    elsewhere = await visit(await arena.console(tab="links"))
    await expect(elsewhere.get_by_label("Accent colour")).to_have_value("#ff0080")
    await press(page, "Usual colour")
    await expect(elsewhere.get_by_label("Accent colour")).to_have_value("#2ee6c5")
    address = f"{server.url}/b/{arena.name}"
    frame = await page.get_by_label("Code for your website", exact=True).evaluate(
        """box => {
            const { src, title } = new DOMParser().parseFromString(box.value, "text/html").body.firstChild;
            return [src, title];
        }"""
    )
    assert frame == [f"{address}?embed=1", '"Cup" & <b>']

    await page.get_by_label("Logo", exact=True).set_input_files(ROOT / "README.md")
    await expect(page.locator("#toast")).to_contain_text("not a picture")
    await page.get_by_label("Logo", exact=True).set_input_files(ROOT / "docs/images/board.png")
    await expect(page.get_by_alt_text("The board's logo")).to_have_js_property("naturalHeight", 160)
    assert (await arena.call("GET"))["logo"].startswith("data:image/webp;base64,")
    await press(page, "Remove the logo")
    await expect(page.get_by_alt_text("The board's logo")).to_have_count(0)


@pytest.fixture
def signing_server(tmp_path):
    with Server(tmp_path, env={"LIVE_TOKEN_SECRET": SECRET}) as server:
        yield server


async def test_starting_again_never_adds_a_printed_link(signing_server, monkeypatch):
    server = signing_server

    async def start():
        return (await banner.host_link(server.url, server.url, server.key, SECRET)).split("#token=")[1]

    def works(token):
        return api.get("/v1/session", headers={"Authorization": f"Bearer {token}"}).is_success

    with server.client(httpx.Client) as api:
        first, again = await start(), await start()
        assert (works(first), works(again)) == (True, True)
        (listed,) = api.get("/v1/tokens").json()["tokens"]
        api.delete(f"/v1/tokens/{listed['id']}")
        after_revoking = await start()
        assert (works(first), works(again), works(after_revoking)) == (False, False, True)

        monkeypatch.setattr(banner, "LEAST_LIFE", 2 * banner.WEEK)
        renewed = await start()
        assert (works(after_revoking), works(renewed)) == (False, True)
        assert len(api.get("/v1/tokens").json()["tokens"]) == 1
