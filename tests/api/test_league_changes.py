"""Tuning a league while it is played."""

import pytest

from tests.api.caller import ladder, refused

LEAGUE = {"size": 4, "tiers": ["bronze", "silver", "gold"], "promote": 2, "relegate": 1}
PLAYERS = [*ladder(4)]


@pytest.fixture
async def board(anywhere):
    board = await anywhere.create(windows=["season"], grace="PT0S", league=LEAGUE, shards=1)
    await board.fill(ladder(4))
    return board


async def end_season(board):
    await board.post("seasons", {"end": (await board.get("top"))["period"]})


async def tiers(board):
    """As `/league` foretells them, which must be those that scores are then seated in."""
    foretold = [(await board.get("league", player=player))["tier"] for player in PLAYERS]
    assert [(await board.submit(p, score))["league"]["tier"] for p, score in ladder(4).items()] == foretold
    return foretold


async def zones(board, **query):
    return [entry["zone"] for entry in await board.entries(cohort_of="p1", **query)]


async def test_new_rules_hold_from_the_next_period_and_past_ones_keep_theirs(board):
    await board.update(league=LEAGUE | {"size": 3, "promote": [1, 0, 0], "relegate": [0, 2, 0]})
    assert await zones(board) == ["promote", "promote", "stay", "stay"]
    await end_season(board)
    assert await tiers(board) == ["silver", "silver", "bronze", "bronze"]
    assert await zones(board) == ["stay", "relegate"]
    assert await zones(board, period="S1") == ["promote", "promote", "stay", "stay"]
    await end_season(board)
    assert await tiers(board) == ["silver", "bronze", "silver", "bronze"]


async def test_players_keep_their_tiers_by_name_and_a_dropped_one_says_where_they_go(board):
    without_silver = LEAGUE | {"tiers": ["wood", "bronze", "gold"]}
    with refused(409, "conflict", "'silver'", "league.merged"):
        await board.update(league=without_silver)
    await board.update(league=without_silver | {"merged": {"silver": "gold"}})
    await end_season(board)
    assert await tiers(board) == ["gold", "gold", "bronze", "bronze"]
    assert (await board.submit("newcomer", 1))["league"]["tier"] == "wood"


async def test_a_change_that_is_taken_back_in_its_period_moves_nobody(board):
    await board.update(
        league=LEAGUE | {"tiers": ["bronze"], "merged": {"silver": "bronze", "gold": "bronze"}}
    )
    await board.update(league=LEAGUE)
    await end_season(board)
    assert await tiers(board) == ["silver", "silver", "bronze", "bronze"]


@pytest.mark.parametrize("days", [1, 30], ids=["in Redis", "archived"])
async def test_a_score_below_min_score_does_not_go_up(staged, stage, days):
    board = await staged.create(windows=["daily"], league=LEAGUE | {"min_score": 1})
    day = stage.clock.today
    assert (await board.submit("p1", 0))["league"]["zone"] == "stay"
    assert (await board.submit("p2", 1))["league"]["zone"] == "promote"
    async with board.watch(cohort_of="p1") as view:
        assert [row["zone"] for row in view.entries] == ["promote", "stay"]
    stage.clock.advance(days=days)
    await board.reaches("final", "daily", day)
    assert await tiers(board) == ["bronze", "silver", "bronze", "bronze"]
    assert await zones(board, period=day) == ["promote", "stay"]


async def test_a_tier_that_a_host_has_set_follows_when_it_is_dropped(board):
    await board.put("league", {"player": "pro", "tier": "gold"})
    league = (await board.get())["league"]
    await board.update(league=league | {"tiers": ["bronze", "silver"], "merged": {"gold": "silver"}})
    await end_season(board)
    standing = await board.get("league", player="pro")
    assert (standing["tier"], standing["next_tier"]) == ("silver", "silver")


async def test_a_host_sets_the_tier_of_a_players_next_seat(board):
    seated = await board.put("league", {"player": "p4", "tier": "gold"})
    assert (seated["tier"], seated["next_tier"]) == ("bronze", "gold")
    assert (await board.put("league", {"player": "pro", "tier": "gold"}))["tier"] == "gold"
    assert (await board.submit("pro", 1))["league"]["tier"] == "gold"
    assert "next_tier" not in await board.get("league", player="pro")
    await board.put("league", {"player": "p3", "tier": "gold"})
    await board.put("league", {"player": "p3", "tier": None})
    with refused(422, "invalid", "tier", "silver"):
        await board.put("league", {"player": "p4", "tier": "tin"})
    with refused(403, "forbidden"):
        await (await board.seen_by("submitter")).put("league", {"player": "p4", "tier": "gold"})
    await end_season(board)
    assert await tiers(board) == ["silver", "silver", "bronze", "gold"]


async def test_a_league_is_added_to_a_board_with_scores_and_taken_away_from_the_next_period(anywhere):
    board = await anywhere.create(windows=["season"], grace="PT0S", shards=1)
    await board.fill(ladder(4))
    await board.update(league=LEAGUE)
    assert "league" not in await board.submit("p1", 9)
    assert (await board.get("league", player="p1"))["tier"] is None
    await end_season(board)
    assert await tiers(board) == ["bronze"] * 4
    await board.update(league=None)
    assert (await board.submit("p1", 9))["league"]["zone"] == "promote"
    await end_season(board)
    assert "league" not in await board.submit("p1", 9)
    assert await zones(board, period="S2") == ["promote", "promote", "stay", "stay"]
