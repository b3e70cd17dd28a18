"""What is not there, or not there yet: a subscore, a number, a season or a period."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.api.caller import from_now, refused


def subscores(entries):
    return [(entry["player"], entry.get("subscores")) for entry in entries]


@pytest.mark.parametrize("keep", ["best", "latest"])
async def test_a_missing_lowest_first_subscore_ranks_last_and_reads_as_null(admin, keep):
    board = await admin.create(keep=keep, subscores=[{"name": "penalty", "order": "asc"}])
    await board.submit("none", 10)
    await board.submit("low", 10, subscores=[-5])
    await board.submit("high", 10, subscores=[5])
    await board.submit("behind", 9, subscores=[0])
    given = [("low", [-5]), ("high", [5])]
    assert subscores(await board.entries()) == [*given, ("none", [None]), ("behind", [0])]
    await board.submit("none", 10, subscores=[0])
    assert subscores(await board.entries())[1] == ("none", [0])


async def test_a_missing_subscore_adds_nothing_to_a_sum(admin):
    board = await admin.create(keep="sum", subscores=[{"name": "penalty", "order": "asc"}])
    await board.submit("A", 5, subscores=[3])
    await board.submit("A", 5)
    await board.submit("B", 10)
    assert subscores(await board.entries()) == [("B", [0]), ("A", [3])]


@pytest.mark.parametrize("value", ["sNaN", "-sNaN1", "NaN", "Infinity"])
async def test_a_query_whose_number_is_no_number_is_invalid(admin, value):
    board = await admin.create(subscores=[{"name": "penalty"}])
    await board.submit("A", 1)
    for route in ("top", "histogram"):
        for field in ("min_score", "max_score"):
            with refused(422, "invalid", field):
                await board.get(route, **{field: value})
    with refused(422, "invalid", "score"):
        await board.get("rank", score=value)
    with refused(422, "invalid", "subscores"):
        await board.get("rank", score=1, subscores=value)


async def test_a_season_that_has_not_started_is_upcoming_and_refuses_scores(staged, stage):
    start = stage.clock.time + timedelta(days=1)
    board = await staged.create(windows=["season"], season={"start": start.isoformat(), "every": "P7D"})
    with refused(409, "season_not_started", "season"):
        await board.submit("A", 1)
    [rejection] = (await board.post("scores", [{"player": "A", "score": 1}]))["rejected"]
    assert rejection["code"] == "season_not_started"
    assert "opens_at" not in rejection["message"]
    assert (await board.periods("season"))["S1"]["state"] == "upcoming"
    stage.clock.move_to(start)
    assert (await board.submit("A", 1))["status"] == "applied"
    assert (await board.periods("season"))["S1"]["state"] == "open"


async def test_a_score_before_the_season_counts_in_the_other_windows(admin):
    board = await admin.create(windows=["all", "season"], season={"start": from_now(days=1), "every": "P7D"})
    assert (await board.submit("A", 1))["status"] == "applied"
    assert (await board.scores(), await board.scores(window="season")) == ([("A", 1)], [])


async def test_results_for_a_period_that_has_not_begun_are_invalid(admin):
    season = {"start": from_now(days=-1), "every": "P7D"}
    board = await admin.create(windows=["daily", "season"], season=season)
    for period in ((datetime.now(UTC) + timedelta(days=2)).date().isoformat(), "S2"):
        with refused(422, "invalid", period):
            await board.post("results", [{"player": "A", "score": 1}], period=period)
        assert await board.scores(period=period) == []
