"""What only a browser does to a guest: other tabs, and frames without storage."""

# Fixtures that are imported look unused, and then redefined.
# ruff: noqa: F401, F811

import re

import pytest
from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, ROOT, becomes
from tests.pages.conftest import api, arena, chromium, visit
from tests.pages.test_client import ASYNCHRONOUS_STORAGE

pytestmark = ON_ONE_LOOP

START = """async ([origin, board]) => {
    const { Client } = await import(`${origin}/static/client.js`);
    window.client = new Client({ guest: true, storage: window.storage });
    Object.assign(window, { board, changes: 0 });
    client.addEventListener("guest", () => changes++);
    client.watch({ board, view: "around", radius: 0 }, ({ entries }) => window.shown = entries[0]?.player);
}"""
PLAY = "score => client.submit(board, { score }).then(outcome => outcome.player)"


async def scores(arena):
    return {entry["player"]: entry["score"] for entry in (await arena.call("GET", "/top"))["entries"]}


async def test_a_frame_without_storage_says_so_and_a_code_brings_its_guest_back(visit, server, arena):
    await arena.create(keep="sum", guests=True, player_submit=True)
    page = await visit("/healthz")
    await page.evaluate(START, [server.url, arena.name])
    assert await page.evaluate("client.guestSaved()") is True

    async def load_frame():
        await page.set_content('<iframe sandbox="allow-scripts" src="/healthz"></iframe>')
        (frame,) = page.main_frame.child_frames[-1:]
        await frame.evaluate(START, [server.url, arena.name])
        assert await frame.evaluate("client.guestSaved()") is False
        return frame

    first = await load_frame()
    player, code = await first.evaluate(PLAY, 1), await first.evaluate("client.recoveryCode()")
    second = await load_frame()
    assert await second.evaluate("client.player()") != player
    await second.evaluate("code => client.recover(code)", code)
    await second.evaluate(PLAY, 10)
    assert await scores(arena) == {player: 11}


async def test_the_guides_game_moves_a_guest_and_erases_them(visit, server, arena, tmp_path):
    await arena.create(guests=True, player_submit=True)
    (html,) = re.findall(r"```html\n(.*?)```", (ROOT / "docs/guides/no-backend.md").read_text(), re.DOTALL)
    game = tmp_path / "game.html"
    html = html.replace("http://127.0.0.1:8000", server.url).replace("Math.random()", "0.5")
    game.write_text(re.sub(r"race\.(track-forest|total)", arena.name, html))
    old, new = await visit(game.as_uri()), await visit(game.as_uri())
    await old.click("#play")
    await expect(old.locator("#board")).to_contain_text("Ada")
    await old.click("#show")
    await expect(old.locator("#notice")).not_to_be_empty()
    code = await old.inner_text("#notice")
    new.on("dialog", lambda dialog: dialog.accept(code))
    for button, notice in ("#recover", "Welcome back."), ("#erase", "Erased."):
        await new.click(button)
        await expect(new.locator("#notice")).to_have_text(notice)
    assert await scores(arena) == {}


@pytest.mark.parametrize("storage", ["null", ASYNCHRONOUS_STORAGE], ids=["local", "asynchronous"])
async def test_another_tab_follows_a_recovery_and_an_erasure(visit, server, arena, storage):
    await arena.create(keep="sum", guests=True, player_submit=True)
    old_phone, tab = await visit("/healthz"), await visit("/healthz")
    other = await tab.context.new_page()
    await other.goto(tab.url)
    for page in old_phone, tab, other:
        await page.evaluate(storage)
        await page.evaluate(START, [server.url, arena.name])
        await page.evaluate("client.player()")
    recovered, former = await old_phone.evaluate(PLAY, 100), await other.evaluate(PLAY, 1)

    async def queue_a_score_that_only_the_first_tab_can_send():
        await other.evaluate(
            "void (window.queued = (window.queue ??= client.openQueue()).add(board, { score: 10 }))"
        )
        await other.evaluate("queue.flush().catch(() => {})")

    await other.route("**/scores", lambda route: route.abort())
    await queue_a_score_that_only_the_first_tab_can_send()
    await tab.evaluate("code => client.recover(code)", await old_phone.evaluate("client.recoveryCode()"))
    await becomes(lambda: other.evaluate("[shown, changes]"), [recovered, 1])
    assert await scores(arena) == {recovered: 100, former: 11}

    await queue_a_score_that_only_the_first_tab_can_send()
    await tab.evaluate("client.eraseGuest()")
    assert (await other.evaluate("queued"))["code"] == "guest_changed"
    await other.unroute("**/scores")
    newcomer = (await other.evaluate("queue.add(board, { score: 1000 })"))["player"]
    assert newcomer == await tab.evaluate("client.player()")
    assert await scores(arena) == {newcomer: 1000, former: 11}
