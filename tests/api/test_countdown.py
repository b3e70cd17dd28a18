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
