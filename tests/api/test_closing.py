"""A timed event, which `closes_at` ends, and a daily challenge, in which `max_attempts` starts again."""

from datetime import timedelta

import pytest

from tests.api.caller import eventually, refused, unique
from tests.api.test_events import all_so_far, told
from tests.api.test_replays import is_gone, race
from tests.faults.probes import verify


def later(stage, **delta):
    return (stage.clock.time + timedelta(**delta)).isoformat()


def all_time_keys(stage):
    return {*stage.redis.call("KEYS", "*:all:order")}


@pytest.fixture
async def event(staged, stage):
    """It has closed a minute ago, and is within its grace."""
    board = await staged.create(windows=["all", "daily"], closes_at=later(stage, hours=1))
    of_others = all_time_keys(stage)
    await board.fill({"ada": 5, "bo": 3})
    board.leaves_redis = lambda: eventually(lambda: all_time_keys(stage) - of_others, set())
    stage.clock.advance(minutes=61)
    return board


async def finals(board):
    events = await all_so_far(board)
    await board.post("thaw")
    return [(e["type"], e["data"]["period"], e["data"].get("cause")) for e in events if "period" in e["data"]]


async def test_closing_ends_every_period_once_and_a_backdated_score_cannot_win(event, stage):
    day, before_closing = stage.clock.today, later(stage, minutes=-2)
    assert (await event.periods("all"))["all"]["state"] == "closing"
    await event.submit("bo", 6, at=before_closing)
    with refused(409, "event_closed"):
        await event.submit("ada", 7)
    stage.clock.advance(minutes=5)
    first, _ = await told(event, 2)
    assert [(entry["player"], entry["score"]) for entry in first["data"]["top"]] == [("bo", 6), ("ada", 5)]
    with refused(409, "period_final"):
        await event.submit("ada", 7, at=before_closing)
    stage.clock.advance(days=3)
    assert max(await event.periods("daily")) == (await event.get("top", window="daily"))["period"] == day
    assert await finals(event) == [("period.final", "all", None), ("period.final", day, None)]
    with refused(422, "invalid", "after closes_at"):
        await event.post("corrections", {"player": "ada", "score": 9}, period=stage.clock.today)


async def test_a_host_amends_an_event_that_has_closed(event, stage):
    stage.clock.advance(minutes=5)
    await event.reaches("final", "all", "all")
    with refused(409, "period_final"):
        await event.post("corrections", {"player": "ada", "score": 1})
    await event.post("corrections", {"player": "ada", "score": 1}, period="all")
    assert await event.scores() == [("bo", 3), ("ada", 1)]
    assert (await finals(event))[-1] == ("period.revised", "all", "correct")


@pytest.mark.parametrize("days", [0, 9], ids=["in Redis", "archived"])
async def test_moving_the_closing_later_opens_an_event_again(event, stage, days):
    stage.clock.advance(days=days, minutes=5)
    await event.reaches("final", "all", "all")
    if days:
        await event.leaves_redis()
    with refused(409, "conflict", "order", "closes_at"):
        await event.update(order="asc")
    await event.update(closes_at=later(stage, hours=1), order="asc")
    assert (await event.submit("cy", 4))["rank"] == 2
    stage.clock.advance(hours=2)
    await event.reaches("final", "all", "all")
    assert [each for each in await finals(event) if each[1] == "all"] == [
        ("period.final", "all", None),
        ("period.revised", "all", "reopened"),
    ]
    await verify(stage)


@pytest.mark.parametrize("days", [0, 9], ids=["in Redis", "archived"])
async def test_an_event_that_opens_again_follows_the_bans_of_the_meantime(event, stage, days):
    await event.post("bans", {"player": "bo"})
    stage.clock.advance(days=days, minutes=5)
    await event.reaches("final", "all", "all")
    if days:
        await event.leaves_redis()
    await event.post("bans", {"player": "ada"})
    await event.delete("bans", player="bo")
    assert await event.scores() == [("ada", 5)]
    await event.update(closes_at=later(stage, hours=1))
    assert await event.scores() == [("bo", 3)]
    await event.delete("bans", player="ada")
    assert await event.scores() == [("ada", 5), ("bo", 3)]
    await verify(stage)


async def test_a_total_that_has_closed_gets_no_later_scores_through_an_amendment(staged, stage):
    source = await staged.create(keep="sum", closes_at=later(stage, hours=3))
    totals = [
        await staged.create(closes_at=later(stage, hours=hours), **{"from": {"boards": [source.name]}})
        for hours in (1, 3)
    ]
    for total in totals:
        await source.submit("ada", 5)
        stage.clock.advance(minutes=100)
        await total.reaches("final", "all", "all")
    await source.post("corrections", {"player": "ada", "score": 9}, period="all")
    await eventually(totals[1].scores, [("ada", 9)])
    await verify(stage)
    assert await totals[0].scores() == [("ada", 5)]


async def test_a_final_total_follows_a_round_that_has_been_open_again(staged, stage):
    rules = {"windows": ["season"], "grace": "PT0S"}
    closed, other = (
        await staged.create(closes_at=later(stage, hours=1), **rules),
        await staged.create(**rules),
    )
    total = await staged.create(
        **rules, **{"from": {"boards": [closed.name, other.name], "points": [3, 2, 1]}}
    )
    await closed.fill({"ada": 5, "bo": 3})
    stage.clock.advance(hours=2)
    await other.post("seasons", {"end": "S1"})
    await total.reaches("final", "season", "S1")
    await closed.post("bans", {"player": "ada"})
    await closed.update(closes_at=later(stage, hours=1))
    await closed.submit("cy", 1)
    stage.clock.advance(hours=2)
    await eventually(lambda: total.scores(period="S1"), [("bo", 3), ("cy", 2)])
    await eventually(
        lambda: finals(total), [("period.final", "S1", None), ("period.revised", "S1", "reopened")]
    )
    await verify(stage)


async def test_a_total_that_closes_has_no_season_that_only_its_sources_have_begun(staged, stage):
    ahead, behind = [await staged.create(windows=["season"]) for _ in range(2)]
    rules = {"windows": ["season"], "from": {"boards": [ahead.name, behind.name]}}
    early, late = [await staged.create(**rules) for _ in range(2)]
    await ahead.post("seasons", {"end": "S1"})
    await ahead.submit("ada", 5)
    for total, hours in (early, 1), (late, 9):
        await eventually(lambda total=total: total.scores(period="S2"), [("ada", 5)])
        await total.update(closes_at=later(stage, hours=hours))
        await eventually(lambda total=total: total.scores(period="S2"), [])
    stage.clock.advance(hours=2)
    await behind.post("seasons", {"end": "S1"})
    await eventually(late.scores, [("ada", 5)])
    assert ([*await early.periods("season")], await early.scores(period="S2")) == (["S1"], [])
    await verify(stage)


async def test_a_team_that_has_closed_keeps_what_an_erased_member_gave_it(staged, stage):
    source, ada = await staged.create(keep="sum"), unique("ada")
    rule = {"from": {"boards": [source.name], "by": "group"}}
    teams = await staged.create(closes_at=later(stage, hours=1), **rule)
    for player, score in (ada, 5), ("bo", 3):
        await source.submit(player, score, groups=["red"])
    stage.clock.advance(hours=2)
    await teams.reaches("final", "all", "all")
    await staged.call("DELETE", "/v1/players", player=ada)
    await teams.post("adjustments", {"player": "red", "amount": -1, "reason": "Late"}, period="all")
    await eventually(teams.scores, [("red", 7)])
    assert ada not in str(await teams.get("parts", player="red"))


async def test_a_replay_that_a_final_period_kept_can_be_beaten_once_that_is_open_again(staged, stage):
    board = await staged.create(replays={"top": 1}, closes_at=later(stage, hours=1))
    key = await race(board, "ada", 5)
    stage.clock.advance(hours=2)
    await board.reaches("final", "all", "all")
    await board.post("corrections", {"player": "bo", "score": 1}, period="all")
    await board.update(closes_at=later(stage, hours=1))
    await board.submit("bo", 9)
    await eventually(lambda: is_gone(board, "ada", key), True)


async def test_a_view_keeps_the_last_standings_after_closing(staged, stage):
    board = await staged.create(windows=["daily"], closes_at=later(stage, hours=1))
    await board.submit("ada", 5)
    stage.clock.advance(days=2)
    async with board.watch() as view:
        assert [row["player"] for row in view.rows] == ["ada"]


async def test_a_daily_challenge_can_be_played_each_day_and_withdrawing_gives_an_attempt_back(staged, stage):
    board = await staged.create(windows=["daily", "all"], max_attempts=1)

    async def used():
        return [player["attempts"] for player in (await board.get("players"))["players"]]

    await board.submit("ada", 5)
    with refused(409, "no_attempts_left"):
        await board.submit("ada", 6)
    stage.clock.move_to(stage.clock.midnight + timedelta(minutes=1))
    assert await used() == [0]
    with refused(409, "no_attempts_left"):
        await board.submit("ada", 6, at=later(stage, minutes=-2))
    await board.submit("ada", 3)
    with refused(409, "no_attempts_left"):
        await board.submit("ada", 4)
    await board.post("corrections", {"player": "ada", "withdraw": True})
    assert await used() == [0]
    await board.submit("ada", 4)
    assert (await used(), await board.scores()) == ([1], [("ada", 4)])


async def test_attempts_start_again_while_the_first_season_is_still_within_its_grace(staged):
    board = await staged.create(windows=["season"], max_attempts=1)
    await board.submit("ada", 5)
    await board.post("seasons", {"end": "S1"})
    assert (await board.submit("ada", 3))["score"] == 3


async def test_a_frozen_board_opens_again_behind_its_freeze(event, stage):
    stage.clock.advance(minutes=5)
    await event.reaches("final", "all", "all")
    await event.post("freeze")
    await event.update(closes_at=None)
    await event.submit("bo", 9)
    assert await event.scores() == [("bo", 9), ("ada", 5)]
    assert await event.scores(audience="public") == [("ada", 5), ("bo", 3)]
    await event.delete()


async def test_a_board_that_was_frozen_after_it_was_archived_is_thawed_first(event, stage):
    stage.clock.advance(days=9)
    await event.reaches("final", "all", "all")
    await event.leaves_redis()
    await event.post("freeze")
    with refused(409, "conflict", "closes_at", "thaw"):
        await event.update(closes_at=None)


async def test_a_daily_challenge_and_its_total_move_to_another_timezone(staged, stage):
    board = await staged.create(windows=["daily"], max_attempts=1, grace="PT0S")
    total = await staged.create(windows=["daily"], grace="PT0S", **{"from": {"boards": [board.name + "*"]}})
    await board.submit("ada", 5)
    day, midnight = stage.clock.today, stage.clock.midnight
    await eventually(total.scores, [("ada", 5)])
    await staged.call("PUT", total.path, {"timezone": "America/Bogota"}, carry=True)
    stage.clock.move_to(midnight + timedelta(hours=4))
    with refused(409, "no_attempts_left"):
        await board.submit("ada", 6)
    await board.submit("bo", 3)
    stage.clock.advance(hours=2)
    await board.submit("ada", 7)
    await total.reaches("final", "daily", day)
    await eventually(total.scores, [("ada", 7)])
    assert await total.scores(period=day) == [("ada", 5), ("bo", 3)]
    await verify(stage)
