"""Erasing a player where that meets totals, clans, leagues, bands and the archive."""

import asyncio
from datetime import timedelta

import pytest

from live.ranking.facts import FACTS, TABLES
from tests.api.caller import eventually, ladder, ranks, unique
from tests.api.test_closing import later
from tests.api.traces import keys_with, tables_by_player, tables_with, traces
from tests.support.waiting import until


def anonymous(pairs):
    return [("erased" if player.startswith("erased-") else player, score) for player, score in pairs]


async def test_a_clan_is_not_the_player_of_the_same_id(staged, stage):
    seventeen, cursor = unique("17"), (await staged.get("/v1/events", boards="none"))["next"]
    rules = {"windows": ["season"], "grace": "PT0S"}
    xp = await staged.create(**rules)
    clans = await staged.create(**rules, **{"from": {"boards": [xp.name], "by": "group"}})
    cup = await staged.create(**rules, **{"from": {"boards": [clans.name], "points": [3]}})
    await xp.fill({"ada": 5, seventeen: 1}, groups=[seventeen])
    await clans.post("players", [{"player": seventeen, "name": "Dragons"}])
    await xp.post("seasons", {"end": "S1"})
    await cup.reaches("final", "season", "S1")
    before = [await board.entries(period="S1") for board in (clans, cup)]

    async def podiums():
        page = await staged.get("/v1/events", after=cursor, boards=clans.name, types="period.final")
        return [
            (entry["player"], entry["name"]) for event in page["events"] for entry in event["data"]["top"]
        ]

    await eventually(podiums, [(seventeen, "Dragons")])
    assert [*(await staged.get("/v1/players/export", player=seventeen))["boards"]] == [xp.name]
    assert await staged.delete("/v1/players", player=seventeen) == {"boards": 1}
    assert [await board.entries(period="S1") for board in (clans, cup)] == before
    assert await podiums() == [(seventeen, "Dragons")]


@pytest.mark.parametrize("days", [1, 9], ids=["final", "archived"])
async def test_a_total_that_is_still_open_keeps_one_anonymous_row(staged, stage, days):
    event, ada, day = unique("event"), unique("ada"), stage.clock.today
    levels = [await staged.create(f"{event}-{n}", windows=["daily"], shards=n) for n in (1, 3, 7)]
    total = await staged.create(windows=["daily"], grace="P30D", **{"from": {"boards": [f"{event}-*"]}})
    for level in levels:
        await level.fill({ada: 3, "bob": 2})
    stage.clock.advance(days=days)
    for level in levels:
        await level.reaches("final", "daily", day)
    if days > 7:
        await until(lambda: len(keys_with(stage, ada)) == 2)  # Only the total's are left.
    await staged.delete("/v1/players", player=ada)
    assert anonymous(await total.scores(period=day)) == [("erased", 9), ("bob", 6)]
    await eventually(lambda: traces(stage, ada), [])


async def test_a_total_does_not_become_final_half_way_through_an_erasure(staged, stage):
    event, day = unique("event"), stage.clock.today
    players = {unique("p"): score for score in range(12, 0, -1)}
    levels = [await staged.create(f"{event}-{n}", windows=["daily"], grace="PT0S") for n in range(12)]
    total = await staged.create(windows=["daily"], grace="PT1H", **{"from": {"boards": [f"{event}-*"]}})
    for level in levels:
        await level.fill(players)
    stage.clock.move_to(stage.clock.midnight + timedelta(minutes=1))
    for level in levels:
        await level.reaches("final", "daily", day)
    erasures = [asyncio.create_task(staged.delete("/v1/players", player=player)) for player in players]

    async def has_begun():
        return any(player.startswith("erased-") for player, _ in await levels[0].scores(period=day))

    await until(has_begun)
    stage.clock.advance(hours=1)
    await asyncio.gather(total.reaches("final", "daily", day), *erasures)
    assert anonymous(await total.scores(period=day)) == [("erased", 12 * score) for score in players.values()]


async def test_the_player_at_a_bands_cut_leaves_no_id(staged, stage):
    board, prefix = await staged.create(exact_top=100), unique("p")
    players = [f"{prefix}.{place}." for place in range(1, 10_501)]
    for start in (0, 5250):
        await board.fill(
            {player: -place for place, player in enumerate(players[start : start + 5250], start)}
        )

    async def has_a_tail():
        low, high = (await board.get("rank", player=players[-50]))["rank_range"]
        return low < high

    await until(has_a_tail)
    for player in players[5099:5102]:
        await staged.delete("/v1/players", player=player)
        await eventually(lambda player=player: traces(stage, player), [])
    await board.delete()


async def test_the_player_at_an_archives_signpost_leaves_no_id(staged, stage):
    board, prefix, day = await staged.create(windows=["daily"]), unique("p"), stage.clock.today
    await board.fill({f"{prefix}.{place}.": -place for place in range(600)})
    stage.clock.advance(days=9)
    await until(lambda: not keys_with(stage, prefix))
    await staged.delete("/v1/players", player=f"{prefix}.256.")
    await eventually(lambda: traces(stage, f"{prefix}.256."), [])
    assert [entry["rank"] for entry in await board.entries(period=day, start=256, limit=3)] == [256, 257, 258]
    assert (await board.get("rank", player=f"{prefix}.599.", period=day))["rank"] == 600


async def test_an_anonymous_row_keeps_its_place_in_a_cohort_that_has_closed(admin):
    league, third = {"size": 4, "tiers": ["low", "high"], "promote": 2}, unique("p3")
    board = await admin.create(windows=["season"], grace="PT0S", league=league)
    await board.fill(dict(zip(["p1", "p2", third, "p4"], ladder(4).values())))
    await board.post("seasons", {"end": "S1"})
    await board.submit("p4", 1)
    await board.delete("players", player="p1")
    await admin.delete("/v1/players", player=third)
    entries = await board.entries(period="S1", cohort_of="p2")
    assert [(rank, player[:7]) for rank, player in ranks(entries)] == [(2, "p2"), (3, "erased-"), (4, "p4")]
    assert [entry["zone"] for entry in entries] == ["promote", "stay", "stay"]


@pytest.mark.parametrize("frozen", [False, True], ids=["open", "frozen"])
async def test_a_player_who_has_met_every_feature_leaves_no_id(staged, stage, frozen):
    ada, game = unique("ada lovelace"), unique("game")
    board = await staged.create(
        f"{game}-1",
        windows=["daily", "all"],
        shards=2,
        exact_top=100,
        player_submit=True,
        max_attempts=50,
        limits={"max": 100, "per_minute": 40},
        league={"size": 3, "tiers": ["low", "high"], "promote": 1},
        notify={"top": 3},
        replays={"top": 3},
    )
    sources = {"boards": [board.name]}
    series = {"points": [5, 3], "missing": 0, "groups": ["red"]}
    fed = [await staged.create(**{"from": sources | rule}) for rule in (series, {"by": "group"}, {"last": 2})]
    refolded = await staged.create(f"{game}-2")
    await staged.request("POST", f"{refolded.path}/import", content=f"Player,Score\n{ada},4\n")
    await refolded.update(keep="sum")
    await staged.post(
        "/v1/tokens", {"role": "player", "player": ada, "name": "A link", "boards": [board.name]}
    )
    await staged.call("PUT", f"/v1/boards/{board.name}/members", [{"player": ada, "groups": ["red"]}])
    for day, days in enumerate([9, 1, 0]):  # One period is archived, one final and one open.
        await board.submit("bob", 2 + day)
        await board.submit(
            ada, 5 + day, name="Ada", id=f"run-{day}", source="eu", sequence=day, meta={"a": 1}
        )
        logged = await board.post("scores", {"player": ada, "score": 9 + day}, log="true")
        assert await board.upload(ada, logged["replay_key"], b"left, right")
        assert (await board.submit(ada, 1000))["status"] == "held"
        stage.clock.advance(days=days, hours=2)
    await staged.post(f"/v1/boards/{game}-*/players", [{"player": ada, "name": "Ada L"}])
    await board.post("players", [{"player": ada, "name": "Ada Lovelace"}])
    await board.submit(alias := unique("alias"), 1)
    await staged.post("/v1/players/merge", {"from": alias, "into": ada})
    await board.submit(ada, 10)  # The alias's score may have swept away the count of her last minute.
    await board.post("corrections", {"player": ada, "score": 20})
    await board.put("league", {"player": ada, "tier": "low"})
    await eventually(fed[0].scores, [(ada, 5), ("bob", 3)])
    await fed[0].post("adjustments", {"player": ada, "amount": 1, "reason": "Fair play"})
    if frozen:
        for each in board, refolded, *fed:
            await each.post("freeze")
        await board.submit(ada, 30)
        await board.post("reveal", {"steps": 1})
        await refolded.post("reveal", {"steps": 1}, order="final")
    else:
        await staged.post(f"/v1/boards/{game}-*/bans", {"player": ada})
    held = {name.rpartition(":")[2] for name in keys_with(stage, ada)}
    assert held >= {fact.hash for fact in FACTS if fact.hash} - {"bans" if frozen else None}
    of_freezes = {"last_steps", "counted_down", "derived_shown"}
    lost_by_a_ban = {"derived_parts", "derived_places"}
    unmet = set() if frozen else of_freezes | lost_by_a_ban
    # The first two have a row only for a moment, the third has a digest, and the last needs many parts.
    unmet |= {"jobs", "unnaming", "event_rates", "derived_tallies"}
    await eventually(lambda: {*TABLES, *tables_by_player(stage)} - {*tables_with(stage, ada)}, unmet)
    for player in ada, alias:
        await staged.delete("/v1/players", player=player)
        await eventually(lambda player=player: traces(stage, player), [])


async def test_the_player_at_a_signpost_of_an_event_that_has_opened_again_leaves_no_id(staged, stage):
    board, prefix = await staged.create(closes_at=later(stage, hours=1)), unique("p")
    await board.fill({f"{prefix}.{place}.": -place for place in range(300)})
    stage.clock.advance(days=9)
    await until(lambda: not keys_with(stage, prefix))
    await board.update(closes_at=later(stage, hours=1))
    await staged.delete("/v1/players", player=f"{prefix}.256.")
    await eventually(lambda: traces(stage, f"{prefix}.256."), [])
