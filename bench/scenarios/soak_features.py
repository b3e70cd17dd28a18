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
    "banded": {"exact_top": 100, "shards": 2, "replays": {"top": 10}},
}
_DERIVED = {
    "total": {},
    "cup": {"points": [25, 18, 15, 12, 10], "best": 2},
    "clans": {"by": "group", "best": 5},
}


class Festival:
    def __init__(self, http: Http) -> None:
        self._http, self._call = http, http.call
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
            case 4:
                await self._withdraw_oldest("/v1/boards/round-banded", player)
            case 5:
                await call("POST", "/v1/boards/round-*/bans", {"player": player})
                await call("DELETE", f"/v1/boards/round-*/bans?player={player}")
            case 6:
                await self._lead_with_a_replay("/v1/boards/round-banded", player)
            case 7:
                await call("DELETE", f"/v1/players?player={player}")
            case 8:
                await call(
                    "POST",
                    "/v1/players/merge",
                    {"from": player, "into": scores[1]["player"], "boards": ["round-*"]},
                )
            case 9:
                for held in (await call("GET", f"{board}/held"))["held"]:
                    await call("POST", f"{board}/held/{held['id']}", {"decision": "approve"})

    async def _withdraw_oldest(self, board: str, player: object) -> None:
        """That mostly amends a final season."""
        attempts = (await self._call("GET", f"{board}/attempts?player={player}"))["attempts"]
        for attempt in attempts[-1:]:
            edit = {"state": "withdrawn", "final": attempt.get("final", [])}
            await self._call("PUT", f"{board}/attempts/{attempt['id']}", edit)

    async def _lead_with_a_replay(self, board: str, player: object) -> None:
        answer = await self._call("POST", f"{board}/scores", {"player": player, "score": 10**6 + self._steps})
        path = f"{board}/replay?player={player}&key={answer['replay_key']}"
        await self._http.answer(self._http.request("PUT", path, self._chance.randbytes(100_000)))
