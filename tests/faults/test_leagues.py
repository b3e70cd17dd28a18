"""A league that turns over under load, while processes die and Redis goes back in time."""

from itertools import pairwise

from tests.faults.load import under_load
from tests.faults.probes import insist
from tests.faults.test_kills import kill

TIERS = ["low", "middle", "high"]
LEAGUE = {"size": 3, "tiers": TIERS, "promote": 1, "relegate": 1}
STEPS = {"promote": 1, "stay": 0, "relegate": -1}


async def cohorts(load, period):
    """Each cohort's entries."""
    listed = (await insist(load.api, "GET", f"{load.path}/groups", period=period))["groups"]
    names = [each["group"] for each in listed if each["group"].startswith("league/")]
    pages = [await insist(load.api, "GET", f"{load.path}/top", period=period, group=name) for name in names]
    return {name: page["entries"] for name, page in zip(names, pages)}


async def test_every_player_has_one_seat_a_season_in_the_tier_that_they_earned(site, rng):
    rules = {"windows": ["all", "season"], "league": LEAGUE, "shards": 2}
    async with under_load(site.server, rng, workers_die=True, **rules) as load:
        for number, fault in enumerate(["roll back", "recorder", "wipe", "worker"], 1):
            site.redis.call("SAVE")
            await insist(load.api, "POST", f"{load.path}/seasons", {"end": f"S{number}"})
            await load.progress("one")
            if fault == "roll back":
                site.redis.roll_back()
            elif fault == "wipe":
                site.redis.call("FLUSHALL")
            else:
                await kill(site.server, fault, rng)
            await load.submit_for_everyone()

        seasons = []
        for number in range(1, 6):
            found = await cohorts(load, f"S{number}")
            seats = [(e["player"], name.split("/")[1], e["zone"]) for name, own in found.items() for e in own]
            assert sorted(seat[0] for seat in seats) == sorted(await load.standings(period=f"S{number}"))
            assert max(map(len, found.values())) <= LEAGUE["size"]
            seasons.append({player: (TIERS.index(tier), zone) for player, tier, zone in seats})
        for earlier, later in pairwise(seasons):
            earned = {player: tier + STEPS[zone] for player, (tier, zone) in earlier.items()}
            assert {player: tier for player, (tier, _) in later.items()} == earned
