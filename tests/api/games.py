"""Seeded games: a board's rules, and a mix of submissions and removals played on it and on the reference."""

import asyncio
import itertools
import random
from datetime import UTC, datetime, timedelta

from tests.reference.hosting import HostedBoard

RULES = list(itertools.product(("best", "latest", "sum"), ("desc", "asc"), ("earliest", "shared")))
GROUPS = ["eu", "EU", "a:b", "{x}", "лига 1"]
NAMES = ["Ada", "ada lovelace", "Ádám", "Zoë", "ZOE", "100%", "a_b", "علي", "p1"]
# Ids that differ in case, that are prefixes of each other, and that UTF-8 and UTF-16 order differently.
ODD_PLAYERS = ["a", "A", "a b", "ab", "é", "e\u0301", "\uffee", "😀", "{x}", "a:b", "\x01", "7", "x" * 128]
PLAYERS = ODD_PLAYERS + [f"p{n}" for n in range(27)]


class Dice(random.Random):
    def pick(self, *choices):
        return self.choice(choices)

    def chance(self, share):
        return self.random() < share

    def some(self, choices, most):
        return self.sample(choices, min(most, len(choices)))

    def number(self, decimals):
        """Mostly from a handful of values, so that ties are common."""
        if self.chance(0.1):
            return self.randint(-(10**7), 10**7)
        return self.randint(-2, 3) + (self.pick(0, 0, 0.5, 0.125, 0.0078125) if decimals else 0)

    def subscores(self):
        return [
            {"name": f"s{n}", "order": self.pick("asc", "desc"), "decimals": self.pick(0, 0, 3)}
            for n in range(self.pick(0, 0, 1, 4))
        ]

    def submission(self, rules, player):
        item = {"player": player, "score": self.number(rules["decimals"])}
        if rules["subscores"] and self.chance(0.6):
            item["subscores"] = [self.number(column["decimals"]) for column in rules["subscores"]]
        if self.chance(0.5):
            item["groups"] = self.sample(GROUPS, self.pick(1, 1, 3))
        if self.chance(0.3):
            item["id"] = f"match-{self.randrange(4)}"
        if self.chance(0.2):
            item["name"] = self.pick(*NAMES)
        if self.chance(0.3):
            item["meta"] = {"lap": self.randrange(100), "car": ["red", None]}
        return item


class Game:
    def __init__(self, seed, now=None):
        self.dice, self.now = Dice(seed), now or datetime.now(UTC)
        keep, order, ties = RULES[seed % len(RULES)]
        self.fields = {
            "keep": keep,
            "order": order,
            "ties": ties,
            "decimals": self.dice.pick(0, 0, 2, 6),
            "subscores": self.dice.subscores(),
            "windows": ["all", "daily"],
            "grace": "P30D",
        }
        self.model = HostedBoard("game", self.fields, self.now)
        self.midnight = self.now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=2)
        self.days = [(self.midnight - timedelta(days=n)).date().isoformat() for n in (0, 1)]

    def submission(self, players=PLAYERS):
        offset = timedelta(hours=self.dice.randint(-2, 2), microseconds=self.dice.pick(-1, 0, 0, 1))
        item = self.dice.submission(self.fields, self.dice.choice(players))
        return item | {"at": (self.midnight + offset).isoformat()}

    def take(self, items):
        """Gives the reference these submissions, and returns their statuses."""
        return [self.model.submit(item, self.now) for item in items]

    async def play(self, board, moves):
        """Three clients play at once, each for its own players, so the outcome does not depend on timing."""
        lanes = [PLAYERS[n::3] for n in range(3)]
        plans = [[self._move(board, players) for _ in range(moves)] for players in lanes]

        async def client(plan):
            for move in plan:
                await move()

        await asyncio.gather(*map(client, plans))

    def _move(self, board, players):
        items = [self.submission(players) for _ in range(self.dice.pick(1, 1, 1, 5, 40))]
        player, group = self.dice.pick(*players), self.dice.pick(None, None, *GROUPS[:2])

        async def remove():
            answer = await board.delete("players", player=player, group=group)
            assert answer == {"removed": self.model.remove(player, group)}

        async def submit():
            if len(items) == 1:
                results = [await board.post("scores", items[0])]
            else:
                results = (await board.post("scores", items, results=True))["results"]
            assert [result["status"] for result in results] == self.take(items)

        return remove if self.dice.chance(0.15) else submit
