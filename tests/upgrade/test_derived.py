"""Derived boards that version 0.2 stored rank as they did, and go on from there."""

import httpx

from tests.api.caller import Caller, eventually
from tests.support.server import Server
from tests.support.waiting import until
from tests.upgrade.test_0_2 import recorded

RULES = {
    "cup": {"points": [4, 3, 2, 1], "best": 2},
    "total": {},
    "clans": {"by": "group", "best": 40},
}


async def test_old_and_new_totals_rank_among_each_other(released, env, tmp_path):
    async def standings():
        return [[entry | {"ahead_by": None} for entry in await board.entries()] for board in boards]

    async with httpx.AsyncClient(timeout=60, verify=False, trust_env=False) as http:
        with released("0.2") as old:
            admin = Caller(http, old.url, old.key)
            first, second = [await admin.create(f"round-{n}", keep="latest") for n in (1, 2)]
            await first.fill({"bob": 40, "ada": 30, "cy": 20}, groups=["red"])
            await second.fill({"dan": 40, "ada": 30, "bob": 20}, groups=["red"])
            await second.fill({f"p{n}": 1 for n in range(50)}, groups=["blue"])
            cup, total, clans = boards = [
                await admin.create(name, **{"from": {"boards": ["round-*"], **rule}})
                for name, rule in RULES.items()
            ]
            await eventually(lambda: cup.scores(limit=2), [("bob", 6), ("ada", 6)])
            await eventually(clans.scores, [("red", 180), ("blue", 40)])
            await until(lambda: not recorded(old, "SELECT 1 FROM derived_work"))
            await eventually(lambda: total.scores(limit=1), [("ada", 60)])
            before = await standings()

        with Server(tmp_path, env=env) as new:
            admin.url = new.url
            await until(lambda: not recorded(new, "SELECT 1 FROM derived_work"))
            assert await standings() == before
            await second.submit("ada", 31)
            await second.submit("p0", 2, groups=["blue"])
            await eventually(clans.scores, [("red", 180), ("blue", 41)])
            await eventually(lambda: total.scores(limit=2), [("ada", 61), ("bob", 60)])
            assert [(each["player"], each.get("ahead_by")) for each in await cup.entries(limit=2)] == [
                ("bob", "countback"),
                ("ada", None),
            ]
            await first.submit("cy", 50)
            await eventually(lambda: cup.scores(limit=4), [("bob", 5), ("ada", 5), ("dan", 4), ("cy", 4)])
