"""Leagues: seats, cohorts, and the moves between tiers."""

import asyncio
import json
from collections import Counter
from datetime import timedelta

import pytest

from live.client import Client
from tests.api.caller import eventually, ladder, refused, shows, unique
from tests.api.traces import keys_with
from tests.support.waiting import until

TIERS = ["bronze", "silver", "top tier/1"]
LEAGUE = {"size": 4, "tiers": TIERS, "promote": 2, "relegate": 1}


async def league_of(board, player, **query):
    return (await board.get("league", player=player, **query))["league"]


async def tiers_after_scoring(board, players):
    return [(await board.submit(player, 1))["league"]["tier"] for player in players]


async def test_cohorts_never_overfill_when_players_come_at_once(anywhere):
    board = await anywhere.create(windows=["season"], league=LEAGUE)
    answers = await asyncio.gather(*(board.submit(f"p{n % 50}", n) for n in range(100)))
    sizes = Counter(dict({(a["player"], a["league"]["cohort"]) for a in answers}).values())
    assert sizes == {row["group"]: row["total"] for row in (await board.get("groups"))["groups"]}
    assert sizes.total() == 50 and max(sizes.values()) == 4
    assert sum(size < 4 for size in sizes.values()) <= anywhere.shards


@pytest.mark.parametrize("exact_top", [None, 100])
async def test_full_arrays_turn_over_in_cohorts_of_the_largest_size(admin, exact_top):
    league = {"size": 1000, "tiers": ["low", "high"], "promote": 500}
    board, scores = await admin.create(windows=["season"], league=league, exact_top=exact_top), ladder(3000)
    await board.fill(scores)
    await board.post("seasons", {"end": "S1"})
    await board.fill(scores)
    totals = {row["group"]: row["total"] for row in (await board.get("groups"))["groups"]}
    assert totals == {"league/high/1": 1000, "league/high/2": 500, "league/low/1": 1000, "league/low/2": 500}


async def test_scores_that_close_more_cohorts_than_one_flush_may_are_all_answered_in_order(admin):
    league = {"size": 200, "tiers": ["low", "high"], "promote": 1}
    board = await admin.create(windows=["season"], league=league, keep="sum", notify={"top": 1}, shards=1)
    await board.fill(ladder(2000))
    await board.post("seasons", {"end": "S1"})
    players = [f"p{200 * cohort + place}" for place in (1, 2, 1) for cohort in range(10)]
    array = board.post("scores", [{"player": player, "score": 1} for player in players], results="true")
    answer, *singles = await asyncio.gather(array, *(board.submit(f"p{n}", 1) for n in range(3, 2000, 200)))
    results = [(each["player"], each["score"], each["league"]["tier"]) for each in answer["results"]]
    assert results == [*zip(players, [1] * 20 + [2] * 10, ["high"] * 10 + ["low"] * 10 + ["high"] * 10)]
    assert [(each["score"], each["league"]["tier"]) for each in singles] == [(1, "low")] * 10


@pytest.fixture
async def seated(admin):
    """A public board with one full cohort, in which p1 is first and p4 last."""
    board = await admin.create(windows=["season"], league=LEAGUE, public=True, limits={"max": 50})
    await board.fill(ladder(4))
    return board


async def test_a_held_score_counts_in_its_cohort_only_until_someone_has_moved_on(seated):
    await seated.fill({"p3": 60, "p4": 70})
    await seated.post("seasons", {"end": "S1"})
    first, second = (await seated.get("held"))["held"]
    assert (await seated.post(f"held/{first['id']}", {"decision": "approve"}))["league"]["zone"] == "promote"
    assert await tiers_after_scoring(seated, ["p1"]) == ["silver"]
    assert (await seated.post(f"held/{second['id']}", {"decision": "approve"}))["league"]["rank"] == 4
    assert (await seated.scores(period="S1"))[0] == ("p4", 70)
    assert await tiers_after_scoring(seated, ["p2", "p3", "p4"]) == ["bronze", "silver", "bronze"]


async def test_what_a_host_does_after_a_cohort_has_closed_changes_no_move(seated):
    await seated.post("bans", {"player": "p1"})
    await seated.post("seasons", {"end": "S1"})
    assert await tiers_after_scoring(seated, ["p2"]) == ["silver"]
    await seated.delete("bans", player="p1")
    await seated.post("corrections", {"player": "p4", "score": 40}, period="S1")
    await seated.delete("players", player="p2", period="S1")
    assert await seated.scores(period="S1", cohort_of="p3") == [("p3", 2), ("p4", 1)]
    told = [await league_of(seated, player, period="S1") for player in ("p1", "p3", "p4")]
    assert [each and (each["rank"], each["zone"]) for each in told] == [None, (2, "promote"), (3, "stay")]
    assert await tiers_after_scoring(seated, ["p1", "p3", "p4"]) == ["bronze", "silver", "bronze"]


async def test_an_open_cohort_follows_what_a_host_does(seated):
    await seated.post("corrections", {"player": "p4", "score": 9})
    await seated.post("results", [{"player": "p3", "score": 8}, {"player": "set", "score": 1}])
    await seated.post("corrections", {"player": "typed", "score": 2})
    typo = await seated.post("scores", {"player": "p2", "score": 44}, log=True)
    await seated.post(f"log/{typo['log_id']}/undo")
    assert await seated.scores(cohort_of="p1") == [("p4", 9), ("p3", 8), ("p1", 4), ("p2", 3)]
    assert await seated.scores(cohort_of="set") == [("typed", 2), ("set", 1)]


async def test_those_who_share_a_rank_share_its_zone(admin):
    board = await admin.create(windows=["all", "season"], league=LEAGUE, ties="shared")
    await board.fill({"A": 3, "B": 2, "C": 2, "D": 1})
    assert (await league_of(board, "C"))["zone"] == "promote"
    await board.post("seasons", {"end": "S1"})
    assert await tiers_after_scoring(board, "ABCD") == ["silver", "silver", "silver", "bronze"]


async def test_a_senders_fast_clock_does_not_close_a_cohort_early(staged, stage):
    board, midnight = await staged.create(windows=["daily"], league=LEAGUE), stage.clock.midnight
    await board.fill(ladder(4))
    stage.clock.move_to(midnight - timedelta(minutes=3))
    early = await board.submit("p4", 9, at=midnight.isoformat())
    assert (early["league"]["cohort"], early["league"]["rank"]) == ("league/bronze/1", 1)


async def test_a_seat_from_before_an_emptied_board_changed_its_windows_does_no_harm(staged):
    board = await staged.create(windows=["weekly"], league=LEAGUE)
    typo = await board.post("scores", {"player": "A", "score": 1}, log=True)
    await board.post(f"log/{typo['log_id']}/undo")
    await board.update(windows=["daily"])
    assert await tiers_after_scoring(board, "A") == ["bronze"]


async def test_a_view_of_a_cohort_moves_with_its_player(seated):
    async with seated.anonymous.watch(cohort_of="p1") as view:
        await seated.fill({"p5": 7, "p4": 6})
        await shows(view, [("p4", 6), ("p1", 4), ("p2", 3), ("p3", 2)])
        await seated.post("seasons", {"end": "S1"})
        await shows(view, [])
        await seated.fill({"p2": 5, "p4": 2})
        await seated.submit("p1", 1)
        await shows(view, [("p4", 2), ("p1", 1)])


async def test_a_freeze_hides_ranks_seats_and_moves(seated):
    public, submitter = seated.anonymous, await seated.seen_by("submitter")
    await seated.post("freeze")
    before = await league_of(public, "p4")
    assert "league" not in await submitter.submit("p4", 9)
    await submitter.submit("new", 1)
    await seated.post("seasons", {"end": "S1"})
    assert await tiers_after_scoring(seated, ["p4"]) == ["silver"]
    assert await league_of(public, "p4", period="S1") == before
    assert [await league_of(public, "p4"), await league_of(public, "new", period="S1")] == [None, None]
    assert await public.scores(cohort_of="p4") == []
    await seated.post("thaw")
    assert (await league_of(public, "p4", period="S1"))["zone"] == "promote"


async def test_an_erased_player_starts_again_in_the_first_tier(admin):
    board, player = await admin.create(windows=["season"], league=LEAGUE), unique("player")
    await board.submit(player, 1)
    await board.post("seasons", {"end": "S1"})
    await board.submit(player, 1)
    held = (await admin.get("/v1/players/export", player=player))["boards"][board.name]
    assert [seat["cohort"] for seat in held["seats"]] == ["league/bronze/1", "league/silver/1"]
    await admin.delete("/v1/players", player=player)
    assert await admin.get("/v1/players/export", player=player) == {"player": player, "boards": {}}
    assert await tiers_after_scoring(board, [player]) == ["bronze"]


async def test_what_cannot_work_is_refused_by_name(admin, seated):
    for fields, named in [
        ({"league": LEAGUE}, "windows"),
        ({"windows": ["weekly"], "league": LEAGUE | {"promote": 4}}, "league.size"),
        ({"windows": ["weekly"], "league": LEAGUE | {"tiers": ["a", "a"]}}, "league.tiers"),
    ]:
        with refused(422, "invalid", named):
            await admin.create(**fields)
    with refused(422, "invalid", "league/silver/1"):
        await seated.submit("p1", 1, groups=["league/silver/1"])
    with refused(422, "invalid", "league/bronze/1"):
        await seated.post("corrections", {"player": "p1", "score": 1}, cohort_of="p1")
    with refused(409, "conflict", "shards"):
        await seated.update(shards=2)
    with refused(409, "conflict", "silver", "league.merged"):
        await seated.update(league=LEAGUE | {"tiers": ["bronze", "top tier/1"]})
    with refused(422, "invalid", "no league"):
        await (await admin.create()).get("top", cohort_of="p1")


async def test_the_python_client_reaches_leagues_and_members(admin, seated):
    async with Client(admin.url, admin.token) as client:
        await client.set_members(seated.name, {"p4": ["red"]})
        outcome = await client.submit(seated.name, "p4", 9)
        assert outcome.league == await client.league(seated.name, "p4")
        assert (outcome.league.tier, outcome.league.rank, outcome.league.zone) == ("bronze", 1, "promote")
        assert await client.league(seated.name, "nobody") is None
        assert (await client.top(seated.name, cohort_of="p4")).total == 4
    await eventually(lambda: seated.scores(group="red"), [("p4", 9)])


@pytest.mark.parametrize("ties", ["earliest", "shared"])
async def test_a_cohort_that_has_closed_gives_one_answer_after_a_removal(admin, ties):
    board = await admin.create(windows=["season"], league=LEAGUE, ties=ties)
    await board.fill(ladder(4))
    await board.post("seasons", {"end": "S1"})
    await board.submit("p4", 1)
    cohort = {"period": "S1", "cohort_of": "p3"}

    def placed(entries, zone="zone"):
        return [(entry["rank"], entry[zone]) for entry in entries if entry["player"] == "p3"]

    async def exported(**scope):
        return [*map(json.loads, (await board.export("jsonl", **scope)).splitlines())]

    async with board.watch("around", player="p3", radius=0, **cohort) as view:
        await board.delete("players", player="p1")
        await eventually(lambda: view.total, 3)
        answers = [
            placed(view.entries),
            placed(await board.entries(**cohort)),
            placed([await board.get("rank", player="p3", **cohort)]),
            placed([await league_of(board, "p3", period="S1") | {"player": "p3"}]),
            placed(await exported(**cohort)),
            placed(await exported(period="S1", groups="all"), "move"),
        ]
    assert answers == [[(3, "stay")]] * 6


async def test_a_player_without_an_entry_does_not_close_an_archived_cohort(staged, stage):
    board, ada = await staged.create(windows=["daily"], league=LEAGUE, shards=1), unique("ada")
    day, cohort = stage.clock.today, (await board.submit(ada, 5))["league"]["cohort"]
    await board.submit("bo", 3)
    await board.post("corrections", {"player": "bo", "withdraw": True})
    stage.clock.advance(days=9)
    await until(lambda: not any(day in key for key in keys_with(stage, ada)))
    await board.submit("bo", 1)
    await board.post("corrections", {"player": ada, "score": 4}, period=day)
    assert await board.scores(period=day, group=cohort) == [(ada, 4)]


@pytest.mark.parametrize("between", [0, 400], ids=["one flush", "two flushes"])
async def test_a_score_that_waits_for_an_archived_cohort_is_not_overtaken(staged, stage, between):
    board, ada = await staged.create(keep="sum", windows=["all", "daily"], league=LEAGUE), unique("ada")
    day, then = stage.clock.today, stage.clock.time.isoformat()
    await board.submit(ada, 100)
    stage.clock.advance(days=9)
    await until(lambda: not any(day in key for key in keys_with(stage, ada)))
    first = {"player": ada, "score": 1, "source": "arcade", "sequence": 1}
    others = [{"player": f"p{n}", "score": 0} for n in range(between)]
    await board.post("scores", [first, *others, first | {"score": 10, "sequence": 2, "at": then}])
    assert (await board.get("rank", player=ada))["score"] == 111
