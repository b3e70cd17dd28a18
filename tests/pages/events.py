"""An event made through the API, for tests that begin in the middle of one."""

from playwright.async_api import expect

from tests.pages.browser import Arena


class Event(Arena):
    def __init__(self, api, name):
        super().__init__(api, name)
        self.rounds = Arena(api, f"{name}.round-*")

    def round(self, number):
        return Arena(self.api, f"{self.name}.round-{number}")

    async def begin(self, title="Cup", teams=False, **settings):
        """`settings` are those of the first round."""
        source = {"boards": [self.rounds.name]}
        await self.round(1).create(title="Round 1", **settings)
        if teams:
            await Arena(self.api, f"{self.name}.teams").create(**{"from": source | {"by": "group"}})
        await self.create(title=title, current=self.round(1).name, **{"from": source})

    async def start_round(self, number):
        await self.call("POST", "/rounds", {"after": self.round(number - 1).name})

    async def token(self, role, **claims):
        """It reaches what a link from the console does."""
        boards = [self.name, self.rounds.name, f"{self.name}.teams"]
        return await super().token(role, **{"boards": boards} | claims)


async def is_in(page, round):
    await expect(page.locator("h1")).to_contain_text(f"Cup · {round}")
