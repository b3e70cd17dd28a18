"""Derived boards through kills, a Redis that goes back in time, and a recorder that is taken over from."""

import asyncio
import itertools
import uuid
from datetime import UTC, datetime

from tests.api.agreement import plain
from tests.faults.probes import PATIENCE, insist, verify
from tests.faults.test_kills import kill
from tests.faults.test_redis import restart
from tests.reference.world import World
from tests.support.process import Process, stopped
from tests.support.server import LIVE, Server
from tests.support.services import Redis
from tests.support.waiting import until

GROUPS = ["red", "blue"]
FORMULAS = [{}, {"points": [5, 3, 1], "best": 2}, {"by": "group", "best": 4}]
FORMULAS += [{"drop": 1, "missing": 7, "groups": ["red"], "tiebreak": ["countback", "latest"]}]


class Season:
    """Three rounds that keep taking scores, and a board of each kind made from them."""

    def __init__(self, api, rng):
        self.api, self.rng, self.name = api, rng, f"season-{uuid.uuid4().hex[:12]}"
        self.rounds = [f"{self.name}-round{n}" for n in range(3)]
        self.world = World()
        self.derived = {
            f"{self.name}-total{n}": {"from": {"boards": [f"{self.name}-round*"], **rule}, "shards": n + 1}
            for n, rule in enumerate(FORMULAS)
        }

    async def __aenter__(self):
        for board, rules in [
            *((name, {"keep": "sum", "shards": 4}) for name in self.rounds),
            *self.derived.items(),
        ]:
            await insist(self.api, "PUT", f"/v1/boards/{board}", rules)
            self.world.create(board, rules, datetime.now(UTC))
        self._over = False
        self._writer = asyncio.create_task(self._write())
        await self.progress()
        return self

    async def _write(self):
        rng = self.rng
        for number in itertools.takewhile(lambda _: not self._over, itertools.count()):
            board, at = rng.choice(self.rounds), datetime.now(UTC)
            scores = [
                {"player": f"p{n}", "score": rng.randint(1, 99), "groups": [GROUPS[n % 2]], "id": number}
                | {"at": at.isoformat()}
                for n in rng.sample(range(12), 4)
            ]
            await insist(self.api, "POST", f"/v1/boards/{board}/scores", scores)
            for item in scores:
                self.world.boards[board].submit(item, at)

    async def entries(self, board, **query):
        return (await insist(self.api, "GET", f"/v1/boards/{board}/top", **query))["entries"]

    async def progress(self):
        """Returns once every derived board has changed."""
        for board in self.derived:
            before = await self.entries(board)

            async def has_changed(board=board, before=before):
                return await self.entries(board) != before

            await until(has_changed, PATIENCE)

    async def stop_writing(self):
        self._over = True
        await self._writer

    async def __aexit__(self, error, *_):
        await self.stop_writing()
        if not error:
            await self.is_exact()

    async def is_exact(self):
        self.world.settle(datetime.now(UTC))
        for board in self.world.boards.values():

            async def equals_the_model(board=board):
                return plain(await self.entries(board.name)) == plain(board.standings().entries)

            await until(equals_the_model, PATIENCE)


async def test_totals_are_exact_after_a_killed_recorder_a_lost_reply_and_a_rollback(site, rng):
    async with site.server.client() as api, Season(api, rng) as season:
        await kill(site.server, "recorder", rng)
        await season.progress()
        site.redis.call("SAVE")
        site.proxy.drop_reply(b"Total")
        await season.progress()
        await restart(site.redis)
    await verify(site.server)


async def test_a_recorder_that_wakes_up_late_writes_no_stale_total(tmp_path, postgres, rng):
    with Redis(tmp_path / "redis") as redis:
        env = {"REDIS_URL": redis.url, "DATABASE_URL": postgres.new_database(), "LIVE_API_KEY": "k" * 32}
        with Server(tmp_path, env=env) as server:
            async with server.client() as api, Season(api, rng) as season:
                # It has claimed every board by now, and is stopped in the midst of its work.
                with Process(tmp_path / "recorder.log", [LIVE, "record"], env=server.env) as other:
                    with stopped(*server.children()["recorder"]):
                        await season.progress()
                        await season.progress()
                        await season.stop_writing()
                        await season.is_exact()
                    await season.is_exact()
                    await asyncio.to_thread(other.kill)
                await verify(server)
