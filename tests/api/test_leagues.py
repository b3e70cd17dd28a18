"""Leagues: seats, cohorts, and the moves between tiers."""

import asyncio
import random
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from zlib import crc32

import pytest

from live.client import Client
from tests.api.caller import Refused, eventually, instant, ladder, refused, shows, unique
from tests.support.waiting import until

TIERS = ["bronze", "silver", "top tier/1"]
LEAGUE = {"size": 4, "tiers": TIERS, "promote": 2, "relegate": 1}


class Model:
    """A league of sums, in which every score is later than the one before it in its period."""

    def __init__(self, shards):
        self.shards, self.clock = shards, 0
        self.scores = defaultdict(dict)
        self.seats = defaultdict(dict)
        self.cohorts = defaultdict(list)

    def score(self, period, player, amount):
        self.clock += 1
        total = self.scores[period].get(player, (0, 0))[0] - amount
        self.scores[period][player] = total, self.clock
        seats = self.seats[player]
        if not any(other >= period for other in seats):
            tier = self._move(player, seats[max(seats)]) if seats else 0
            shard = crc32(player.encode()) % self.shards
            own = self.cohorts[period, tier, shard]
            if not own or own[-1]["closed"] or len(own[-1]["entries"]) == LEAGUE["size"]:
                name = f"league/{TIERS[tier]}/{len(own) * self.shards + shard + 1}"
                own.append({"name": name, "tier": tier, "entries": {}, "closed": False})
            seats[period] = own[-1]
        if period in seats and not seats[period]["closed"]:
            seats[period]["entries"][player] = total, self.clock

    def _move(self, player, cohort):
        cohort["closed"] = True
        return cohort["tier"] + {"promote": 1, "stay": 0, "relegate": -1}[self._told(player, cohort)["zone"]]

    def league(self, period, player):
        cohort = self.seats[player].get(period)
        return cohort and self._told(player, cohort)

    def _told(self, player, cohort):
        tier, rank = cohort["tier"], sorted(cohort["entries"], key=cohort["entries"].get).index(player) + 1
        zone = "promote" if rank <= 2 and tier < 2 else "relegate" if rank == 4 and tier else "stay"
        return {"tier": TIERS[tier], "cohort": cohort["name"], "rank": rank, "zone": zone}


async def league_of(board, player, **query):
    return (await board.get("league", player=player, **query))["league"]


async def tiers_after_scoring(board, players):
    return [(await board.submit(player, 1))["league"]["tier"] for player in players]


async def play(board, model, dice, players, period, late_at=None):
    """Single scores and arrays in `period`. With `late_at`, some are for the period before."""
    for _ in range(12):
        player, amount = dice.choice(players), dice.randrange(1, 9)
        if late_at and dice.random() < 0.35:
            at = (late_at + timedelta(microseconds=model.clock)).isoformat()
            model.score(period - 1, player, amount)
            assert (await board.submit(player, amount, at=at)).get("league") == model.league(
                period - 1, player
            )
        elif dice.random() < 0.5:
            model.score(period, player, amount)
            assert (await board.submit(player, amount))["league"] == model.league(period, player)
        else:
            items = [{"player": dice.choice(players), "score": dice.randrange(1, 9)} for _ in range(9)]
            await board.post("scores", items)
            for item in items:
                model.score(period, item["player"], item["score"])


async def check(board, model, players, names):
    for period, name in names.items():
        told = await asyncio.gather(*(league_of(board, player, period=name) for player in players))
        assert told == [model.league(period, player) for player in players]
        assert dict(await board.scores(period=name)) == {p: -s for p, (s, _) in model.scores[period].items()}
        for player in players[:3]:
            entries = model.seats[player].get(period, {}).get("entries", {})
            expected = [(other, -entries[other][0]) for other in sorted(entries, key=entries.get)]
            assert await board.scores(period=name, cohort_of=player) == expected


async def test_random_seasons_agree_with_a_model(anywhere):
    board = await anywhere.create(keep="sum", windows=["season"], league=LEAGUE)
    model, dice, players = Model(anywhere.shards), random.Random(1), [f"p{n}" for n in range(28)]
    late_at = None
    for season in range(1, 5):
        await play(board, model, dice, players, season, late_at)
        ended = await board.post("seasons", {"end": f"S{season}"})
        late_at = instant(ended["ends_at"]) - timedelta(microseconds=500)
    await check(board, model, players, {season: f"S{season}" for season in range(1, 5)})
    assert {cohort["tier"] for seats in model.seats.values() for cohort in seats.values()} == {0, 1, 2}


async def test_tiers_last_through_idle_weeks_the_archive_and_rebuilds(staged, stage):
    board = await staged.create(keep="sum", windows=["daily", "all"], league=LEAGUE, shards=2)
    model, dice, players, days = Model(2), random.Random(2), [f"p{n}" for n in range(20)], {}

    async def answers():
        with suppress(Refused):
            return await board.get("top")

    for day in range(4):
        days[day] = stage.clock.today
        await play(board, model, dice, players, day)
        stage.redis.call("FLUSHALL")
        await until(answers)
        await play(board, model, dice, players, day)
        stage.clock.advance(days=9 if day % 2 == 0 else 1)
        if day % 2 == 0:
            await until(lambda day=day: not stage.redis.call("KEYS", f"*:{days[day]}+:order"))
    await check(board, model, players, days)
    live = Path(sys.executable).with_name("live")
    verified = subprocess.run([live, "verify"], env=stage.env, capture_output=True)
    assert verified.returncode == 0, verified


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
    with refused(409, "conflict", "league"):
        await seated.update(league=LEAGUE | {"size": 5})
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
