"""A game that uses every feature, for the soak. Its players and boards are a fixed set."""

import random
import uuid
from datetime import UTC, datetime

from bench.load import Http

PLAYERS, SCORES_A_STEP = 5000, 100
_LEAGUE = {"size": 30, "tiers": ["bronze", "silver", "gold"], "promote": 5, "relegate": 5}
_SOURCES = {
    "league": {"keep": "sum", "league": _LEAGUE, "notify": {"top": 10}},
    "strict": {"keep": "latest", "limits": {"max": 999_000}, "notify": {"top": 100}, "shards": 2},
    "banded": {"exact_top": 100, "shards": 2},
}
_DERIVED = {
    "total": {},
    "cup": {"points": [25, 18, 15, 12, 10], "best": 2},
    "clans": {"by": "group", "best": 5},
}


class Festival:
    def __init__(self, http: Http) -> None:
        self._call = http.call
        self._chance = random.Random(1)
        self._steps = 0

    async def open(self, webhook: str) -> None:
        season = {"start": datetime.now(UTC), "every": "PT2M"}
        periods = {"windows": ["season", "all"], "season": season, "grace": "PT5S"}
        for name, rules in _SOURCES.items():
            await self._call("PUT", f"/v1/boards/round-{name}", periods | rules | {"dedupe_for": "PT1M"})
        for name, rule in _DERIVED.items():
            await self._call("PUT", f"/v1/boards/{name}", periods | {"from": {"boards": ["round-*"], **rule}})
        await self._call("PUT", "/v1/webhooks/all", {"url": webhook})

    async def step(self) -> None:
        """Scores on every source, and one of a host's actions."""
        call, chance, self._steps = self._call, self._chance, self._steps + 1
        for name in _SOURCES:
            scores = [
                {"player": n, "name": f"Player {n}", "groups": [f"clan{n % 100}"], "id": uuid.uuid4().hex}
                | {"score": chance.randrange(10**6)}
                for n in chance.sample(range(PLAYERS), SCORES_A_STEP)
            ]
            await call("POST", f"/v1/boards/round-{name}/scores", scores)
        board, player = "/v1/boards/round-strict", scores[0]["player"]
        match self._steps % 10:
            case 1:
                await call("POST", f"{board}/freeze")
            case 3:
                await call("POST", f"{board}/thaw")
            case 5:
                await call("POST", f"{board}/bans", {"player": player})
                await call("DELETE", f"{board}/bans?player={player}")
            case 7:
                await call("DELETE", f"/v1/players?player={player}")
            case 9:
                for held in (await call("GET", f"{board}/held"))["held"]:
                    await call("POST", f"{board}/held/{held['id']}", {"decision": "approve"})
