"""Boards with exact_top, against a plain sort."""

import asyncio
import json
import random
import sqlite3
from contextlib import closing, suppress

import pytest

from live.ranking.times import NEVER
from tests.api.caller import Refused, eventually, refused, scores
from tests.faults.probes import verify
from tests.support.waiting import until

PLAYERS = 14_000


class Crowd:
    """A `latest` board whose scores are all different, so that sorting them gives every place."""

    def __init__(self, board):
        self.board, self.scores, self.rng = board, {}, random.Random(1)

    async def score(self, scores):
        self.scores |= scores
        items = list(scores.items())
        for start in range(0, len(items), 10_000):
            await self.board.fill(dict(items[start : start + 10_000]))

    async def fill(self):
        await self.score({f"p{n}": score for n, score in enumerate(self.rng.sample(range(10**6), PLAYERS))})

    @property
    def ranking(self):
        return sorted(self.scores.items(), key=lambda item: -item[1])

    async def has_a_tail(self, board=None):
        """Waits until the last player's rank is no longer counted exactly."""

        async def estimated():
            with suppress(Refused):
                low, high = (await (board or self.board).get("rank", player=self.ranking[-50][0]))[
                    "rank_range"
                ]
                return low < high

        await until(estimated)

    async def check(self, board=None, ranking=None):
        board, ranking = board or self.board, ranking or self.ranking

        async def top():
            with suppress(Refused):  # It is being refilled.
                return await board.scores()

        async def close_enough():
            for place in [100, 101, *self.rng.sample(range(102, len(ranking)), 25), len(ranking)]:
                entry = await board.get("rank", player=ranking[place - 1][0])
                low, high = entry.get("rank_range", [entry["rank"]] * 2)
                assert entry["score"] == ranking[place - 1][1]
                assert entry.get("estimated", False) == (place > 100)
                if not (low <= place <= high and abs(entry["rank"] - place) <= max(50, place / 100)):
                    return False
            return entry["total"] == len(ranking)

        assert await until(top) == ranking[:100]
        await until(close_enough)


@pytest.fixture
async def crowd(anywhere):
    crowd = Crowd(await anywhere.create(exact_top=100, keep="latest", public=True))
    await crowd.fill()
    await crowd.has_a_tail()
    yield crowd
    await crowd.board.delete()


async def test_the_top_is_exact_and_the_tail_estimated_while_leaders_fall(crowd):
    board, (last, last_score) = crowd.board, crowd.ranking[-1]
    await crowd.check()
    with refused(422, "invalid", "exact_top"):
        await board.get("top", start=101)
    page = await board.get("top", start=95)
    assert (len(page["entries"]), page["total"]) == (6, PLAYERS)
    with refused(422, "invalid", "exact_top"):
        await board.get("top", after=page["next"])
    edge = await board.get("around", player=crowd.ranking[98][0], radius=3)
    assert scores(edge["entries"]) == crowd.ranking[93:100]
    (own,) = (await board.get("around", player=last))["entries"]
    assert (own["player"], own["estimated"], own["rank_range"][1]) == (last, True, PLAYERS)
    friends = await board.post("friends", {"players": [player for player, _ in crowd.ranking[::1000]]})
    assert scores(friends["entries"]) == crowd.ranking[::1000]
    prospect = await board.get("rank", score=crowd.ranking[9000][1])
    assert prospect["rank_range"][0] <= 9002 <= prospect["rank_range"][1]
    buckets = (await board.get("histogram", buckets=4))["buckets"]
    for bucket in buckets:
        true = sum(bucket["min"] <= score <= bucket["max"] for score in crowd.scores.values())
        assert bucket["count"] == pytest.approx(true, rel=0.05)
    answer = await board.submit(last, last_score, meta={"replay": "x" * 100})
    assert answer["estimated"] and answer["rank_range"][1] == PLAYERS

    async with board.watch(limit=10) as top, board.watch("around", player=last) as around:
        await crowd.score({player: -1 - place for place, (player, _) in enumerate(crowd.ranking[:7000])})
        await crowd.check()
        await eventually(lambda: scores(top.rows), crowd.ranking[:10])
        await until(lambda: abs(around.first - 7000) <= 70 and around.messages[-1].get("estimated"))
        answer = await board.submit(last, 10**7, meta={"replay": "y" * 100})
        assert (answer["rank"], "estimated" in answer, answer["previous"]["estimated"]) == (1, False, True)
        crowd.scores[last] = 10**7
        await eventually(lambda: scores(around.rows), crowd.ranking[:11])
    assert (await board.entries(limit=1))[0]["meta"] == {"replay": "y" * 100}
    exported = map(json.loads, (await board.export("jsonl")).splitlines())
    assert scores(exported) == crowd.ranking


async def test_a_banded_board_is_frozen_rebuilt_and_changed_like_any_other(staged, stage):
    crowd = Crowd(await staged.create(keep="latest", public=True, shards=2))
    board = crowd.board
    await crowd.fill()
    await board.update(exact_top=100)
    await crowd.has_a_tail()
    await board.post("bans", {"player": (banned := crowd.ranking[0])[0]})
    del crowd.scores[banned[0]]
    await board.post("freeze")
    in_order = [stage.redis.call("ZCARD", key) for key in stage.redis.call("KEYS", "*~all:order")]
    assert 100 <= sum(in_order) < PLAYERS / 2  # The public copy has a cut from the start.
    shown = crowd.ranking
    await crowd.score({shown[-1][0]: 10**7})
    await crowd.check(board.anonymous, shown)
    await verify(stage)

    stage.redis.call("FLUSHALL")
    await crowd.check()
    await crowd.check(board.anonymous, shown)
    await board.post("thaw")
    await board.delete("bans", player=banned[0])
    crowd.scores[banned[0]] = banned[1]
    await crowd.check(board.anonymous)
    await verify(stage)

    await board.update(exact_top=None)
    await board.reshard(2)
    assert await board.scores(start=13_001) == crowd.ranking[13_000:]
    await until(lambda: stage.redis.call("DBSIZE") < 40)


@pytest.mark.parametrize("exact_top", [None, 100])
async def test_a_rank_stays_within_the_total_while_its_player_climbs(admin, exact_top):
    board = await admin.create(keep="latest", shards=4, exact_top=exact_top)
    await board.fill({f"p{n}": n for n in range(1, 24)} | {"climber": 0})

    async def climb_and_fall():
        for score in (100, 0) * 60:
            await board.submit("climber", score)

    async def read():
        while not writing.done():
            entry = await board.get("rank", player="climber")
            assert (entry["rank"], entry["total"]) == (1 if entry["score"] else 24, 24)

    writing = asyncio.create_task(climb_and_fall())
    await asyncio.gather(writing, *(read() for _ in range(4)))


async def test_an_idle_banded_board_is_left_alone_until_it_gets_scores(staged, stage):
    crowd = Crowd(await staged.create(keep="latest", exact_top=100))

    def is_due():
        with closing(sqlite3.connect(stage.env["DATABASE_URL"].removeprefix("sqlite:///"))) as record:
            sql = "SELECT due < ? FROM boards WHERE name = ?"
            return record.execute(sql, (NEVER // 2, crowd.board.name)).fetchone()[0]

    await crowd.board.submit("first", -1)
    await verify(stage)
    await until(lambda: not is_due())
    await crowd.fill()
    await crowd.has_a_tail()
    await until(lambda: not is_due())
