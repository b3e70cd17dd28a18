"""Derived boards that score a series as its sport does, with penalties, classes and rules that change."""

from datetime import timedelta

import pytest

from tests.api.caller import eventually, refused, shows, unique
from tests.api.test_derived import derive, rounds
from tests.faults.probes import verify
from tests.support.waiting import until

LOW_POINT = {"points": "place", "missing": "last", "split": True, "tiebreak": ["countback", "latest"]}
SAILING = {"order": "asc", "decimals": 1, "ties": "shared", "public": True}


@pytest.fixture
def event():
    return unique("event")


def told(board, **query):
    async def read():
        return [
            (each["player"], each["score"], each.get("ahead_by")) for each in await board.entries(**query)
        ]

    return read


async def test_a_regatta_follows_its_races_and_a_late_entry(admin, event):
    first, second, third = await rounds(admin, event, 3, order="asc", ties="shared")
    series = await derive(admin, event, SAILING, drop=1, **LOW_POINT)
    await first.fill({"ada": 600, "bob": 610, "cy": 610})
    await eventually(series.scores, [("ada", 1), ("bob", 2.5), ("cy", 2.5)])
    await second.fill({"ada": 500, "cy": 510, "bob": 520})
    await third.fill({"bob": 700, "cy": 710})
    await eventually(series.scores, [("ada", 2), ("bob", 3.5), ("cy", 4)])
    ada = await series.get("rank", player="ada")
    assert (ada["parts"][third.name], ada["missed"], ada["dropped"]) == (4, [third.name], [third.name])
    await third.submit("dan", 800)
    await series.update(**{"from": {"boards": [f"{event}-*"], **LOW_POINT}})
    await eventually(
        told(series), [("bob", 6.5, "countback"), ("cy", 6.5, None), ("ada", 7, None), ("dan", 13, None)]
    )
    await third.submit("eve", 900)
    await eventually(lambda: series.scores(start=3), [("ada", 8), ("dan", 15), ("eve", 16)])


async def test_a_view_says_why_a_row_is_ahead_only_while_the_next_has_its_total(admin, event):
    first, second = await rounds(admin, event, 2)
    total = await derive(admin, event, tiebreak=["latest"])
    await second.submit("ada", 5)
    async with total.watch() as view:
        await shows(view, [("ada", 5)])
        await first.submit("bob", 5)
        await until(lambda: [each.get("ahead_by") for each in view.entries] == ["latest", None])
        await first.post("corrections", {"player": "bob", "score": 4})
        await shows(view, [("ada", 5), ("bob", 4)])
        assert "ahead_by" not in view.entries[0]


async def test_a_class_has_points_of_its_own_and_only_clans_rank_as_clans(admin, event):
    (race,) = await rounds(admin, event, 1)
    cup = await derive(admin, event, points=[10, 6, 3], groups=["class-*"])
    clans = await admin.create(**{"from": {"boards": [race.name], "by": "group", "groups": ["clan-*"]}})
    await race.fill({"ada": 30}, groups=["class-pro", "clan-red", "de"])
    await race.fill({"bob": 20, "cy": 10}, groups=["class-am", "clan-blue", "de"])
    await eventually(lambda: cup.scores(group="class-am"), [("bob", 10), ("cy", 6)])
    assert await cup.scores() == [("ada", 10), ("bob", 6), ("cy", 3)]
    assert [each["group"] for each in (await cup.get("groups"))["groups"]] == ["class-am", "class-pro"]
    await eventually(clans.scores, [("clan-red", 30), ("clan-blue", 30)])
    await race.delete("players", player="bob", group="class-am")
    await eventually(lambda: cup.scores(group="class-am"), [("cy", 10)])


@pytest.mark.parametrize(
    "rule", [{}, {"best": 3}, {"best": 60}, {"points": [9, 5, 2], "best": 2}, {"drop": 2}]
)
async def test_a_group_with_many_members_stays_exact_as_they_come_and_go(admin, event, rule):
    (xp,) = await rounds(admin, event, 1)
    countries = await derive(admin, event, by="group", **rule)
    scores = {f"p{n}": n for n in range(1, 51)}

    async def check():
        values = sorted(scores.values(), reverse=True)
        counted = rule.get("points", values)[: rule.get("best", len(values) - rule.get("drop", 0))]
        await eventually(countries.scores, [("de", sum(counted))])

    await xp.fill(scores, groups=["de"])
    await check()
    for player, score in ("p1", 100), ("new", 70):
        scores[player] = score
        await xp.submit(player, score, groups=["de"])
        await check()
    for player in "p1", "new", "p2":
        del scores[player]
        await xp.delete("players", player=player)
        await check()


async def test_a_penalty_shows_as_a_part_counts_once_and_can_be_withdrawn(admin, event):
    first, second = await rounds(admin, event, 2)
    cup = await derive(admin, event, {"public": True}, points=[4, 3, 2, 1])
    await first.fill({"bob": 4, "ada": 3, "dan": 2})
    await second.fill({"dan": 4, "ada": 3, "bob": 2})
    body = {"player": "dan", "amount": -5, "reason": "=Jumped the start", "id": "protest-1"}
    penalty = await cup.post("adjustments", body)
    assert await cup.post("adjustments", body) == penalty
    await eventually(told(cup), [("bob", 6, "countback"), ("ada", 6, None), ("dan", 1, None)])
    assert (await cup.get("rank", player="dan"))["parts"] == {first.name: 2, second.name: 4, event: -5}
    listed, *_ = (await cup.anonymous.get("parts", player="dan"))["parts"]
    assert listed == {
        "board": event,
        "value": -5,
        "dropped": False,
        "id": penalty["id"],
        "reason": body["reason"],
    }
    heading, *_, last = (await cup.export("csv", shown=True)).splitlines()
    assert (heading.split(",")[-1], last.split(",")[-1]) == ("Adjusted", "-5")
    assert (await cup.delete(f"adjustments/{penalty['id']}"))["withdrawn"]
    await eventually(cup.scores, [("dan", 6), ("bob", 6), ("ada", 6)])


async def test_a_penalty_needs_a_host_an_entrant_an_amount_and_a_reason(admin, event):
    (first,) = await rounds(admin, event, 1)
    cup, body = await derive(admin, event, {"public": True}), {"player": "ada", "amount": 1, "reason": "Why"}
    await first.submit("ada", 1)
    for change, cause in [
        ({"amount": 0}, "amount"),
        ({"amount": 0.5}, "whole number"),
        ({"amount": "1"}, "amount"),
        ({"reason": " "}, "reason"),
        ({"reason": "x" * 201}, "200"),
    ]:
        with refused(422, "invalid", cause):
            await cup.post("adjustments", body | change)
    with refused(404, "unranked", "nobody"):
        await cup.post("adjustments", body | {"player": "nobody"})
    with refused(409, "conflict", "not made from others"):
        await first.post("adjustments", body)
    with refused(404, "not_found", "no such"):
        await cup.delete("adjustments/0123")
    with refused(403, "forbidden"):
        await (await admin.grant("submitter", event)).post(f"/v1/boards/{event}/adjustments", body)


async def test_a_penalty_is_exported_merged_rebuilt_and_erased_with_its_player(staged, stage, event):
    (xp,) = await rounds(staged, event, 1, windows=["all", "daily"])
    total, day = await derive(staged, event, {"windows": ["all", "daily"]}), stage.clock.today
    guest, ada, reason = unique("guest"), unique("ada"), unique("reason")
    await xp.fill({guest: 10, ada: 4})
    await total.post("adjustments", {"player": guest, "amount": -3, "reason": reason})
    await total.post("adjustments", {"player": guest, "amount": -2, "reason": reason}, window="daily")
    await staged.post("/v1/players/merge", {"from": guest, "into": ada})
    await eventually(total.scores, [(ada, 7)])
    log = (await staged.get("/v1/players/export", player=ada))["boards"][event]["log"]
    assert {(line["score"], line["period"], line["reason"]) for line in log} == {
        (-3, "all", reason),
        (-2, day, reason),
    }

    stage.redis.call("FLUSHALL")
    await verify(stage)
    await eventually(total.scores, [(ada, 7)])
    await xp.fill({ada: 11, "cheat": 9})
    stage.clock.advance(days=1)
    await total.reaches("final", "daily", day)
    for player in guest, ada:
        await staged.delete("/v1/players", player=player)
    assert reason not in str(await total.get("log"))
    (stand_in,) = {player for player, _ in await total.scores(period=day)} - {"cheat"}
    await total.post("adjustments", {"player": stand_in, "amount": -1, "reason": "Late"}, period=day)
    await eventually(lambda: total.scores(period=day), [("cheat", 9), (stand_in, 8)])
    await xp.submit(ada, 1)
    await eventually(total.scores, [("cheat", 9), (ada, 1)])


async def test_a_penalty_stays_hidden_on_a_frozen_board(admin, event):
    first, second = await rounds(admin, event, 2)
    total = await derive(admin, event, {"public": True})
    await first.submit("ada", 10)
    await second.submit("ada", 5)
    await total.post("adjustments", {"player": "ada", "amount": -1, "reason": "Before"})
    await total.post("freeze")
    await total.post("adjustments", {"player": "ada", "amount": -2, "reason": "After"})
    await second.post("bans", {"player": "ada"})
    await eventually(total.scores, [("ada", 7)])
    await eventually(total.anonymous.scores, [("ada", 9)])
    assert "After" not in str(await total.anonymous.get("parts", player="ada"))


async def test_a_frozen_tie_is_broken_as_before_once_the_board_has_more_decimals(admin, event):
    first, second, third = await rounds(admin, event, 3)
    total = await derive(admin, event, {"public": True}, tiebreak=["countback"])
    await first.fill({"ada": 5, "bob": 6, "cy": 1})
    await second.fill({"ada": 5, "bob": 4, "cy": 9})
    await third.submit("cy", 7)
    await total.post("freeze")
    await total.update(decimals=2)
    await third.post("bans", {"player": "cy"})
    await eventually(
        told(total.anonymous), [("cy", 10, "countback"), ("bob", 10, "countback"), ("ada", 10, None)]
    )


@pytest.mark.parametrize(("change", "true", "left"), [({}, 150, 91), ({"drop": 1, "missing": None}, 140, 80)])
async def test_a_removal_takes_one_part_off_a_frozen_total_whatever_has_changed_since(
    admin, event, change, true, left
):
    first, second, third = await rounds(admin, event, 3)
    rule = {"boards": [f"{event}-*"], "tiebreak": ["latest"], "missing": 1}
    total = await admin.create(event, public=True, **{"from": rule})
    for board, score in (first, 10), (second, 20), (third, 40):
        await board.submit("ada", score)
    await total.post("freeze")
    await (await admin.create(f"{event}-4")).submit("ada", 80)
    await total.update(**{"from": rule | change})
    await eventually(total.scores, [("ada", true)])
    await second.delete("players", player="ada")
    await eventually(total.anonymous.scores, [("ada", 51)])
    await total.post("reveal", {"steps": 1})
    await third.delete("players", player="ada")
    await eventually(total.anonymous.scores, [("ada", left)])


async def test_a_score_counts_in_a_season_that_its_round_began_before_the_others(admin, event):
    first, second = await rounds(admin, event, 2, windows=["season"])
    total = await derive(admin, event, {"windows": ["season"]})
    await first.post("seasons", {"end": "S1"})
    await first.submit("ada", 1)
    await second.submit("bob", 2)
    await eventually(total.scores, [("bob", 2)])
    await second.post("seasons", {"end": "S1"})
    await eventually(total.scores, [("ada", 1)])


async def test_a_closed_cup_lets_rounds_be_made_in_later_seasons_and_catches_up_if_opened(
    staged, stage, event
):
    nightly = {"windows": ["season"], "season": {"cron": "0 0 * * *"}}
    (first,) = await rounds(staged, event, 1, **nightly)
    cup = await derive(staged, event, {"windows": ["season"], "closes_at": stage.clock.midnight.isoformat()})
    stage.clock.advance(days=2)
    await cup.reaches("final", "season", "S1")
    for board in first, await staged.create(f"{event}-2", **nightly):
        await board.submit("ada", 1)
    await cup.update(closes_at=None)
    await eventually(lambda: cup.scores(period="S3"), [("ada", 2)])


async def test_an_event_and_its_teams_take_more_decimals_and_another_order(admin, event):
    first, second = await rounds(admin, event, 2, keep="latest")
    total = await derive(admin, event)
    teams = await admin.create(f"{event}.teams", **{"from": {"boards": [f"{event}-*"], "by": "group"}})
    for board in first, second:
        await board.fill({"ada": 7}, groups=["red"])
        await board.fill({"bob": 5}, groups=["blue"])
    await total.post("adjustments", {"player": "bob", "amount": 1, "reason": "Style"})
    await admin.call("PUT", f"/v1/boards/{event}", {"decimals": 2}, carry=True)
    await first.submit("ada", 7.25, groups=["red"])
    await eventually(total.scores, [("ada", 14.25), ("bob", 11)])
    await admin.call("PUT", f"/v1/boards/{event}", {"order": "asc"}, carry=True)
    await eventually(total.scores, [("bob", 11), ("ada", 14.25)])
    await eventually(teams.scores, [("blue", 10), ("red", 14.25)])


async def test_a_running_series_changes_from_scores_to_points_and_keeps_its_penalties(admin, event):
    (first,) = await rounds(admin, event, 1)
    total = await derive(admin, event)
    await first.fill({"ada": 70, "bob": 50})
    await total.post("adjustments", {"player": "ada", "amount": -1, "reason": "Late"})
    await total.update(**{"from": {"boards": [first.name], "points": [10, 6]}})
    await eventually(total.scores, [("ada", 9), ("bob", 6)])


async def test_a_final_period_is_amended_after_its_source_has_got_more_decimals(staged, stage, event):
    (race,) = await rounds(staged, event, 1, windows=["daily"])
    cup, day = await derive(staged, event, {"windows": ["daily"]}, points=[10, 6, 3]), stage.clock.today
    await race.fill({"ada": 30, "bob": 20, "cy": 10})
    stage.clock.advance(days=1)
    await cup.reaches("final", "daily", day)
    await race.update(decimals=2)
    await cup.update(decimals=1)
    await race.post("corrections", {"player": "cy", "score": 20.5}, period=day)
    await eventually(lambda: cup.scores(period=day), [("ada", 10), ("cy", 6), ("bob", 3)])


async def test_a_closed_event_becomes_final_while_its_round_goes_on_and_catches_up_if_opened(
    staged, stage, event
):
    (first,) = await rounds(staged, event, 1)
    total = await derive(staged, event, {"closes_at": (stage.clock.time + timedelta(hours=1)).isoformat()})
    await first.submit("ada", 1)
    await eventually(total.scores, [("ada", 1)])
    stage.clock.advance(hours=2)
    await total.reaches("final", "all", "all")
    await first.submit("bob", 2)
    await total.post("adjustments", {"player": "ada", "amount": 2, "reason": "Redress"})
    await eventually(total.scores, [("ada", 3)])
    await total.update(closes_at=None)
    await eventually(total.scores, [("ada", 3), ("bob", 2)])
