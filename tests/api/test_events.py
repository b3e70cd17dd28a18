"""The durable feed: what it tells, to whom, when, and for how long."""

import asyncio
import random
from collections import defaultdict
from functools import partial

import pytest

from tests.api.caller import eventually, ladder, refused, unique
from tests.support.waiting import until

SEASONS = {"windows": ["season"], "grace": "PT0S"}


@pytest.fixture(params=[("server", 1), ("workers", 4)], ids=["sqlite", "postgres"])
def either(request, call):
    fixture, shards = request.param
    return call(request.getfixturevalue(fixture), shards)


async def feed(board, **query):
    return (await board.caller.get("/v1/events", boards=board.name, limit=1000, **query))["events"]


async def told(board, count, **query):
    """The board's events, once there are this many."""

    async def enough():
        return len(found := await feed(board, **query)) >= count and found

    return await until(enough)


async def kinds(board):
    return [event["type"] for event in await feed(board)]


async def all_so_far(board):
    """A board's events are in order, so a freeze marks the end of those that came before it."""
    await board.post("freeze")
    await told(board, 1, types="board.frozen")
    return (await feed(board))[:-1]


async def test_a_period_is_final_once_with_its_top_ten_and_a_change_to_it_is_told(either):
    board = await either.create(**SEASONS)
    await board.fill(ladder(12), name="Someone")
    for _ in range(2):
        await board.post("seasons", {"end": "S1"})
    (final,) = await told(board, 1)
    where = {"board": board.name, "window": "season", "period": "S1"}
    assert final.keys() == {"id", "type", "timestamp", "data"}
    assert final["type"] == "period.final"
    assert final["data"] == where | {"total": 12, "top": await board.entries(period="S1", limit=10)}
    await board.delete("players", player="p1", period="S1")
    first, revised = await all_so_far(board)
    assert (first, revised["type"]) == (final, "period.revised")
    cause = {"cause": "remove", "player": "p1", "name": "Someone"}
    assert revised["data"] == where | cause | {"total": 11, "top": await board.entries(period="S1", limit=10)}


async def test_a_held_score_keeps_its_period_from_being_final(either):
    board = await either.create(**SEASONS, limits={"max": 9})
    await board.submit("ada", 99, name="Ada")
    await board.post("seasons", {"end": "S1"})
    (held,) = await told(board, 1)
    (listed,) = (await board.get("held"))["held"]
    assert (held["type"], held["data"]) == ("score.held", listed | {"board": board.name})
    await board.post(f"held/{listed['id']}", {"decision": "approve"})
    _, final = await told(board, 2)
    assert [(entry["name"], entry["score"]) for entry in final["data"]["top"]] == [("Ada", 99)]


async def test_periods_end_with_the_clock_even_if_nobody_played(staged, stage):
    board, day = await staged.create(windows=["daily"]), stage.clock.today
    await board.submit("ada", 1)
    stage.clock.advance(days=2)
    played, empty = [event["data"] for event in await told(board, 2)]
    assert (played["period"], played["total"], empty["total"], empty["top"]) == (day, 1, 0, [])


async def test_a_total_over_other_boards_has_events_too(admin):
    source = await admin.create(**SEASONS)
    total = await admin.create(**SEASONS, **{"from": {"boards": [source.name]}}, notify={"top": 1})
    await source.submit("ada", 5)
    await told(total, 1)
    await source.post("seasons", {"end": "S1"})
    leader, final = await told(total, 2)
    assert (leader["data"]["entry"]["player"], final["data"]["top"][0]["score"]) == ("ada", 5)


async def test_a_board_without_notify_tells_of_no_score(admin):
    board = await admin.create()
    await board.fill({"ada": 1, "bo": 2})
    assert await all_so_far(board) == []


async def test_a_freeze_holds_back_what_it_hides_until_the_thaw(either):
    board, other = await either.create(notify={"top": 3}, limits={"max": 9}), await either.create()
    await board.submit("ada", 1)
    await told(board, 1)
    await board.post("freeze")
    await board.submit("bo", 2)
    await board.submit("bo", 99)
    await board.get("held")  # It waits for the tables, so all that could be published has been written.
    await all_so_far(other)
    await eventually(lambda: kinds(board), ["leader.changed", "board.frozen"])
    await board.post("thaw")
    released = ["leader.changed", "player.overtaken", "score.held", "board.thawed"]
    await eventually(lambda: kinds(board), ["leader.changed", "board.frozen", *released])
    assert (await feed(board))[-1]["data"] == {"board": board.name}


class Model:
    """Works the events out from the whole ranking before and after each change."""

    def __init__(self, top, shared):
        self.top, self.shared, self.results, self.events = top, shared, {}, []

    def ranks(self):
        order = sorted(self.results, key=self.results.get)
        keys = [self.results[player][: 1 if self.shared else 2] for player in order]
        return {player: keys.index(key) + 1 for player, key in zip(order, keys)}

    def change(self, player, result):
        before = self.ranks()
        self.results.pop(player, None)
        self.results |= {player: result} if result else {}
        after = self.ranks()
        old, new = next(iter(before), None), next(iter(after), None)
        if new and new != old:
            self.events.append(("leader", new, old))
        passed = [p for p, rank in before.items() if p != player and rank <= self.top and after[p] > rank]
        self.events += [("overtaken", other, player, after[other]) for other in passed[:10]]


def summary(event):
    data = event["data"]
    if event["type"] == "leader.changed":
        return "leader", data["entry"]["player"], data["previous"] and data["previous"]["player"]
    return "overtaken", data["player"], data["by"], data["rank"]


@pytest.mark.parametrize(("ties", "top"), [("earliest", 3), ("shared", 14)])
async def test_leaders_and_overtakings_agree_with_a_model(either, ties, top):
    """It starts on a long ranking, and sends its leaders to the back, so that more must be looked up."""
    board, model = await either.create(keep="latest", ties=ties), Model(top, ties == "shared")
    dice, start = random.Random(top), ladder(260)
    await board.fill(start)
    model.results = {player: (-score, 0) for player, score in start.items()}
    await board.get("players")  # It waits for the tables, which take each shard at its own pace.
    await board.update(notify={"top": top})
    await board.get("players")
    for turn in range(1, 200):
        leaders = [*model.ranks()]
        player = dice.choice(leaders[:4] if dice.random() < 0.85 else leaders)
        if turn % 40 == 0:
            await board.delete("players", player=player)
            model.change(player, None)
        else:
            score = -turn if dice.random() < 0.8 else -model.results[dice.choice(leaders[:5])][0] + turn % 2
            if score != -model.results[player][0]:
                await board.submit(player, score)
                model.change(player, (-score, turn))
        if either.shards > 1:
            await board.get("players")
    assert [*map(summary, await all_so_far(board))] == model.events


async def test_a_player_hears_of_being_passed_in_their_cohort(admin):
    league = {"size": 2, "tiers": ["bronze"]}
    board = await admin.create(windows=["weekly"], league=league, notify={"top": 1})
    for player, score in {"ada": 9, "bo": 8, "cy": 1, "di": 2}.items():
        await board.submit(player, score, name=player.title())
    _, passed = await all_so_far(board)
    expected = {"player": "cy", "name": "Cy", "by": "di", "by_name": "Di", "rank": 2}
    assert (expected | {"group": "league/bronze/2"}).items() <= passed["data"].items()


async def test_erasing_a_player_leaves_their_events_anonymous(either):
    player, name = unique("player"), unique("Name")
    board = await either.create(**SEASONS, notify={"top": 3}, limits={"max": 9})
    await board.submit("bo", 1)
    await told(board, 1)
    await board.submit(player, 2, name=name, meta={"who": name})
    await board.post("seasons", {"end": "S1"})
    await board.submit(player, 99, name=name)
    before = await told(board, 5)
    await either.delete("/v1/players", player=player)
    after = await feed(board)
    assert [event["id"] for event in after[:5]] == [event["id"] for event in before]
    assert player not in str(after) and name not in str(after)
    (final,) = await feed(board, types="period.final")
    assert [(entry["rank"], entry["player"][:7]) for entry in final["data"]["top"]] == [
        (1, "erased-"),
        (2, "bo"),
    ]


async def test_a_cursor_pages_through_the_feed_and_waits_at_its_end(either):
    board = await either.create(limits={"max": 0}, shards=1)
    for player in "abc":
        await board.submit(player, 1)
    await told(board, 3)
    seen, query = defaultdict(list), {"boards": board.name, "limit": 2}
    for turn in range(3):
        page = await either.get("/v1/events", **query)
        query["after"] = page["next"]
        seen[turn] = [event["data"]["player"] for event in page["events"]]
    assert seen == {0: ["a", "b"], 1: ["c"], 2: []}
    waiting = asyncio.create_task(either.get("/v1/events", **query, wait=30, types="board.frozen"))
    await board.submit("d", 1)
    await told(board, 4)
    await board.post("freeze")
    assert [event["type"] for event in (await waiting)["events"]] == ["board.frozen"]


async def test_a_host_reads_only_their_own_boards(admin):
    own, other = await admin.create(), await admin.create(public=True)
    await asyncio.gather(all_so_far(own), all_so_far(other))
    host = await admin.grant("host", own.name[:-1] + "*")
    assert [event["data"]["board"] for event in (await host.get("/v1/events"))["events"]] == [own.name]
    for boards in other.name, "*", "board-*":
        with refused(403, "forbidden", boards):
            await host.get("/v1/events", boards=boards)


@pytest.mark.parametrize(
    "query", [{"after": "-1"}, {"after": "9" * 19}, {"types": "score"}, {"boards": "a b"}, {"wait": 61}]
)
async def test_a_bad_query_is_refused_by_name(admin, query):
    with refused(422, "invalid", *query):
        await admin.get("/v1/events", **query)


async def test_events_go_after_a_week_and_only_a_cursor_that_missed_some_is_told(staged, stage):
    board = await staged.create()
    behind = (await staged.get("/v1/events", boards=board.name))["next"]
    await all_so_far(board)
    level = (await staged.get("/v1/events", boards=board.name))["next"]
    stage.clock.advance(days=6)
    await board.post("thaw")
    assert len(await told(board, 2, after=behind)) == 2
    stage.clock.advance(days=2)
    await eventually(lambda: kinds(board), ["board.thawed"])
    with refused(410, "cursor_expired", "after"):
        await feed(board, after=behind)
    assert len(await feed(board, after=level)) == 1


async def test_a_new_board_of_the_same_name_does_not_show_its_host_the_old_ones_events(admin):
    old = await admin.create(limits={"max": 1})
    await old.submit("ada", 2)
    await told(old, 1)
    await old.delete()
    new = await admin.create(old.name)
    assert await feed(await new.seen_by("host")) == []
    assert await kinds(new) == ["score.held"]


def moves(events):
    return [
        (data["player"], data["by"], data["rank"]) if "by" in data else data["entry"]["player"]
        for data in (event["data"] for event in events)
    ]


@pytest.mark.parametrize("rows", [5, 5000])
async def test_an_array_is_told_by_its_net_effect(either, rows):
    board = await either.create(notify={"top": 2})
    await board.submit("ada", 2)
    await board.submit("bo", 1)
    await told(board, 1)
    await board.post("scores", [{"player": f"p{n}", "score": 10 + n} for n in range(rows)])
    await told(board, 4)
    expected = ["ada", f"p{rows - 1}", ("ada", "p0", rows + 1), ("bo", "p0", rows + 2)]
    assert moves(await all_so_far(board)) == expected


@pytest.mark.parametrize("rows", [10_001, 25_000])
async def test_an_import_of_several_arrays_is_told_by_its_net_effect(either, rows):
    board = await either.create(notify={"top": 3})
    for player, score in ("ada", 3), ("zed", 2), ("bo", 1):
        await board.submit(player, score)
    await told(board, 1)
    # The last array gives zed the lead, so the arrays before it pass him for nothing.
    lines = ["player,score", *(f"p{n:05},{10 + n}" for n in range(rows - 1)), "zed,99999"]
    await either.request("POST", f"{board.path}/import", content="\n".join(lines))
    await told(board, 4)
    expected = ["ada", "zed", ("ada", "p00000", rows + 1), ("bo", "p00000", rows + 2)]
    assert moves(await all_so_far(board)) == expected


async def test_a_low_score_does_not_divide_a_list_and_one_that_is_given_up_is_told(either):
    board = await either.create(notify={"top": 1}, shards=1)
    await board.post("scores", [{"player": f"p{n}", "score": 500 - n} for n in range(300)])
    for number, player in enumerate(["ada", "bo"]):
        await board.post("results", [{"player": player, "score": 600 + number}], part_of=7, more=True)
        await board.submit("last", number)
    await told(board, 3)
    assert moves(await all_so_far(board)) == ["p0", "bo", ("p0", "ada", 3)]


async def test_an_array_that_ends_where_it_began_tells_nothing(either):
    board = await either.create(notify={"top": 5}, keep="latest")
    await board.submit("ada", 5)
    await board.post("scores", [{"player": "bo", "score": score} for score in (9, 1, 9, 1)])
    assert moves(await all_so_far(board)) == ["ada"]


async def test_one_players_scores_cause_at_most_sixty_events_a_minute(staged, stage):
    board = await staged.create(notify={"top": 5}, keep="latest", shards=1)
    await board.submit("ada", 5)
    for score in [9, 1] * 30 + [9]:
        await board.submit("bo", score)
    await board.submit("cy", 7)
    await board.post("bans", {"player": "bo"})
    stage.clock.advance(minutes=2)
    await board.delete("bans", player="bo")
    first, *of_bo, by_cy, after_ban, back, _, _ = moves(await all_so_far(board))
    assert (first, by_cy, after_ban, back) == ("ada", ("ada", "cy", 3), "cy", "bo")
    assert of_bo == (["bo", ("ada", "bo", 2), "ada"] * 17)[:50] + ["ada", "bo"] * 5


async def test_a_player_who_is_named_in_thousands_of_events_is_erased_from_all(either):
    board, player = await either.create(limits={"max": 0}, shards=1), unique("player")
    await board.post("scores", [{"player": player, "score": 1 + n} for n in range(1200)])
    await either.delete("/v1/players", player=player)
    page, named = {"next": ""}, []
    while len(named) < 1200:
        page = await either.get("/v1/events", boards=board.name, limit=1000, after=page["next"], wait=5)
        named += [event["data"]["player"] for event in page["events"]]
    assert all(name.startswith("erased-") for name in named)


async def test_a_thaw_lets_out_thousands_of_events_in_order(either):
    board = await either.create(limits={"max": 0}, shards=1)
    await board.post("freeze")
    await board.post("scores", [{"player": n, "score": 1} for n in range(2500)])
    await board.post("thaw")
    page, seen = {"next": ""}, []
    while len(seen) < 2502:
        page = await either.get("/v1/events", boards=board.name, limit=1000, after=page["next"], wait=5)
        seen += [event["data"].get("player", event["type"]) for event in page["events"]]
    assert seen == ["board.frozen", *map(str, range(2500)), "board.thawed"]


async def test_long_polls_leave_room_for_large_reads(admin):
    board = await admin.create()
    poll = partial(admin.get, "/v1/events", boards=board.name, limit=1000, wait=30)
    polls = [asyncio.create_task(poll()) for _ in range(4)]
    await asyncio.sleep(0.2)
    assert (await admin.get("/v1/players", player="ada", boards=f"{board.name}*"))["boards"] == {
        board.name: None
    }
    await board.post("freeze")
    assert [len(page["events"]) for page in await asyncio.gather(*polls)] == [1] * 4
