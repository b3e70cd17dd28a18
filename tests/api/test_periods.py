"""Windows, seasons and the states of a period, on a controlled clock."""

from datetime import timedelta

import pytest

from tests.api.caller import eventually, instant, refused, shows
from tests.support.waiting import until

HOUR = timedelta(hours=1)


@pytest.fixture
def clock(stage, staged):
    return stage.clock


def bounds(period):
    return tuple(period[field] and instant(period[field]) for field in ("starts_at", "ends_at"))


@pytest.mark.parametrize(
    ("zone", "window", "at", "period", "start", "end"),
    [
        ("UTC", "weekly", "2024-12-31T12:00Z", "2025-W01", "2024-12-30T00:00Z", "2025-01-06T00:00Z"),
        ("UTC", "weekly", "2027-01-03T12:00Z", "2026-W53", "2026-12-28T00:00Z", "2027-01-04T00:00Z"),
        (
            "Europe/Berlin",
            "daily",
            "2027-03-28T12:00Z",
            "2027-03-28",
            "2027-03-27T23:00Z",
            "2027-03-28T22:00Z",
        ),
        (
            "Europe/Berlin",
            "daily",
            "2027-10-31T22:30Z",
            "2027-10-31",
            "2027-10-30T22:00Z",
            "2027-10-31T23:00Z",
        ),
        (
            "America/Havana",
            "daily",
            "2024-03-10T05:00Z",
            "2024-03-10",
            "2024-03-10T05:00Z",
            "2024-03-11T04:00Z",
        ),
        (
            "Asia/Kathmandu",
            "monthly",
            "2024-01-31T18:15Z",
            "2024-02",
            "2024-01-31T18:15Z",
            "2024-02-29T18:15Z",
        ),
    ],
)
async def test_a_period_follows_the_boards_time_zone(staged, zone, window, at, period, start, end):
    board = await staged.create(windows=[window], timezone=zone, grace="P3650D")
    await board.submit("A", 1, at=instant(at).isoformat())
    assert await board.scores(period=period) == [("A", 1)]
    assert bounds((await board.periods(window))[period]) == (instant(start), instant(end))


async def test_a_score_exactly_at_midnight_is_in_one_period(staged):
    board = await staged.create(windows=["daily"], timezone="Europe/Berlin", grace="P3650D")
    await board.submit("before", 1, at="2027-03-28T23:59:59.999999+02:00")
    await board.submit("at", 1, at="2027-03-29T00:00:00+02:00")
    assert await board.scores(period="2027-03-28") == [("before", 1)]
    assert await board.scores(period="2027-03-29") == [("at", 1)]


@pytest.mark.parametrize("shards", [1, 3])
async def test_each_window_starts_afresh_at_its_own_boundary(staged, clock, shards):
    windows = ["daily", "weekly", "monthly", "season", "all"]
    clock.advance(weeks=2 if clock.time.day > 20 else 0, seconds=1)
    board = await staged.create(keep="sum", windows=windows, shards=shards)

    async def totals():
        await board.submit("A", 1, groups=["eu"])
        whole = [(await board.get("rank", player="A", window=window))["score"] for window in windows]
        assert [
            (await board.get("rank", player="A", window=w, group="eu"))["score"] for w in windows
        ] == whole
        return whole

    assert await totals() == [1, 1, 1, 1, 1]
    clock.advance(days=1)
    assert await totals() == [1, 2, 2, 2, 2]
    clock.advance(days=4)
    assert await totals() == [1, 1, 3, 3, 3]
    clock.advance(days=31)
    assert await totals() == [1, 1, 1, 4, 4]


@pytest.mark.parametrize("shards", [1, 3])
async def test_open_views_turn_to_the_new_day_with_no_write(staged, clock, shards):
    board = await staged.create(windows=["daily"], shards=shards)
    await board.submit("A", 100)
    yesterday, midnight = clock.today, clock.midnight
    kinds = [{"view": "top"}, {"view": "around", "player": "A"}, {"view": "friends", "players": ["A"]}]
    async with staged.socket() as socket, board.feed() as events:
        views = [await socket.subscribe(board=board.name, **kind) for kind in kinds]
        pinned = await socket.subscribe(board=board.name, view="top", period=yesterday)
        assert instant(views[0].messages[0]["ends_at"]) == midnight
        clock.move_to(midnight)
        await eventually(lambda: [(v.period, v.total, v.rows) for v in views], [(clock.today, 0, [])] * 3)
        await eventually(lambda: [event.get("period") for event in events], [yesterday, clock.today])
        assert (await board.submit("B", 1))["rank"] == 1
        await shows(views[0], [("B", 1)])
        await board.submit("late", 5, at=(midnight - HOUR).isoformat())
        await shows(pinned, [("A", 100), ("late", 5)])
    assert await board.scores() == [("B", 1)]


async def test_a_period_is_open_then_closing_then_final(staged, clock):
    board = await staged.create(windows=["daily", "all"], grace="PT1H")
    day, late = clock.today, clock.time.isoformat()
    await board.submit("A", 1)
    assert (await board.periods("daily"))[day]["state"] == "open"
    async with board.feed() as events:
        clock.move_to(clock.midnight)
        periods = await board.periods("daily")
        assert [(name, p["state"]) for name, p in periods.items()] == [
            (clock.today, "open"),
            (day, "closing"),
        ]
        await board.submit("B", 2, at=late)
        clock.advance(hours=1)
        await until(lambda: {"event": "final", "window": "daily", "period": day} in events)
    assert (await board.periods("daily"))[day]["state"] == "final"
    await board.submit("C", 3, at=late)
    assert await board.scores(period=day) == [("B", 2), ("A", 1)]
    assert await board.scores(window="all") == [("C", 3), ("B", 2), ("A", 1)]
    assert await board.scores() == []
    assert bounds((await board.periods("all"))["all"]) == (None, None)


async def test_no_score_import_or_ban_changes_a_final_period(staged, clock):
    board = await staged.create(windows=["daily"])
    day, late = clock.today, clock.time.isoformat()
    await board.fill({"A": 2, "B": 1})
    clock.advance(days=1)
    await board.reaches("final", "daily", day)
    with refused(409, "period_final"):
        await board.submit("B", 9, at=late)
    answer = await board.post("results", [{"player": "B", "score": 9}], period=day)
    assert answer["rejected"][0]["code"] == "period_final"
    await board.post("bans", {"player": "A"})
    await board.update(grace="P30D")
    with refused(409, "period_final"):
        await board.submit("B", 9, at=late)
    assert await board.scores(period=day) == [("A", 2), ("B", 1)]
    await board.delete("players", player="A")
    assert await board.scores(period=day) == [("B", 1)]


async def test_a_host_ends_a_season_once_however_often_it_is_asked(anywhere):
    board = await anywhere.create(windows=["season"], grace="PT0S")
    await board.submit("A", 100)
    async with board.watch() as view:
        ended = await board.post("seasons", {"end": "S1"})
        await eventually(lambda: (view.period, view.rows), ("S2", []))
    assert (await board.submit("B", 1))["rank"] == 1
    assert bounds(await board.post("seasons", {"end": "S1"})) == bounds(ended)
    with refused(409, "conflict", "S3"):
        await board.post("seasons", {"end": "S3"})
    await board.reaches("final", "season", "S1")
    assert bounds((await board.periods("season"))["S2"]) == (bounds(ended)[1], None)
    assert (await board.scores(period="S1"), await board.scores()) == ([("A", 100)], [("B", 1)])


async def test_seasons_of_a_fixed_length_keep_their_hour_across_dst(staged):
    season = {"start": "2027-03-01T04:00:00+01:00", "every": "P28D"}
    board = await staged.create(windows=["season"], timezone="Europe/Berlin", season=season, grace="P3650D")
    await board.submit("A", 1, at="2027-03-29T04:00:00+02:00")
    expected = (instant("2027-03-29T04:00+02:00"), instant("2027-04-26T04:00+02:00"))
    assert bounds((await board.periods("season"))["S2"]) == expected
    assert await board.scores(period="S2") == [("A", 1)]


async def test_seasons_by_cron_go_on_while_nobody_plays(staged, clock):
    monday = clock.midnight + timedelta(days=4, hours=4 - 9)
    board = await staged.create(windows=["season"], timezone="Asia/Tokyo", season={"cron": "0 4 * * 1"})
    await board.submit("A", 1)
    assert bounds((await board.periods("season"))["S1"])[1] == monday
    clock.move_to(monday + timedelta(weeks=3))
    assert (await board.get("top"))["period"] == "S5"
    assert list(await board.periods("season")) == ["S5", "S4", "S1"]


async def test_a_new_season_rule_moves_only_the_running_seasons_end(staged, clock):
    start = clock.time - HOUR
    board = await staged.create(windows=["season"], season={"start": start.isoformat(), "every": "PT2H"})
    await board.submit("A", 1)
    clock.advance(hours=2)
    await board.submit("B", 1)
    await board.update(season={"start": start.isoformat(), "every": "PT9H"})
    seasons = {name: bounds(period) for name, period in (await board.periods("season")).items()}
    assert seasons == {"S2": (start + 2 * HOUR, start + 9 * HOUR), "S1": (start, start + 2 * HOUR)}
    assert await board.scores() == [("B", 1)]


@pytest.mark.parametrize("outcome", ["approve", "reject", "ignore"])
async def test_a_held_score_keeps_its_period_closing_for_a_bounded_time(staged, clock, outcome):
    board, witness = [await staged.create(windows=["daily"], limits={"max": 10}) for _ in range(2)]
    day = clock.today
    await board.fill({"A": 5, "B": 50})
    clock.move_to(clock.midnight + HOUR)
    await witness.reaches("final", "daily", day)
    period = (await board.periods("daily"))[day]
    assert (period["state"], period["undecided"]) == ("closing", True)
    [held] = (await board.get("held"))["held"]
    if outcome == "ignore":
        clock.advance(hours=24)
    else:
        await board.post(f"held/{held['id']}", {"decision": outcome})
    await board.reaches("final", "daily", day)
    if outcome == "ignore":
        with refused(409, "period_final"):
            await board.post(f"held/{held['id']}", {"decision": "approve"})
    assert await board.scores(period=day) == [("B", 50)] * (outcome == "approve") + [("A", 5)]


async def test_a_frozen_boards_period_is_final_only_after_the_thaw(staged, clock):
    board, witness = [await staged.create(windows=["daily"], public=True) for _ in range(2)]
    day = clock.today
    await board.post("freeze")
    await board.submit("A", 1)
    clock.advance(days=1)
    await witness.reaches("final", "daily", day)
    assert (await board.periods("daily"))[day]["state"] == "closing"
    await board.submit("B", 1)
    assert await board.anonymous.scores(period=day) == await board.anonymous.scores() == []
    clock.advance(days=2)
    assert day not in await board.anonymous.periods("daily")
    await board.post("thaw")
    await board.reaches("final", "daily", day)
    assert await board.anonymous.scores(period=day) == [("A", 1)]


async def test_a_board_freezes_by_itself_and_no_later_score_slips_in(staged, clock):
    board = await staged.create(public=True, freeze_at=(clock.time + HOUR).isoformat())
    await board.submit("A", 1)
    async with board.anonymous.watch() as view:
        clock.advance(hours=1)
        await board.submit("B", 2)
        await until(lambda: view.frozen)
        assert await board.anonymous.scores() == [("A", 1)]
        assert "'B'" not in str(view.messages)
    assert (await board.post("thaw"))["freeze_at"] is None


async def test_an_event_takes_scores_from_its_opening_until_its_close(staged, clock):
    opens, closes = clock.time + HOUR, clock.time + 2 * HOUR
    board = await staged.create(opens_at=opens.isoformat(), closes_at=closes.isoformat())
    with refused(409, "event_not_open"):
        await board.submit("A", 9)
    clock.move_to(opens)
    await board.submit("A", 1, id="m1")
    clock.move_to(closes - timedelta(minutes=5))
    await board.submit("A", 2, id="m2")
    clock.move_to(closes)
    await board.fill({"B": 0}, at=opens.isoformat())
    with refused(409, "event_closed"):
        await board.submit("A", 9)
    assert (await board.submit("A", 2, id="m2"))["status"] == "duplicate"
    await board.update(closes_at=None)
    await board.submit("C", 1)
    assert await board.scores() == [("A", 2), ("C", 1), ("B", 0)]


async def test_an_id_is_forgotten_after_its_time(staged, clock):
    board = await staged.create(keep="sum", dedupe_for="PT2H")
    for expected in ("applied", "duplicate", "applied"):
        assert (await board.submit("A", 1, id="m1"))["status"] == expected
        clock.advance(minutes=90)


async def test_scores_past_the_pace_are_held_until_the_minute_is_over(staged, clock):
    board = await staged.create(keep="sum", limits={"per_minute": 2})
    answer = await board.post("scores", [{"player": player, "score": 1} for player in "AAAB"], results=True)
    assert [result["status"] for result in answer["results"]] == ["applied", "applied", "held", "applied"]
    assert (await board.get("held"))["held"][0]["reason"] == "per_minute"
    clock.advance(minutes=1)
    assert (await board.submit("A", 1))["score"] == 3
