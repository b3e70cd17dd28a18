"""Boards made from other boards, as their hosts and spectators meet them."""

import asyncio
import itertools
import sqlite3
from contextlib import closing

import pytest

from tests.api.caller import eventually, ladder, ranks, refused, shows, unique
from tests.support.waiting import until


@pytest.fixture
def event():
    return unique("event")


async def rounds(admin, event, count, **rules):
    return await asyncio.gather(*(admin.create(f"{event}-{n + 1}", **rules) for n in range(count)))


async def derive(admin, event, rules=(), **rule):
    return await admin.create(event, **{"from": {"boards": [f"{event}-*"], **rule}}, **dict(rules))


async def test_a_cup_shows_each_round_and_is_watched_like_any_board(admin, event):
    first, second = await rounds(admin, event, 2)
    await first.fill({"ada": 30, "bob": 20, "cy": 10})
    cup = await derive(admin, event, {"public": True}, points=[25, 18], best=2)
    async with cup.anonymous.watch() as view, cup.feed() as events:
        await shows(view, [("ada", 25), ("bob", 18), ("cy", 0)])
        await second.fill({"bob": 5, "ada": 4})
        tenth = await admin.create(f"{event}-10", title="Final", order="asc")
        await tenth.fill({"cy": 61, "bob": 62, "ada": 63})
        await shows(view, [("bob", 43), ("ada", 43), ("cy", 25)])  # Bob has more second places.
        await until(lambda: any(e["event"] == "leader" and e["entry"]["player"] == "bob" for e in events))
    sources = (await cup.anonymous.get())["sources"]
    assert [tuple(s.values()) for s in sources] == [
        (first.name, ""),
        (second.name, ""),
        (tenth.name, "Final"),
    ]
    ada = await cup.get("rank", player="ada")
    assert (ada["parts"], ada["dropped"]) == ({first.name: 25, second.name: 18, tenth.name: 0}, [tenth.name])
    assert not {"meta", "subscores"} & set(ada)
    pages = await cup.anonymous.pages("parts", player="ada", limit=2)
    assert [[tuple(part.values()) for part in page["parts"]] for page in pages] == [
        [(first.name, 25, False), (second.name, 18, False)],
        [(tenth.name, 0, True)],
    ]
    assert (await cup.export("csv")).splitlines()[1].startswith("1,bob,,43,")
    with refused(404, "unranked", "dan"):
        await cup.get("parts", player="dan")
    with refused(409, "conflict", first.name):
        await first.get("parts", player="ada")


async def test_lowest_first_never_rewards_a_missed_round(admin, event):
    first, second = await rounds(admin, event, 2, order="asc", decimals=1)
    total = await derive(admin, event, {"order": "asc", "decimals": 3})
    await first.fill({"ada": 70.1, "bob": 60})
    await second.fill({"ada": 70.2})
    await eventually(total.scores, [("ada", 140.3), ("bob", 60)])

    async def history():
        return [change["score"] for change in (await total.get("history", player="bob"))["changes"]]

    await eventually(history, [60])
    for route, query in (("histogram", {}), ("rank", {"score": 61}), ("top", {"min_score": 61})):
        with refused(422, "invalid", "counted parts"):
            await total.get(route, **query)


async def test_entries_show_parts_up_to_32_sources_and_the_route_beyond(admin, event):
    levels = await rounds(admin, event, 33)
    await admin.post("/v1/scores", [{"board": level.name, "player": "ada", "score": 3} for level in levels])
    stars = await derive(admin, event)
    await eventually(stars.scores, [("ada", 99)])
    assert "parts" not in await stars.get("rank", player="ada")
    pages = await stars.pages("parts", player="ada", limit=20)
    assert [part["board"] for page in pages for part in page["parts"]] == [level.name for level in levels]
    await stars.post("freeze")
    with refused(409, "conflict", "frozen"):
        await stars.get("parts", player="ada", audience="public")
    await levels[0].delete()
    await eventually(stars.scores, [("ada", 96)])
    assert len((await stars.get("rank", player="ada"))["parts"]) == 32


async def test_a_large_source_is_taken_in_and_a_new_leader_moves_every_place(admin, event):
    (race,) = await rounds(admin, event, 1, exact_top=100)
    await race.fill(ladder(1100))
    cup = await derive(admin, event, {"ties": "shared"}, points=[10, 5])

    async def edge():
        return ranks(await cup.entries(start=999, limit=3))

    await eventually(edge, [(999, "p999"), (1000, "p1000"), (1001, "p1001")])
    await race.submit("new", 5000)
    await eventually(edge, [(999, "p998"), (1000, "p999"), (1001, "p1000")])
    await eventually(lambda: cup.scores(limit=3), [("new", 10), ("p1", 5), ("p2", 0)])

    async def unplaced():
        return (await cup.get("rank", player="p1001"))["rank"]

    await eventually(unplaced, 1001)


async def test_a_derived_board_gains_a_window_and_shards_and_leaves_no_rows_behind(staged, stage, event):
    (first,) = await rounds(staged, event, 1, windows=["all", "weekly"])
    await first.fill({f"{event}.ada": 2, f"{event}.bob": 1})
    cup = await derive(staged, event, points=[5])
    await eventually(cup.scores, [(f"{event}.ada", 5), (f"{event}.bob", 0)])
    await cup.update(windows=["all", "weekly"])
    await cup.reshard(3)
    await first.submit(f"{event}.bob", 3)
    await eventually(lambda: cup.scores(window="weekly"), [(f"{event}.bob", 5), (f"{event}.ada", 0)])

    def tables_that_name_it():
        with closing(sqlite3.connect(stage.env["DATABASE_URL"].removeprefix("sqlite:///"))) as db:
            return {row.split('"')[1] for row in db.iterdump() if 'INTO "derived_' in row and event in row}

    assert len(tables_that_name_it()) == 5
    await cup.delete()
    await eventually(tables_that_name_it, set())


async def test_clans_have_names_and_list_their_members(admin, event):
    (xp,) = await rounds(admin, event, 1)
    clans = await derive(admin, event, by="group", best=2)
    await clans.post("players", [{"player": "red", "name": "Red Dragons"}])
    await xp.fill({"ada": 5, "bob": 7, "cy": 1}, groups=["red"], name="Someone")
    await eventually(clans.scores, [("red", 12)])
    assert (await clans.get("rank", player="red"))["name"] == "Red Dragons"
    pages = await clans.pages("parts", player="red", limit=2)
    parts = [(part["player"], part["value"], part["dropped"]) for page in pages for part in page["parts"]]
    assert parts == [("bob", 7, False), ("ada", 5, False), ("cy", 1, True)]


async def test_names_follow_and_a_hosts_outranks_a_players(admin, event):
    first, second, third = await rounds(admin, event, 3)
    await first.submit("ada", 1, name="Ada")
    total = await derive(admin, event)

    async def named():
        return [(entry.get("name"), entry["score"]) for entry in await total.entries()]

    await eventually(named, [("Ada", 1)])
    await second.submit("ada", 1, name="Rude")
    await eventually(named, [("Rude", 2)])
    await second.post("players", [{"player": "ada", "name": "Polite"}])
    await third.submit("ada", 1, name="Rude")
    await eventually(named, [("Polite", 3)])


async def test_a_frozen_source_shows_only_what_is_revealed(anywhere, event):
    (final,) = await rounds(anywhere, event, 1)
    other = await anywhere.create(f"{event}-open")
    cup = await derive(anywhere, event, points=[3, 2, 1])
    await final.fill({"ada": 2, "bob": 1})
    await final.post("freeze")
    await final.fill({"bob": 9, "cy": 8}, name="Hidden")
    await other.submit("dan", 1)
    await eventually(cup.scores, [("ada", 3), ("dan", 3), ("bob", 2)])
    assert (await cup.get("players"))["players"] == []
    assert (await final.post("reveal", {"steps": 1}))["revealed"][0]["player"] == "cy"
    await eventually(cup.scores, [("cy", 3), ("dan", 3), ("ada", 2), ("bob", 1)])
    await final.post("thaw")
    await eventually(cup.scores, [("bob", 3), ("dan", 3), ("cy", 2), ("ada", 1)])
    assert (await cup.get("rank", player="bob"))["name"] == "Hidden"


async def test_a_derived_board_is_frozen_with_all_that_came_before_and_revealed(admin, event):
    first, second = await rounds(admin, event, 2)
    total = await derive(admin, event, {"public": True})
    await first.fill({"ada": 2, "bob": 1})
    await total.post("freeze")
    await second.submit("bob", 5)
    await eventually(total.scores, [("bob", 6), ("ada", 2)])
    assert await total.anonymous.scores() == [("ada", 2), ("bob", 1)]
    assert [part["value"] for part in (await total.anonymous.get("parts", player="bob"))["parts"]] == [1]
    (step,) = (await total.post("reveal"))["revealed"]
    assert (step["entry"]["rank"], step["entry"]["parts"]) == (1, {first.name: 1, second.name: 5})


async def test_a_period_is_final_only_after_its_sources_and_erasure_leaves_no_id(staged, stage, event):
    first, second = await rounds(staged, event, 2, windows=["daily", "all"])
    day, ada = stage.clock.today, unique("ada")
    await first.fill({ada: 2, "bob": 1}, groups=["red"], name="Name")
    await second.post("freeze")
    await second.submit("bob", 5)
    stage.clock.advance(days=1)
    total = await derive(staged, event, {"windows": ["daily", "all"]})
    rule = {"boards": [first.name], "by": "group"}
    clans = await staged.create(**{"from": rule, "windows": ["daily"]})
    await clans.reaches("final", "daily", day)
    await eventually(lambda: total.scores(period=day), [(ada, 2), ("bob", 1)])
    assert (await total.periods("daily"))[day]["state"] == "closing"
    await second.post("thaw")
    await total.reaches("final", "daily", day)
    assert await total.scores(period=day) == [("bob", 6), (ada, 2)]

    async def traces():
        members = [part["player"] for part in (await clans.get("parts", player="red", period=day))["parts"]]
        return (await staged.get("/v1/players/export", player=ada))["boards"], ada in members, len(members)

    await staged.delete("/v1/players", player=ada)
    assert await traces() == ({}, False, 2)
    assert await total.scores(window="all") == [("bob", 6)]
    assert [(player[:7], score) for player, score in await total.scores(period=day)][1] == ("erased-", 2)
    assert await clans.scores(period=day) == [("red", 3)]


async def test_a_derived_board_takes_its_seasons_from_its_sources(staged, stage, event):
    (first,) = await rounds(staged, event, 1, windows=["season"], season={"cron": "0 0 * * *"})
    stage.clock.advance(days=2)
    await first.submit("ada", 1)
    total = await derive(staged, event, {"windows": ["season"]})
    second = await staged.create(f"{event}-2", windows=["season"], season={"cron": "0 0 * * *"})
    await second.submit("ada", 2)
    await eventually(lambda: total.scores(period="S3"), [("ada", 3)])
    with refused(422, "invalid", f"{event}-3", "season"):
        await staged.create(f"{event}-3", windows=["season"])
    for source in first, second:
        await source.post("seasons", {"end": "S3"})
    await first.submit("bob", 4)
    await eventually(total.scores, [("bob", 4)])


async def test_a_ban_shows_at_once_on_a_frozen_event_and_no_later_score_does(admin, event):
    first, second, third = await rounds(admin, event, 3)
    cup = await derive(admin, event, {"public": True})
    teams = await admin.create(public=True, **{"from": {"boards": [f"{event}-*"], "by": "group"}})
    await first.fill({"cheat": 9, "ada": 2}, groups=["red"])
    await second.fill({"cheat": 8, "ada": 1}, groups=["red"])
    for board in (cup, teams):
        await board.post("freeze")
    await third.fill({"cheat": 700, "ada": 500}, groups=["red"])
    await second.fill({"cheat": 80}, groups=["red"])

    async with cup.anonymous.watch() as stream:
        await first.post("bans", {"player": "cheat"})
        await shows(stream, [("cheat", 8), ("ada", 3)])
        await first.delete("bans", player="cheat")
        await shows(stream, [("cheat", 17), ("ada", 3)])
        await first.delete("players", player="cheat")
        for board in (second, third):
            await board.post("bans", {"player": "cheat"})
        revealed = (await cup.post("reveal", {"steps": 10}))["revealed"]
        assert [step["player"] for step in revealed] == ["ada"]
        await shows(stream, [("ada", 503)])
    await eventually(teams.anonymous.scores, [("red", 3)])


async def test_a_total_past_the_exact_range_is_marked_and_stays_in_order(admin, event):
    big = 9 * 10**15
    for index, level in enumerate(await rounds(admin, event, 4)):
        await level.fill({"beyond": big, **({"far": big, "near": 5 * 10**15} if index < 2 else {"fine": 1})})
    total, debts = await derive(admin, event), await admin.create()
    await debts.fill({"beyond": -big})
    net = await admin.create(**{"from": {"boards": [total.name, debts.name]}})

    async def marked(board):
        return [(entry["player"], entry["score"], "overflow" in entry) for entry in await board.entries()]

    expected = [
        ("beyond", 3 * 10**16, True),
        ("far", 2 * big, True),
        ("near", 10**16, True),
        ("fine", 2, False),
    ]
    for board in (total, net):
        await eventually(lambda board=board: marked(board), expected)
    assert "18000000000000000 (overflow)" in await total.export("csv")


async def test_parts_come_in_the_order_of_the_sources(admin, event):
    for number in (10, 9):
        await (await admin.create(f"{event}-{number}")).submit("ada", number)
    total = await derive(admin, event)
    await eventually(total.scores, [("ada", 19)])
    assert [*(await total.get("rank", player="ada"))["parts"].values()] == [9, 10]


async def test_a_player_who_is_left_only_in_a_group_has_no_place_to_give_it_points(admin, event):
    (race,) = await rounds(admin, event, 1, keep="latest")
    clans = await derive(admin, event, points=[5, 3], by="group")
    await race.submit("ada", 2)
    await race.post("results", [{"player": "ada", "score": 1}], group="owls")
    await eventually(clans.scores, [("owls", 5)])
    await race.post("corrections", {"player": "ada", "withdraw": True})
    await eventually(clans.scores, [("owls", 0)])


async def test_a_cup_follows_an_erasure_while_scores_keep_moving_every_place(admin):
    game, gone = unique("game"), unique("gone")
    levels = [await admin.create(f"{game}-{n}", keep="latest") for n in range(3)]
    for level in levels:
        await level.fill({f"p{n}": n for n in range(600)} | {gone: 1000})
    cup = await admin.create(**{"from": {"boards": [f"{game}-*"], "points": [3, 2, 1]}})

    async def leaders():
        return (await cup.scores())[:2]

    async def jump(scores):
        for score in scores:
            await admin.post("/v1/scores", [{"board": b.name, "player": "x", "score": score} for b in levels])
            await asyncio.sleep(0.02)

    await eventually(leaders, [(gone, 9), ("p599", 6)])
    jumping = asyncio.create_task(jump(itertools.cycle([2000, -1, -1])))
    try:
        await asyncio.sleep(0.2)
        await admin.delete("/v1/players", player=gone)
        assert gone not in dict(await cup.scores())
    finally:
        jumping.cancel()
    await jump([2000])
    await eventually(leaders, [("x", 9), ("p599", 6)])
