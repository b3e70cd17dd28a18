"""Corrections: how far they reach, and `expect`, `meta` and `withdraw`."""

from datetime import timedelta

import pytest

from tests.api.caller import from_now, refused


async def correct(board, score, **query):
    return await board.post("corrections", {"player": "A", "score": score}, **query)


async def withdraw(board, **fields):
    return await board.post("corrections", {"player": "A", "withdraw": True, **fields})


async def test_a_correction_reaches_every_ranking_that_holds_the_result(admin):
    board, at = await admin.create(), from_now(minutes=-1)
    groups = [f"g{n}" for n in range(448)]
    items = [{"player": "A", "score": 9000, "at": at, "groups": groups[n : n + 8]} for n in range(0, 448, 8)]
    await board.post("scores", items)
    await correct(board, 90)
    entries = (await admin.get("/v1/players/export", player="A"))["boards"][board.name]["entries"]
    assert [entry["score"] for entry in entries] == [90] * 449
    for group in (None, groups[0], max(groups), groups[-1]):
        assert await board.scores(group=group) == [("A", 90)]


async def test_correcting_a_sum_in_a_group_moves_the_total_by_as_much(admin):
    board = await admin.create(keep="sum")
    await board.submit("A", 25, groups=["R1"])
    await board.submit("A", 18, groups=["R2"])
    for _ in range(2):
        await correct(board, 10, group="R1")
        found = [await board.scores(group=group) for group in ("R1", "R2", None)]
        assert found == [[("A", 10)], [("A", 18)], [("A", 28)]]


async def test_correcting_a_sum_in_a_season_moves_all_time_by_as_much(admin):
    board = await admin.create(keep="sum", windows=["all", "season"])
    await board.submit("A", 18)
    await board.post("seasons", {"end": "S1"})
    await board.submit("A", 25)
    await correct(board, 10, window="season")
    found = [await board.scores(period=period) for period in ("S1", "S2", "all")]
    assert found == [[("A", 18)], [("A", 10)], [("A", 28)]]


async def test_correcting_a_sum_moves_the_rankings_that_enclose_it_and_no_others(staged, stage):
    board = await staged.create(keep="sum", windows=["daily", "weekly", "all"], grace="P30D")
    for days_ago, group, amount in [(7, "eu", 1000), (1, "eu", 100), (0, "us", 18), (0, "eu", 25)]:
        at = stage.clock.time - timedelta(days=days_ago)
        await board.submit("A", amount, groups=[group], at=at.isoformat())

    async def totals(window):
        return [(await board.scores(window=window, group=group))[0][1] for group in ("eu", "us", None)]

    await correct(board, 10, window="daily", group="eu")
    assert await totals("daily") == [10, 18, 28]
    assert await totals("weekly") == [110, 18, 128]
    assert await totals("all") == [1110, 18, 1128]
    await correct(board, 130, window="weekly")
    assert await totals("daily") == [10, 18, 28]
    assert await totals("weekly") == [110, 18, 130]
    assert await totals("all") == [1110, 18, 1130]


async def test_a_correction_that_expects_another_score_is_a_conflict(admin):
    board = await admin.create(decimals=2)
    await board.submit("A", 12.5)
    for body in ({"player": "A", "score": 5, "expect": 12}, {"player": "B", "score": 5, "expect": 0}):
        with refused(409, "conflict"):
            await board.post("corrections", body)
    with refused(409, "conflict"):
        await withdraw(board, expect=0)
    assert await board.scores() == [("A", 12.5)]
    await board.post("corrections", {"player": "A", "score": 5, "expect": 12.5})
    assert await board.scores() == [("A", 5)]


async def test_a_correction_keeps_the_meta_unless_it_brings_its_own(admin):
    board = await admin.create()
    await board.submit("A", 9000, meta={"replay": "cheat", "car": "red"}, groups=["eu"])
    assert (await correct(board, 900))["meta"] == {"replay": "cheat", "car": "red"}
    await board.post("corrections", {"player": "A", "score": 90, "meta": {"replay": "fair"}})
    for group in (None, "eu"):
        assert [entry["meta"] for entry in await board.entries(group=group)] == [{"replay": "fair"}]


@pytest.mark.parametrize("keep", ["best", "latest"])
async def test_withdrawing_returns_each_ranking_to_the_result_before_or_to_none(staged, stage, keep):
    board = await staged.create(keep=keep, windows=["all", "daily"])
    await board.submit("A", 50, meta={"replay": "fair"}, groups=["eu"])
    fair, yesterday = await board.entries(), stage.clock.today
    stage.clock.advance(days=1)
    await board.submit("A", 9000, meta={"replay": "cheat"}, groups=["eu", "us"])
    await withdraw(board, expect=9000)
    for where in ({}, {"group": "eu"}, {"period": yesterday}):
        assert await board.entries(**where) == fair
    for where in ({"group": "us"}, {"window": "daily"}, {"window": "daily", "group": "eu"}):
        assert await board.entries(**where) == []
    await board.submit("A", 60)
    assert await board.scores() == [("A", 60)]


async def test_withdrawing_leaves_a_ranking_that_holds_another_result(admin):
    board = await admin.create()
    await board.submit("A", 50, groups=["eu"])
    await board.submit("A", 9000, groups=["us"])
    await board.submit("A", 70, groups=["eu"])
    await withdraw(board)
    assert (await board.scores(group="eu"), await board.scores(group="us")) == ([("A", 70)], [])


async def test_a_second_withdrawal_does_not_bring_the_first_result_back(admin):
    board = await admin.create()
    for score in (50, 8000, 9000):
        await board.submit("A", score)
    for left in ([("A", 8000)], [("A", 50)], []):
        await withdraw(board)
        assert await board.scores() == left


@pytest.mark.parametrize("fields", [{}, {"withdraw": False}, {"score": 1, "withdraw": True}])
async def test_a_correction_needs_either_a_score_or_withdraw(admin, fields):
    board = await admin.create()
    await board.submit("A", 5)
    with refused(422, "invalid"):
        await board.post("corrections", {"player": "A", **fields})
    assert await board.scores() == [("A", 5)]


@pytest.mark.parametrize("edits", [[{"state": "withdrawn"}, {"state": "counted"}], [{"score": 35}]])
async def test_a_correction_to_the_score_of_a_beaten_attempt_that_was_just_edited_is_no_retry(admin, edits):
    board = await admin.create()
    for score in 30, 50:
        await board.submit("A", score)
    beaten = (await board.get("attempts", player="A"))["attempts"][-1]
    for edit in edits:
        beaten = await board.put(f"attempts/{beaten['id']}", edit)
    assert (await correct(board, beaten["score"]))["score"] == beaten["score"]


async def test_a_correction_is_a_retry_only_in_the_rankings_that_the_last_one_changed(admin):
    board = await admin.create()
    await board.submit("A", 60)
    for score in 40, 50:
        await board.submit("A", score, groups=["eu"])
    for _ in range(3):
        assert (await correct(board, 30, group="eu"))["score"] == 40
    await correct(board, 30)
    attempts = (await board.get("attempts", player="A"))["attempts"]
    assert [attempt["score"] for attempt in attempts] == [30, 40, 30]
