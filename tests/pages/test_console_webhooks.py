"""The console's webhooks, against a receiver on the loopback address."""

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, misplaced
from tests.pages.console import address_in, agree_to_questions, press
from tests.pages.test_accessibility import violations
from tests.support.receiver import Receiver

pytestmark = ON_ONE_LOOP


async def add_webhook(page, kind, url):
    await page.get_by_label("Send to").select_option(label=kind)
    await page.get_by_label("Webhook address").fill(url)
    await press(page, "Add webhook")


async def test_a_webhook_is_added_tested_followed_and_deleted(visit, arena, server):
    await arena.create(title="Cup")
    page = await visit(f"/host?board={arena.name}&tab=settings#token={server.key}", **PHONE)
    agree_to_questions(page)
    await page.get_by_text("New webhook").click()
    async with Receiver(500) as receiver:
        discord, json = (f"{kind} at 127.0.0.1:{receiver.port}" for kind in ("Discord", "JSON"))
        await add_webhook(page, "Discord", receiver.url)
        await press(page, f"Test {discord}")
        await expect(page.locator("#toast")).to_contain_text("The test failed")
        await press(page, f"Test {discord}")
        await expect(page.locator("#toast")).to_have_text("The test was delivered.")
        await arena.score(ada=5)
        assert (await receiver.got(3))[2].json["content"] == "Cup: ada takes the lead with 5."
        await page.get_by_text("Last deliveries").click()
        await expect(page.locator(".deliveries p")).to_contain_text(
            ["A new leader: delivered", "A test: delivered", "A test: failed"]
        )
        assert "private-path" not in await page.content()
        assert (await violations(page), await misplaced(page)) == ([], [])
        await press(page, f"Delete {discord}")
        await expect(page.get_by_text(discord)).to_be_hidden()

        await add_webhook(page, "JSON", receiver.url)
        assert (await address_in(page, "Signing secret")).startswith("whsec_")
        await press(page, f"Test {json}")
        assert (await receiver.got(4))[3].json["type"] == "webhook.test"
        await press(page, f"Delete {json}")
        await expect(page.get_by_text("None yet.")).to_be_visible()


async def test_a_host_is_told_why_an_address_is_refused(visit, arena):
    await arena.create()
    page = await visit(await arena.console(tab="settings"))
    await page.get_by_text("New webhook").click()
    async with Receiver() as receiver:
        await add_webhook(page, "Slack", receiver.url)
        await expect(page.get_by_role("alert").filter(has_text="must start with https://")).to_be_visible()
        assert receiver.connections == 0
