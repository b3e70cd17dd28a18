"""Seeded games: a board's rules, and a mix of submissions and removals played on it and on the model."""

import asyncio
import itertools
import random
from datetime import UTC, datetime, timedelta

from tests.api.caller import instant
from tests.support.model import Model

RULES = list(itertools.product(("best", "latest", "sum"), ("desc", "asc"), ("earliest", "shared")))
GROUPS = ["eu", "EU", "a:b", "{x}", "лига 1"]
NAMES = ["Ada", "ada lovelace", "Ádám", "Zoë", "ZOE", "100%", "a_b", "علي", "p1"]
# Ids that differ in case, that are prefixes of each other, and that UTF-8 and UTF-16 order differently.
ODD_PLAYERS = ["a", "A", "a b", "ab", "é", "e\u0301", "\uffee", "😀", "{x}", "a:b", "\x01", "7", "x" * 128]
PLAYERS = ODD_PLAYERS + [f"p{n}" for n in range(27)]


class Game:
    def __init__(self, seed, now=None):
        self.random = random.Random(seed)
        keep, order, ties = RULES[seed % len(RULES)]
        subscores = [
            {"name": f"s{n}", "order": self.pick("asc", "desc"), "decimals": self.pick(0, 0, 3)}
            for n in range(self.pick(0, 0, 1, 4))
        ]
        self.fields = {
            "keep": keep,
            "order": order,
            "ties": ties,
            "decimals": self.pick(0, 0, 2, 6),
            "subscores": subscores,
            "windows": ["all", "daily"],
            "grace": "P30D",
        }
        self.model = Model(**self.fields)
        today = (now or datetime.now(UTC)).replace(hour=0, minute=0, second=0, microsecond=0)
        self.midnight = today - timedelta(days=2)
        self.days = [(self.midnight - timedelta(days=n)).date().isoformat() for n in (0, 1)]

    def pick(self, *choices):
        return self.random.choice(choices)

    def number(self, decimals):
        """Mostly from a handful of values, so that ties are common."""
        if self.random.random() < 0.1:
            return self.random.randint(-(10**7), 10**7)
        fraction = self.pick(0, 0, 0.5, 0.125, 0.0078125) if decimals else 0
        return self.random.randint(-2, 3) + fraction

    def submission(self, players=PLAYERS):
        player = self.pick(*players)
        offset = timedelta(hours=self.random.randint(-2, 2), microseconds=self.pick(-1, 0, 0, 1))
        item = {"player": player, "score": self.number(self.fields["decimals"])}
        item["at"] = (self.midnight + offset).isoformat()
        if self.fields["subscores"] and self.random.random() < 0.6:
            item["subscores"] = [self.number(column["decimals"]) for column in self.fields["subscores"]]
        if self.random.random() < 0.5:
            item["groups"] = self.random.sample(GROUPS, self.pick(1, 1, 3))
        if self.random.random() < 0.3:
            item["id"] = f"match-{self.random.randrange(4)}"
        if self.random.random() < 0.2:
            item["name"] = self.pick(*NAMES)
        if self.random.random() < 0.3:
            item["meta"] = {"lap": self.random.randrange(100), "car": ["red", None]}
        return item

    async def play(self, board, moves):
        """Three clients play at once, each for its own players, so the outcome does not depend on timing."""
        lanes = [PLAYERS[n::3] for n in range(3)]
        plans = [[self._move(board, players) for _ in range(moves)] for players in lanes]

        async def client(plan):
            for move in plan:
                await move()

        await asyncio.gather(*map(client, plans))

    def _move(self, board, players):
        items = [self.submission(players) for _ in range(self.pick(1, 1, 1, 5, 40))]
        player, group = self.pick(*players), self.pick(None, None, *GROUPS[:2])

        async def remove():
            answer = await board.delete("players", player=player, group=group)
            assert answer == {"removed": self.model.remove(player, group)}

        async def submit():
            if len(items) == 1:
                results = [await board.post("scores", items[0])]
            else:
                results = (await board.post("scores", items, results=True))["results"]
            fresh = [self.model.submit(item) for item in items]
            assert [result["status"] != "duplicate" for result in results] == fresh

        return remove if self.random.random() < 0.15 else submit


def timed(entries):
    """Entries as the model writes them."""
    return [entry | {"at": instant(entry["at"])} for entry in entries]
