"""Boards that add up the last few periods of their sources."""

import pytest

from tests.api.caller import eventually, refused, shows, unique
from tests.api.stage import Stage
from tests.api.traces import keys_with
from tests.support.waiting import until

DAILY = {"windows": ["daily", "all"], "keep": "sum"}


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("stage"), {"LIVE_ARCHIVE_AFTER": "PT1H"}) as stage:
        yield stage


async def rolling(admin, source, rules=(), **rule):
    return await admin.create(**{"from": {"boards": [source.name], **rule}}, **dict(rules))


async def test_a_total_of_the_last_days_rolls_by_itself_and_needs_none_of_them_in_redis(staged, stage):
    xp, days = await staged.create(**DAILY), []
    for scores in {"ada": 100, "old": 1}, {"ada": 10, "bob": 30}, {"ada": 1}:
        stage.clock.advance(days=1)
        days.append(stage.clock.today)
        await xp.fill(scores)
    await until(lambda: not keys_with(stage, f":{days[0]}"))
    total = await rolling(staged, xp, last=3)
    best_day = await rolling(staged, xp, last=3, best=1)
    async with total.watch() as view:
        await shows(view, [("ada", 111), ("bob", 30), ("old", 1)])
        await eventually(best_day.scores, [("ada", 100), ("bob", 30), ("old", 1)])
        parts = (await best_day.get("parts", player="ada"))["parts"]
        assert [(each["period"], each["value"], each["dropped"]) for each in parts] == [
            (days[0], 100, False),
            (days[1], 10, True),
            (days[2], 1, True),
        ]
        stage.clock.advance(days=1)
        await shows(view, [("bob", 30), ("ada", 11)])
        await xp.submit("ada", 20)
        await shows(view, [("ada", 31), ("bob", 30)])
        await eventually(best_day.scores, [("bob", 30), ("ada", 20)])
        await xp.post("corrections", {"player": "bob", "score": 50}, period=days[1])
        await shows(view, [("bob", 50), ("ada", 31)])
        stage.clock.advance(days=10)
        await shows(view, [])


async def test_a_ban_and_an_erasure_take_a_players_past_days_off_too(staged, stage):
    xp, day, gone = await staged.create(**DAILY), stage.clock.today, unique("gone")
    total = await rolling(staged, xp, last=7)
    await xp.fill({"cheat": 900, gone: 5, "ada": 1})
    stage.clock.advance(days=1)
    await xp.reaches("final", "daily", day)
    await xp.post("bans", {"player": "cheat"})
    await staged.delete("/v1/players", player=gone)
    await eventually(total.scores, [("ada", 1)])
    await xp.delete("bans", player="cheat")
    await eventually(total.scores, [("cheat", 900), ("ada", 1)])


async def test_spectators_of_a_frozen_board_keep_the_day_that_rolls_off(staged, stage):
    xp = await staged.create(**DAILY)
    total = await rolling(staged, xp, {"public": True}, last=1)
    await xp.submit("ada", 5)
    await total.post("freeze")
    stage.clock.advance(days=1)
    await eventually(total.scores, [])
    assert await total.anonymous.scores() == [("ada", 5)]


async def test_a_source_must_have_periods_in_its_first_window(admin):
    xp = await admin.create(windows=["all", "daily"])
    with refused(422, "invalid", "its first window"):
        await rolling(admin, xp, last=7)


async def test_a_turn_of_the_day_reaches_thousands_of_players(staged, stage):
    xp, players = await staged.create(**DAILY), [f"p{n}" for n in range(2500)]
    total = await rolling(staged, xp, last=2)
    for score in 100, 1:
        stage.clock.advance(days=1)
        await xp.fill(dict.fromkeys(players, score))

    async def extremes():
        return [score for start in (1, len(players)) for _, score in await total.scores(start=start, limit=1)]

    await eventually(extremes, [101, 101])
    stage.clock.advance(days=1)
    await eventually(extremes, [1, 1])
