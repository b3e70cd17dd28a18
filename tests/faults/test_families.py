"""A family's actions and a merge, each cut short by a kill."""

import asyncio
import contextlib
import uuid

import httpx
import pytest

from tests.faults.probes import PATIENCE, insist, verify
from tests.faults.test_kills import kill
from tests.support.server import Server
from tests.support.waiting import until

LEVELS = 300


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("families")) as server:
        yield server


class Game:
    def __init__(self, api):
        self.api, self.prefix = api, f"level-{uuid.uuid4().hex[:8]}-"
        self.path = f"/v1/boards/{self.prefix}*"

    async def open(self, scores):
        await insist(self.api, "PUT", self.path, {"keep": "sum", "most": LEVELS})
        boards = [f"{self.prefix}{level}" for level in range(LEVELS)]
        items = [{"board": board, "player": p, "score": s} for board in boards for p, s in scores.items()]
        await insist(self.api, "POST", "/v1/scores", items)

    async def scores(self, player):
        """The different ones that the player has on the levels, or None while the server cannot tell."""
        with contextlib.suppress(httpx.TransportError):
            answer = await self.api.get("/v1/players", params={"player": player, "boards": self.prefix + "*"})
            if answer.is_success:
                return {entry and entry["score"] for entry in answer.json()["boards"].values()}

    async def cut_short(self, request, has_begun, server, victim, rng):
        """Nobody sends the request again."""
        sent = asyncio.create_task(request)
        await until(has_begun, PATIENCE)
        await kill(server, victim, rng)
        with contextlib.suppress(httpx.TransportError):
            await sent


@pytest.mark.parametrize("victim", ["recorder", "everything"])
async def test_a_ban_that_has_begun_reaches_every_board_and_is_one_line(server, rng, victim):
    async with server.client() as api:
        game = Game(api)
        await game.open({"cheat": 9, "ada": 1})

        async def has_begun():
            return None in await game.scores("cheat")

        async def has_ended():
            return await game.scores("cheat") == {None}

        await game.cut_short(
            api.post(f"{game.path}/bans", json={"player": "cheat"}), has_begun, server, victim, rng
        )
        await until(has_ended, PATIENCE)
        await insist(api, "DELETE", f"{game.path}/bans?player=cheat")
        assert [await game.scores(player) for player in ("cheat", "ada")] == [{9}, {1}]
        assert [line["action"] for line in (await api.get(f"{game.path}/log")).json()["log"]] == [
            "unban",
            "ban",
        ]
    await verify(server)


@pytest.mark.parametrize("victim", ["worker", "everything"])
async def test_a_merge_that_has_begun_is_finished_and_counts_nothing_twice(server, rng, victim):
    async with server.client() as api:
        game, body = Game(api), {"from": uuid.uuid4().hex, "into": uuid.uuid4().hex}
        await game.open({body["from"]: 9, body["into"]: 1})

        async def has_begun():
            return 10 in await game.scores(body["into"])

        async def has_ended():
            return await game.scores(body["from"]) == {None}

        await game.cut_short(api.post("/v1/players/merge", json=body), has_begun, server, victim, rng)
        await until(has_ended, PATIENCE)
        assert await game.scores(body["into"]) == {10}
    await verify(server)
