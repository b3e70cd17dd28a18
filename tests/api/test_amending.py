"""A host puts a final period right, and every board, file and event follows."""

import asyncio
import json

import pytest

from tests.api.caller import eventually, ladder, ranks, refused, unique
from tests.api.stage import Stage
from tests.api.traces import keys_with
from tests.support.waiting import until

SEASONS = {"windows": ["season"], "grace": "PT0S"}


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def stage(request, tmp_path_factory):
    dir = tmp_path_factory.mktemp("amending")
    env = {"LIVE_ARCHIVE_URL": dir / "files"}
    if request.param == "postgres":
        env["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    with Stage(dir, env) as stage:
        stage.files = dir / "files"
        yield stage


@pytest.fixture(params=["final", "archived"])
def finish(request, stage):
    """Ends the first season of these sources, and waits for the boards that are made from them."""

    async def finish(sources, derived=()):
        for board in sources:
            await board.post("seasons", {"end": "S1"})
        for board in derived:
            await board.reaches("final", "season", "S1")
        if request.param == "archived":
            stage.clock.advance(days=8)
            await until(lambda: not any(":S1" in key for key in keys_with(stage, "")))

    return finish


async def made_from(admin, sources, shards=1, **rule):
    return await admin.create(
        **SEASONS, shards=shards, **{"from": {"boards": [s.name for s in sources], **rule}}
    )


async def revisions(board):
    page = await board.caller.get("/v1/events", boards=board.name, types="period.revised")
    return [
        (data["cause"], data.get("player"), ranks(data["top"]))
        for data in (e["data"] for e in page["events"])
    ]


async def becomes(board, scores):
    await eventually(lambda: board.scores(period="S1"), scores)


async def test_removing_a_cheat_reaches_clans_a_cup_and_their_files_with_one_event_each(
    staged, stage, finish
):
    xp, cheat = await staged.create(**SEASONS, shards=2), unique("cheat")
    clans = await made_from(staged, [xp], shards=3, by="group")
    cup = await made_from(staged, [clans], points=[10, 6])
    await xp.fill({cheat: 9000, "ada": 5}, groups=["red"])
    await xp.fill({"bob": 50}, groups=["blue"])
    await finish([xp], [clans, cup])
    await xp.delete("players", player=cheat)
    await becomes(cup, [("blue", 10), ("red", 6)])
    assert await clans.scores(period="S1") == [("blue", 50), ("red", 5)]
    assert [part["player"] for part in (await clans.get("parts", player="red", period="S1"))["parts"]] == [
        "ada"
    ]
    for board, top in (xp, ["bob", "ada"]), (clans, ["blue", "red"]), (cup, ["blue", "red"]):
        await eventually(lambda board=board: revisions(board), [("remove", cheat, [*enumerate(top, 1)])])
        file = stage.files / board.name / "S1.jsonl"
        await eventually(
            lambda file=file: [json.loads(line)["player"] for line in file.read_text().splitlines()], top
        )
        assert await board.export("jsonl", period="S1") == file.read_text()
    await staged.delete("/v1/players", player=cheat)
    assert (await revisions(clans))[0][1].startswith("erased-")


async def test_a_result_is_corrected_withdrawn_restored_and_added_in_a_final_period(staged, finish):
    board = await staged.create(**SEASONS)
    await board.fill(ladder(600))
    await board.submit("p300", 9000)
    await finish([board])
    with refused(409, "period_final", "final"):
        attempt = (await board.get("attempts", player="p300"))["attempts"][0]
        await board.put(f"attempts/{attempt['id']}", {"state": "withdrawn"})
    for change, rank in ({"state": "withdrawn"}, 300), ({"state": "counted", "score": 591}, 11):
        await board.put(f"attempts/{attempt['id']}", change | {"final": ["S1"]})
        assert (await board.get("rank", player="p300", period="S1"))["rank"] == rank
    late = await board.post("corrections", {"player": "late", "score": 1000}, period="S1")
    assert (late["score"], late["rank"]) == (1000, 1)
    assert (await board.get("rank", player="p600", period="S1"))["rank"] == 601
    history = (await board.get("history", player="p300", period="S1"))["changes"]
    assert [change["score"] for change in history] == [591, 301, 9000, 301]

    async def causes():
        return [cause for cause, _, _ in await revisions(board)]

    await eventually(causes, ["withdraw", "restore", "correct"])


async def test_an_amendment_uses_the_points_and_sources_that_the_period_had(staged, finish):
    first, second, later = [await staged.create(**SEASONS) for _ in range(3)]
    cup = await made_from(staged, [first, second], points=[10, 6, 3])
    for board in first, second, later:
        await board.fill({"cheat": 9, "ada": 5, "bob": 1})
    await finish([first, second, later], [cup])
    await cup.update(**{"from": {"boards": [first.name, later.name], "points": [100, 60, 30]}})
    for board in later, first:
        await board.delete("players", player="cheat")
    await becomes(cup, [("ada", 16), ("cheat", 10), ("bob", 9)])
    await second.delete("players", player="cheat")
    await becomes(cup, [("ada", 20), ("bob", 12)])


async def test_a_former_source_amends_the_periods_that_it_fed_and_feeds_no_other(staged, finish):
    old, new = [await staged.create(**SEASONS) for _ in range(2)]
    total, gone = await made_from(staged, [old]), unique("gone")
    await old.fill({"ada": 5, gone: 3})
    await finish([old, new], [total])
    await old.submit("ada", 100)
    await total.update(**{"from": {"boards": [new.name]}})
    await new.submit("bob", 1)
    await old.update(decimals=1)
    await staged.delete("/v1/players", player=gone)
    await old.post("corrections", {"player": "ada", "score": 7.5}, period="S1")
    (stand_in,) = {player for player, _ in await total.scores(period="S1")} - {"ada"}
    await becomes(total, [("ada", 8), (stand_in, 3)])
    await eventually(total.scores, [("bob", 1)])
    await total.update(decimals=1, **{"from": {"boards": [old.name, new.name]}})
    await eventually(total.scores, [("ada", 100), ("bob", 1)])


async def test_a_deleted_sources_share_stays_in_a_final_total_and_its_parts(staged, finish):
    kept, deleted = [await staged.create(**SEASONS) for _ in range(2)]
    total, gone = await made_from(staged, [kept, deleted]), unique("gone")
    for board in kept, deleted:
        await board.fill({"ada": 5, gone: 3})
    await finish([kept, deleted], [total])
    await deleted.delete()
    await kept.post("corrections", {"player": "ada", "score": 7}, period="S1")
    await becomes(total, [("ada", 12), (gone, 6)])
    assert (await total.get("rank", player="ada", period="S1"))["parts"] == {kept.name: 7, deleted.name: 5}
    await staged.delete("/v1/players", player=gone)
    (stand_in,) = {player for player, _ in await total.scores(period="S1")} - {"ada"}
    await total.post("adjustments", {"player": stand_in, "amount": -1, "reason": "Late"}, period="S1")
    await becomes(total, [("ada", 12), (stand_in, 5)])


async def test_a_total_that_is_far_behind_keeps_the_shares_and_penalties_of_an_erased_player(staged, finish):
    kept, deleted = [await staged.create(**SEASONS) for _ in range(2)]
    total, gone = await made_from(staged, [kept, deleted]), unique("gone")
    for board in kept, deleted:
        await board.fill({gone: 30})
    await finish([kept, deleted], [total])
    await deleted.delete()
    await total.post("adjustments", {"player": gone, "amount": -2, "reason": "Late"}, period="S1")
    await becomes(total, [(gone, 58)])
    await kept.fill(ladder(10_000))  # The total is still adding these up when the erasure has ended.
    await staged.delete("/v1/players", player=gone)
    ((stand_in, _),) = await total.scores(period="S1")
    await total.post("adjustments", {"player": stand_in, "amount": -1, "reason": "Late"}, period="S1")
    await becomes(total, [(stand_in, 57)])


async def test_an_amendment_that_comes_by_a_short_and_a_long_way_is_told_once(staged, finish):
    race = await staged.create(**SEASONS)
    cup = await made_from(staged, [race], points=[10, 6])
    series = await made_from(staged, [cup], shards=2, points=[200, 100])
    total = await made_from(staged, [race, series])
    await race.fill({"cheat": 9000, "ada": 5})
    await finish([race], [cup, series, total])
    await race.delete("players", player="cheat")
    await becomes(total, [("ada", 205)])

    async def tops():
        page = await staged.get("/v1/events", boards=total.name, types="period.revised")
        return [[(row["player"], row["score"]) for row in event["data"]["top"]] for event in page["events"]]

    await eventually(tops, [[("ada", 205)]])


async def test_amendments_that_come_together_all_reach_a_total(staged, finish):
    race = await staged.create(**SEASONS)
    cup = await made_from(staged, [race], points=[*range(30, 0, -1)])
    await race.fill(ladder(20))
    await finish([race], [cup])
    moves = {f"p{place}": score for place, score in zip(range(1, 21, 2), [0, 99] * 5)}
    await asyncio.gather(
        *(
            race.post("corrections", {"player": player, "score": score}, period="S1")
            for player, score in moves.items()
        )
    )
    await becomes(
        cup, [(player, 30 - place) for place, (player, _) in enumerate(await race.scores(period="S1"))]
    )


async def test_an_erased_player_keeps_a_place_that_an_amendment_can_move(staged, finish):
    race, ada = await staged.create(**SEASONS), unique("ada")
    cup = await made_from(staged, [race], shards=7, points=[10, 6, 3])
    await race.fill({"cheat": 9, ada: 5, "bob": 1})
    await finish([race], [cup])
    await staged.delete("/v1/players", player=ada)
    stand_in = (await cup.scores(period="S1"))[1][0]
    await race.delete("players", player="cheat")
    await becomes(cup, [(stand_in, 10), ("bob", 6)])


async def test_a_freeze_does_not_hide_an_amendment_and_its_event_follows_the_thaw(staged, finish):
    board = await staged.create(**SEASONS, public=True)
    await board.fill({"cheat": 9, "ada": 5})
    await finish([board])
    await board.post("freeze")
    await board.post("corrections", {"player": "cheat", "score": 1}, period="S1")
    assert await board.anonymous.scores(period="S1") == [("ada", 5), ("cheat", 1)]
    await board.post("thaw")
    await eventually(lambda: revisions(board), [("correct", "cheat", [(1, "ada"), (2, "cheat")])])


async def test_moves_that_a_league_has_made_stay_made(staged, finish):
    league = {"size": 3, "tiers": ["low", "high"], "promote": 1}
    board = await staged.create(**SEASONS, league=league)
    await board.fill({"cheat": 9000, "ada": 5, "bob": 1})
    await finish([board])
    assert (await board.submit("cheat", 1))["league"]["tier"] == "high"
    await board.post("corrections", {"player": "cheat", "withdraw": True}, period="S1")
    assert await board.scores(period="S1") == [("ada", 5), ("bob", 1)]
    assert ranks(await board.entries(period="S1", cohort_of="ada")) == [(2, "ada"), (3, "bob")]
    assert [(await board.submit(player, 2))["league"]["tier"] for player in ("cheat", "ada")] == [
        "high",
        "low",
    ]


async def test_an_amendment_moves_a_cohort_that_has_not_closed(staged, finish):
    board = await staged.create(**SEASONS, league={"size": 3, "tiers": ["low", "high"], "promote": 1})
    await board.fill({"cheat": 9000, "ada": 5})
    await finish([board])
    await board.post("corrections", {"player": "cheat", "score": 1}, period="S1")
    assert [(await board.submit(player, 2))["league"]["tier"] for player in ("cheat", "ada")] == [
        "low",
        "high",
    ]


async def test_a_score_that_is_held_or_refused_closes_no_cohort(staged, finish):
    league = {"size": 3, "tiers": ["low", "high"], "promote": 1}
    board = await staged.create(
        **SEASONS | {"windows": ["all", "season"]},
        league=league,
        max_attempts=2,
        limits={"max": 9000, "per_minute": 2},
    )
    await board.fill({"cheat": 9000, "ada": 5, "bo": 4})
    await board.submit("bo", 3)
    await finish([board])
    assert (await board.submit("ada", 9001))["status"] == "held"
    with refused(409, "no_attempts_left"):
        await board.submit("bo", 1)
    await board.post("corrections", {"player": "cheat", "score": 1}, period="S1")
    assert (await board.submit("ada", 2))["league"]["tier"] == "high"


async def test_one_action_that_moves_hundreds_of_places_on_several_sources_reaches_their_cup(staged, finish):
    prefix = unique("heat")
    heats = [await staged.create(f"{prefix}{number}", **SEASONS) for number in range(4)]
    cup = await made_from(staged, heats, points=[10, 6])
    for heat in heats:
        await heat.fill({f"p{number}": -number for number in range(400)})
    await finish(heats, [cup])
    await staged.delete(f"/v1/boards/{prefix}*/players", player="p0")

    async def podium():
        return await cup.scores(period="S1", limit=2)

    await eventually(podium, [("p1", 40), ("p2", 24)])
