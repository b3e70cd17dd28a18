"""Changing `decimals`, `order`, `keep` and `ties` on a board that holds scores."""

import json

import pytest

from tests.api.caller import Board, eventually, ladder, ranks, refused, shows, unique
from tests.faults.probes import verify

LAPS = {"ada": (89, 62, 81), "bo": (63, 85, 125)}


async def log(board, scores):
    for player, own in scores.items():
        for score in own:
            await board.post("scores", {"player": player, "score": score}, log=True)


async def attempts(board, player):
    return (await board.get("attempts", player=player))["attempts"][::-1]


async def history(board, player, **query):
    return [change["score"] for change in (await board.get("history", player=player, **query))["changes"]]


async def test_a_quiz_that_began_with_whole_points_takes_a_half(anywhere):
    board = await anywhere.create(keep="sum", subscores=[{"name": "bonus"}], public=True)
    await board.submit("ada", 3, subscores=[1], groups=["red"], meta={"table": 4})
    await board.post("scores", {"player": "ada", "score": 4, "subscores": [2], "groups": ["red"]}, log=True)
    await board.submit("bo", 7)
    before = await board.entries()
    async with board.watch() as view:
        info = await board.update(decimals=1, subscores=[{"name": "bonus", "decimals": 2}])
        assert (info["decimals"], info["resharding"]) == (1, False)
        assert await board.entries() == before
        await board.submit("bo", 0.5, subscores=[0.25])
        await shows(view, [("bo", 7.5), ("ada", 7)])
    assert await board.scores(group="red") == [("ada", 7)]
    assert await history(board, "ada") == [7, 3]
    first, second = await attempts(board, "ada")
    assert [(each["score"], each["subscores"]) for each in (first, second)] == [(3, [1]), (4, [2])]
    await board.put(f"attempts/{first['id']}", {"score": 3.5})
    await board.put(f"attempts/{second['id']}", {"state": "withdrawn"})
    assert await board.scores() == [("bo", 7.5), ("ada", 3.5)]


async def test_more_decimals_reach_an_archived_period_a_ban_and_a_frozen_copy(staged, stage):
    board = await staged.create(windows=["daily"], public=True, exact_top=100)
    await board.fill(ladder(600))
    day = stage.clock.today
    stage.clock.advance(days=9)
    await board.reaches("final", "daily", day)
    await board.fill({"ada": 5, "cheat": 9})
    await board.post("bans", {"player": "cheat"})
    await board.post("freeze")
    await board.submit("ada", 6)
    await board.update(decimals=3)
    assert await board.anonymous.scores() == [("ada", 5)]
    assert await board.scores(period=day, start=300, limit=2) == [("p300", 301), ("p301", 300)]
    await board.post("corrections", {"player": "p1", "score": 300.5}, period=day)
    assert (await board.get("rank", player="p1", period=day))["rank"] == 300
    await board.delete("bans", player="cheat")
    assert await board.scores() == [("cheat", 9), ("ada", 6)]
    await verify(stage)


async def test_a_score_that_would_pass_the_exact_range_is_named(admin):
    board = await admin.create(limits={"min": 0})
    await board.submit("cheat", 9 * 10**15)
    await board.submit("other", -9 * 10**15)
    with refused(409, "conflict", "decimals", "'cheat'", "correct or remove"):
        await board.update(decimals=1)
    await board.post("corrections", {"player": "cheat", "withdraw": True})
    with refused(409, "conflict", "held score of 'other'"):
        await board.update(decimals=1)
    await board.submit("ada", 1)
    (held,) = (await board.get("held"))["held"]
    await board.post(f"held/{held['id']}", {"decision": "reject"})
    await board.update(decimals=1)
    assert await board.scores() == [("ada", 1)]


async def test_lap_times_under_highest_wins_are_worked_out_again(anywhere):
    board = await anywhere.create(format="time")
    await log(board, LAPS)
    async with board.watch() as view:
        await shows(view, [("bo", 125), ("ada", 89)])
        await board.update(order="asc")
        await shows(view, [("ada", 62), ("bo", 63)])
    assert await history(board, "ada") == [62, 89]
    assert [each["score"] for each in await attempts(board, "ada")] == [89, 62, 81]
    await board.post("corrections", {"player": "ada", "withdraw": True})
    assert await board.scores() == [("bo", 63), ("ada", 81)]
    assert {line["action"] for line in (await board.get("log"))["log"]} == {"score", "withdraw"}


@pytest.mark.parametrize("logged", [False, True])
async def test_each_keep_follows_from_the_same_attempts(admin, logged):
    board = await admin.create(keep="sum")
    for score in 5, 9, 2:
        await board.post("scores", {"player": "ada", "score": score, "groups": ["red"]}, log=logged)
    for keep, score in ("best", 9), ("latest", 2), ("sum", 16), ("best", 9):
        await board.update(keep=keep)
        assert await board.scores() == await board.scores(group="red") == [("ada", score)]
    await board.post("corrections", {"player": "ada", "withdraw": True})
    assert await board.scores() == [("ada", 5)]


async def test_a_banned_player_comes_back_under_the_new_rules(admin):
    board = await admin.create()
    await log(board, LAPS)
    await board.post("bans", {"player": "ada"})
    await board.update(order="asc")
    await board.delete("bans", player="ada")
    assert await board.scores() == [("ada", 62), ("bo", 63)]


@pytest.mark.parametrize("in_one_array", [False, True])
async def test_a_board_that_has_let_a_beaten_score_go_says_so_and_stays_as_it_is(admin, in_one_array):
    board, items = await admin.create(), [{"player": "ada", "score": score} for score in (89, 62)]
    for body in [items] if in_one_array else items:
        await board.post("scores", body)
    for change in {"order": "asc"}, {"keep": "sum"}:
        with refused(409, "conflict", *change, "not kept", "new board"):
            await board.update(title="Laps", **change)
    assert ((await board.get())["title"], await board.scores()) == ("", [("ada", 89)])


async def test_a_sum_changes_its_order_with_no_attempts_at_all(admin):
    board = await admin.create(keep="sum", history=False)
    await board.fill(ladder(3))
    with refused(409, "conflict", "keep", "not kept"):
        await board.update(keep="best")
    await board.update(order="asc")
    await board.submit("p3", 3)
    assert await board.scores() == [("p2", 2), ("p1", 3), ("p3", 4)]


async def test_a_correction_of_a_total_is_not_taken_for_a_score(admin):
    board = await admin.create(keep="sum")
    await log(board, {"ada": (5, 9)})
    await board.post("corrections", {"player": "ada", "score": 40})
    with refused(409, "conflict", "keep", "'ada'", "withdraw that attempt"):
        await board.update(keep="best")


async def test_a_final_period_keeps_its_rules_and_can_still_be_amended(anywhere):
    board = await anywhere.create(windows=["season", "all"], grace="PT0S")
    await log(board, LAPS | {"cy": (89,)})
    await board.post("seasons", {"end": "S1"})
    await board.reaches("final", "season", "S1")
    before = await board.entries(period="S1")
    await board.update(order="asc", ties="shared", keep="latest")
    assert await board.entries(period="S1") == before
    assert [json.loads(line) for line in (await board.export("jsonl", period="S1")).splitlines()] == before
    assert await board.scores(period="S1", min_score=100) == [("bo", 125)]
    assert await board.scores(window="all") == [("ada", 81), ("cy", 89), ("bo", 125)]
    await board.post("corrections", {"player": "bo", "withdraw": True}, period="S1")
    assert await board.scores(period="S1") == [("ada", 89), ("cy", 89), ("bo", 85)]
    assert ranks(await board.entries(period="S1")) == [(1, "ada"), (2, "cy"), (3, "bo")]
    assert await board.scores(window="all") == [("ada", 81), ("bo", 85), ("cy", 89)]


async def test_ties_change_under_a_freeze_but_what_is_folded_again_waits_for_the_thaw(admin):
    board = await admin.create(public=True)
    await board.fill({"ada": 5, "bo": 5})
    await board.post("freeze")
    await board.update(ties="shared")
    assert ranks(await board.anonymous.entries()) == [(1, "ada"), (1, "bo")]
    with refused(409, "conflict", "order", "thaw"):
        await board.update(order="asc")


async def test_a_check_answers_as_the_change_would_and_changes_nothing(admin):
    board, missing = await admin.create(), Board(admin, unique("missing"))
    await log(board, LAPS)
    for each in board, missing:
        assert (await admin.call("PUT", each.path, {"order": "asc"}, check=True))["order"] == "asc"
    with refused(409, "conflict", "windows"):
        await admin.call("PUT", board.path, {"windows": ["daily"]}, check=True)
    assert (await board.get())["order"] == "desc"
    with refused(404, "unknown_board"):
        await missing.get()


async def test_a_change_is_carried_to_a_familys_boards_and_names_those_that_it_does_not_fit(admin):
    prefix = unique("level") + "-"
    family, bosses = Board(admin, prefix + "*"), Board(admin, prefix + "boss-*")
    for each in family, bosses:
        await each.update(most=10)
    one, two, boss = (Board(admin, prefix + name) for name in ("1", "2", "boss-1"))
    for board, score in (one, 5), (two, 5), (two, 3), (boss, 5):
        await board.submit("ada", score)
    for check in True, False, False:
        answer = await admin.call("PUT", family.path, {"order": "asc"}, carry=True, check=check)
        assert (answer["order"], answer["carried"]) == ("asc", 1)
        assert [(each["board"], each["code"]) for each in answer["unfit"]] == [(two.name, "conflict")]
        orders = [(await each.get())["order"] for each in (family, one, two, boss)]
        assert orders == (["desc"] * 4 if check else ["asc", "asc", "desc", "desc"])


async def test_a_change_is_carried_to_a_prefix_that_has_no_rules_and_gives_it_none(admin):
    rounds = Board(admin, unique("quiz") + ".round-*")
    first = await admin.create(rounds.name.replace("*", "1"))
    await first.submit("ada", 5)
    assert (await admin.call("PUT", rounds.path, {"decimals": 1}, carry=True))["carried"] == 1
    await eventually(first.scores, [("ada", 5)])
    assert (await first.submit("ada", 5.5))["score"] == 5.5
    with refused(404, "unknown_board"):
        await rounds.get()
