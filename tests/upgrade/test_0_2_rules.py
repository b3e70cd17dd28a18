"""Rules that version 0.2 could not change, on boards that it stored."""

import httpx

from tests.api.caller import Caller, from_now, ladder, refused
from tests.api.test_events import all_so_far, told
from tests.faults.probes import verify
from tests.support.server import Server


async def test_closed_events_attempts_leagues_and_decimals(released, env, tmp_path):
    league = {"size": 4, "tiers": ["low", "high"], "promote": 1}
    async with httpx.AsyncClient(timeout=60, verify=False, trust_env=False) as http:
        with released("0.2") as old:
            admin = Caller(http, old.url, old.key)
            closed = await admin.create("closed", closes_at=from_now(hours=-1))
            await closed.submit("ada", 5, at=from_now(hours=-2))
            running = await admin.create("running", closes_at=from_now(hours=1), grace="PT0S", max_attempts=2)
            await running.post("scores", {"player": "ada", "score": 3}, log=True)
            laps = await admin.create("laps")
            for player, score, logged in (
                ("ada", 89, True),
                ("ada", 62, True),
                ("bo", 70, False),
                ("bo", 99, False),
            ):
                await laps.post("scores", {"player": player, "score": score}, log=logged)
            xp = await admin.create("xp", windows=["season"], grace="PT0S", league=league)
            await xp.fill(ladder(4))
            await xp.post("seasons", {"end": "S1"})
            await xp.submit("p4", 1)

        with Server(tmp_path, env=env) as new:
            admin.url = new.url
            await closed.reaches("final", "all", "all")
            assert (await closed.scores(), await all_so_far(closed)) == ([("ada", 5)], [])

            await running.update(decimals=1)
            await running.submit("ada", 3.5)
            with refused(409, "no_attempts_left"):
                await running.submit("ada", 4)
            await running.post("corrections", {"player": "ada", "withdraw": True})
            await running.update(closes_at=from_now(seconds=0))
            (final,) = await told(running, 1)
            assert (final["type"], final["data"]["top"][0]["score"]) == ("period.final", 3)

            with refused(409, "conflict", "partial=true"):
                await laps.update(order="asc")
            await admin.call("PUT", laps.path, {"order": "asc"}, partial=True)
            assert await laps.scores() == [("ada", 62), ("bo", 70)]
            await laps.post("corrections", {"player": "ada", "withdraw": True})
            assert await laps.scores() == [("bo", 70), ("ada", 89)]

            await xp.update(league=league | {"promote": 2}, decimals=2)
            assert [(await xp.submit(p, 1))["league"]["tier"] for p in ("p1", "p2")] == ["high", "low"]
            await verify(new)
