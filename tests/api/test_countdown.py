"""The reveal by final place."""

import asyncio

import pytest

from live.ranking.countdown import MOST_PLACES
from tests.api.caller import eventually, ladder, refused, unique
from tests.api.traces import traces
from tests.support.server import Server
from tests.support.waiting import until


@pytest.fixture
async def board(anywhere):
    """Frozen with p1 to p5 in that order, from 5 points down."""
    board = await anywhere.create(public=True, ties="shared", keep="latest")
    await board.fill(ladder(5))
    await board.post("freeze")
    return board


async def step(board, **body):
    answer = await board.post("reveal", body, order="final")
    return [(each["entry"] and each["entry"]["rank"], each["player"]) for each in answer["revealed"]]


async def seen(board):
    countdown = (await board.anonymous.get("reveal"))["countdown"]
    return countdown["covered"], [(e["rank"], e["player"], e["score"]) for e in countdown["entries"]]


async def test_the_winner_comes_last_though_they_are_new_or_had_won_before_the_freeze(board):
    await board.fill({"newcomer": 9, "p5": 4})
    status = await board.get("status", order="final")
    assert (status["hidden"], status["next"]) == (6, {"player": "p4", "name": None, "from": None, "to": 6})
    async with board.anonymous.feed() as events:
        assert await step(board) == [(6, "p4")]
        assert await step(board) == [(5, "p3")]
        assert (await board.get("status"))["next"]["tied"] == 1
        assert await step(board) == [(3, "p5"), (3, "p2")]
        assert await seen(board) == (2, [(3, "p2", 4), (3, "p5", 4), (5, "p3", 3), (6, "p4", 2)])
        assert await step(board, steps=5) == [(2, "p1"), (1, "newcomer")]
        await eventually(lambda: sorted(e["place"] for e in events if e["event"] == "reveal"), [*range(1, 7)])
    last = await board.anonymous.get("reveal")
    assert last["countdown"] == {"covered": 0, "entries": await board.entries()}
    assert (last["last"]["player"], last["last"]["place"]) == ("newcomer", 1)
    assert await board.post("reveal") == {"revealed": [], "remaining": 0}


async def test_where_times_add_up_nobody_is_shown_as_the_leader_on_the_way(admin):
    board = await admin.create(public=True, keep="sum", order="asc")
    await board.post("freeze")
    await board.fill({f"p{place}": 60 + place for place in range(1, 1201)})
    assert await step(board, until=3) == [(place, f"p{place}") for place in range(1200, 3, -1)]
    assert await seen(board) == (3, [(place, f"p{place}", 60 + place) for place in range(4, 104)])
    assert await step(board, until=3) == []


async def test_a_late_score_shows_only_with_the_next_step_which_puts_every_place_right(board):
    await step(board, steps=2)
    before = await board.anonymous.get("reveal")
    await board.fill({"last": 0, "p5": 777, "p1": 555})
    assert await board.anonymous.get("reveal") == before
    assert await step(board) == [(None, "p5"), (6, "last"), (4, "p3")]
    assert await seen(board) == (3, [(4, "p3", 3), (5, "p4", 2), (6, "last", 0)])
    assert await board.anonymous.scores() == [*ladder(5).items(), ("last", 0)]


async def test_a_rename_and_a_ban_show_at_once(board):
    await step(board, steps=3)
    await board.post("players", [{"player": "p5", "name": "Ada"}])
    await board.post("bans", {"player": "p4"})
    assert await seen(board) == (2, [(3, "p3", 3), (4, "p5", 1)])
    assert (await board.anonymous.get("reveal"))["countdown"]["entries"][1]["name"] == "Ada"
    await board.delete("bans", player="p4")
    assert await seen(board) == (2, [(3, "p3", 3), (4, "p4", 2), (5, "p5", 1)])


@pytest.mark.parametrize("how", ["ban", "removal", "erasure", "merge", "correction"])
async def test_if_the_winner_goes_just_before_their_turn_the_next_step_names_the_new_one(board, how):
    cheat = unique("cheat")
    await board.fill({cheat: 9})
    await step(board, until=1)
    merge = {"from": cheat, "into": "p1", "boards": [board.name]}
    await {
        "ban": lambda: board.post("bans", {"player": cheat}),
        "removal": lambda: board.delete("players", player=cheat),
        "erasure": lambda: board.caller.delete("/v1/players", player=cheat),
        "merge": lambda: board.caller.post("/v1/players/merge", merge),
        "correction": lambda: board.post("corrections", {"player": cheat, "withdraw": True}),
    }[how]()
    assert (await seen(board))[1][0] == (2, "p1", 5)
    assert (await board.get("status"))["next"] == {"player": "p1", "name": None, "from": None, "to": 1}
    assert await step(board) == [(1, "p1")]
    assert (await board.anonymous.get("reveal"))["countdown"] == {
        "covered": 0,
        "entries": await board.entries(),
    }
    assert await step(board) == []


async def test_a_ban_that_changes_everybodys_points_does_not_start_the_countdown_again(admin):
    race = await admin.create()
    await race.fill(ladder(6))
    cup = await admin.create(
        public=True, **{"from": {"boards": [race.name], "points": [60, 50, 40, 30, 20, 10]}}
    )
    await eventually(lambda: cup.scores(), [(f"p{place}", 70 - 10 * place) for place in range(1, 7)])
    await cup.post("freeze")
    await step(cup, until=3)
    await race.post("bans", {"player": "p1"})
    await step(cup)
    assert await seen(cup) == (2, [(3, "p4", 40), (4, "p5", 30), (5, "p6", 20)])


async def test_a_score_that_comes_in_during_a_long_step_is_not_shown_at_the_old_place(admin):
    board = await admin.create(public=True)
    await board.post("freeze")
    await board.fill(ladder(5000))
    skipping = asyncio.create_task(board.post("reveal", {"until": 3}, order="final"))
    await until(lambda: _has_begun(board))
    await board.fill({"p4": 9999})
    shown = [each["entry"] for each in (await skipping)["revealed"] if each["entry"]]
    assert all(entry["rank"] + entry["score"] == 5001 for entry in shown)
    assert (await step(board))[-1] == (4, "p3")
    assert (await seen(board))[1][:2] == [(4, "p3", 4998), (5, "p5", 4996)]


async def _has_begun(board):
    return "countdown" in await board.anonymous.get("reveal")


async def test_a_repeat_and_a_second_host_reveal_nobody_else(board):
    await asyncio.gather(*(step(board, remaining=5) for _ in range(4)))
    assert await board.post("reveal", {"remaining": 5}) == {"revealed": [], "remaining": 4, "repeated": True}
    assert await seen(board) == (4, [(5, "p5", 1)])


async def test_a_countdown_goes_on_until_the_thaw(board):
    await step(board)
    with refused(409, "conflict", "countdown"):
        await board.post("reveal", order="present")
    assert (await board.get("status", order="present"))["order"] == "final"
    await board.post("thaw")
    await board.post("freeze")
    assert await board.anonymous.get("reveal") == {"last": None}
    assert await step(board) == [(5, "p5")]


async def test_too_long_a_ranking_is_revealed_in_the_other_order(call, server):
    board = await call(server).create()
    for start in range(0, MOST_PLACES + 1, 10_000):
        await board.fill({f"p{n}": n for n in range(start, min(start + 10_000, MOST_PLACES + 1))})
    await board.post("freeze")
    assert (await board.get("status", order="final"))["order"] == "present"
    with refused(409, "conflict", "50,000"):
        await step(board)
    await board.delete()


async def test_an_erasure_leaves_no_trace_in_a_countdown(staged, stage):
    board, ada = await staged.create(public=True), unique("ada")
    await board.fill({ada: 1, "grace": 2})
    await board.post("freeze")
    await step(board)
    await staged.delete("/v1/players", player=ada)
    assert await seen(board) == (1, [])
    await until(lambda: not traces(stage, ada))


async def test_a_countdown_survives_a_restart(call, tmp_path):
    with Server(tmp_path) as server:
        board = await call(server).create(public=True)
        await board.post("freeze")
        await board.fill(ladder(4))
        await step(board, steps=2)
        server.stop()
        server.start()
        assert await seen(board) == (2, [(3, "p3", 2), (4, "p4", 1)])
        assert await step(board) == [(2, "p2")]
