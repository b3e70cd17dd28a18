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


async def test_a_subscore_that_would_pass_the_exact_range_is_not_cut_short(anywhere):
    subscore = {"name": "finished", "order": "asc"}
    board = await anywhere.create(subscores=[subscore])
    await board.submit("bo", 1)
    await board.submit("ada", 1, subscores=[1_800_000_000_000])
    with refused(409, "conflict", "subscores", "'ada'", "correct or remove"):
        await board.update(subscores=[subscore | {"decimals": 4}])
    await board.update(subscores=[subscore | {"decimals": 3}])
    assert [entry["subscores"] for entry in await board.entries()] == [[1_800_000_000_000], [None]]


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
        with refused(409, "conflict", *change, "not kept", "partial=true"):
            await board.update(title="Laps", **change)
    assert ((await board.get())["title"], await board.scores()) == ("", [("ada", 89)])
    await admin.call("PUT", board.path, {"order": "asc"}, partial=True)
    assert (await board.submit("bo", 70))["rank"] == 1
    assert await board.scores() == [("bo", 70), ("ada", 89)]


async def test_a_result_whose_attempts_are_gone_becomes_one_attempt_that_outlasts_later_edits(anywhere):
    board = await anywhere.create(history=False, windows=["all", "season"])
    await board.submit("ada", 30)
    await board.delete("players", player="ada")
    await board.submit("ada", 89, groups=["red"])
    await log(board, {"ada": (62,)})
    await anywhere.call("PUT", board.path, {"order": "asc"}, partial=True)
    assert await board.scores() == [("ada", 62)]
    assert [each["score"] for each in await attempts(board, "ada")] == [89, 62]
    await board.post("corrections", {"player": "ada", "withdraw": True})
    for scope in {}, {"window": "season"}, {"group": "red"}:
        assert await board.scores(**scope) == [("ada", 89)]


async def test_a_subscore_changes_its_order_but_not_in_a_final_period(anywhere):
    board = await anywhere.create(windows=["season", "all"], grace="PT0S", subscores=[{"name": "time"}])
    for player, time in ("ada", 50), ("ada", 20), ("bo", 60), ("bo", 30):
        await board.post("scores", {"player": player, "score": 5, "subscores": [time]}, log=True)
    await board.post("seasons", {"end": "S1"})
    await board.reaches("final", "season", "S1")

    async def times(**scope):
        return [(entry["player"], *entry["subscores"]) for entry in await board.entries(**scope)]

    await board.update(subscores=[{"name": "time", "order": "asc", "decimals": 1}])
    assert await times(window="all") == [("ada", 20), ("bo", 30)]
    assert await times(period="S1") == [("bo", 60), ("ada", 50)]
    assert (await board.get("rank", score=5, subscores="55", period="S1"))["rank"] == 2
    await board.post("corrections", {"player": "bo", "withdraw": True}, period="S1")
    assert await times(period="S1") == [("ada", 50), ("bo", 30)]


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
    assert await history(board, "bo", period="S1") == [85, 125, 85, 63]
    assert await board.scores(window="all") == [("ada", 81), ("bo", 85), ("cy", 89)]


async def test_a_freeze_keeps_its_numbers_in_the_new_order_and_hides_what_is_folded_again(anywhere):
    board = await anywhere.create(public=True)
    await log(board, LAPS | {"cy": (89,)})
    await board.post("freeze")
    await log(board, {"bo": (55,)})
    await board.update(order="asc", ties="shared")
    assert await board.scores() == [("bo", 55), ("ada", 62), ("cy", 89)]
    assert await board.anonymous.scores() == [("ada", 89), ("cy", 89), ("bo", 125)]
    assert ranks(await board.anonymous.entries()) == [(1, "ada"), (1, "cy"), (3, "bo")]
    assert await history(board, "bo", audience="public") == [125, 85, 63]
    await board.post("reveal", {"steps": 1})
    assert await board.anonymous.scores() == [("bo", 55), ("ada", 89), ("cy", 89)]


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


async def event(admin, **from_):
    """A board that is made from two rounds, of which the second is timed."""
    name = unique("cup")
    rounds = [await admin.create(f"{name}.{number}", decimals=3 * number) for number in (0, 1)]
    for each in rounds:
        await log(each, LAPS)
    return await admin.create(
        name, decimals=0 if from_ else 3, **{"from": {"boards": [f"{name}.*"], **from_}}
    ), rounds


async def test_decimals_for_points_are_carried_only_to_the_rounds_that_have_fewer(admin):
    cup, rounds = await event(admin, points=[3, 1])
    teams = await admin.create(**{"from": {"boards": [cup.name], "by": "group"}})
    await admin.call("PUT", cup.path, {"decimals": 1}, carry=True)
    assert [(await each.get())["decimals"] for each in (cup, teams, *rounds)] == [1, 1, 1, 3]


async def test_an_order_is_carried_to_the_rounds_but_not_past_a_board_that_gives_points(admin):
    total, rounds = await event(admin)
    cup = await admin.create(**{"from": {"boards": [each.name for each in rounds], "points": [3, 1]}})
    above = await admin.create(**{"from": {"boards": [cup.name]}})
    for alone in total, rounds[0]:
        with refused(422, "invalid", "carry=true"):
            await alone.update(order="asc")
    await admin.call("PUT", total.path, {"order": "asc"}, carry=True)
    await eventually(total.scores, [("ada", 124), ("bo", 126)])
    await eventually(above.scores, [("ada", 6), ("bo", 2)])


async def test_a_field_that_is_not_carried_must_still_fit_the_sources(admin):
    total, _ = await event(admin)
    with refused(422, "invalid", "lack daily"):
        await admin.call("PUT", total.path, {"windows": ["all", "daily"], "decimals": 4}, carry=True)
