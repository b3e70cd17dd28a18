"""Random actions on sources, against derived boards worked out the plain way."""

import random

from tests.api.caller import Refused, eventually, unique
from tests.support.derived_model import comparable, standings

GROUPS = ["red", "blue", "green"]
FORMULAS = {
    "sum": {"from": {}, "decimals": 1},
    "best": {"from": {"best": 2}, "ties": "shared"},
    "cup": {"from": {"points": [5, 3, 3, 1], "best": 2}},
    "clans": {"from": {"by": "group"}},
    "squads": {"from": {"by": "group", "best": 3}},
    "teams": {"from": {"by": "group", "points": [4, 2.5, 1]}, "decimals": 1, "ties": "shared"},
}


class League:
    """Rounds of two kinds, highest first and lowest first, and every kind of board made from them."""

    def __init__(self, admin, rng):
        self.admin, self.rng, self.prefix = admin, rng, unique("league")
        self.players = [f"{self.prefix}-p{n}" for n in range(7)]
        self.rounds, self.derived = {}, {}

    async def add_round(self, name):
        rng, order = self.rng, "asc" if name.startswith("lap") else "desc"
        rules = {"keep": rng.choice(["best", "latest", "sum"]), "ties": rng.choice(["earliest", "shared"])}
        self.rounds[name] = await self.admin.create(f"{self.prefix}.{name}", order=order, **rules)

    async def derive(self, name, kinds, rules):
        rules = rules | {"from": rules["from"] | {"boards": [f"{self.prefix}.{kind}*" for kind in kinds]}}
        self.derived[name] = await self.admin.create(f"{self.prefix}.{name}", **rules), kinds, rules

    async def act(self):
        rng = self.rng
        name, player = rng.choice([*self.rounds]), rng.choice(self.players)
        board = self.rounds[name]

        async def undo():
            if lines := (await board.get("log", limit=5))["log"]:
                await board.post(f"log/{rng.choice(lines)['id']}/undo")

        async def remake():
            await board.delete()
            await self.add_round(name)

        actions = [
            (25, lambda: board.submit(player, rng.randrange(6), groups=rng.sample(GROUPS, rng.randrange(3)))),
            (4, lambda: board.post("corrections", {"player": player, "score": rng.randrange(6)})),
            (3, undo),
            (2, lambda: board.post("bans", {"player": player})),
            (3, lambda: board.delete("bans", player=player)),
            (2, lambda: board.delete("players", player=player, group=rng.choice([None, *GROUPS]))),
            (1, lambda: self.admin.delete("/v1/players", player=player)),
            (2, lambda: board.post("freeze")),
            (2, lambda: board.post("reveal", {"steps": 1})),
            (2, lambda: board.post("thaw")),
            (0.5, remake),
        ]
        try:
            await rng.choices([act for _, act in actions], [weight for weight, _ in actions])[0]()
        except Refused as refusal:  # Such as a banned player's score, or a reveal with no freeze.
            assert refusal.status in (403, 409), refusal

    async def check(self):
        shown = {
            name: {group: await board.entries(group=group, audience="public") for group in (None, *GROUPS)}
            for name, board in self.rounds.items()
        }
        for name, (board, kinds, rules) in self.derived.items():
            sources = {f"{self.prefix}.{each}": shown[each] for each in shown if each.startswith(kinds)}

            async def read(board=board):
                return comparable(await board.entries())

            await eventually(read, standings(rules, sources))
            shown[name] = {None: await board.entries()}


async def test_every_kind_of_derived_board_follows_random_actions(anywhere):
    league = League(anywhere, random.Random(anywhere.shards))
    for name in "round1", "round2", "lap1", "lap2", "lap3":
        await league.add_round(name)
    for _ in range(30):
        await league.act()
    for name, rules in FORMULAS.items():
        await league.derive(name, ("round", "lap") if "points" in rules["from"] else ("round",), rules)
    await league.derive("golf", ("lap",), {"from": {"best": 2}, "order": "asc"})
    await league.derive("overall", ("cup", "golf"), {"from": {"points": [3, 2, 1]}})
    await league.check()
    await league.add_round("round3")
    for _ in range(2):
        for _ in range(35):
            await league.act()
        await league.check()
    await league.derive("cup", ("round",), {"from": {"points": [9, 1], "best": 1}})
    await league.check()
