"""Two servers, one of them with two workers, on one Redis and one record; and the app under stock uvicorn."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.api.agreement import Audience, check_every_read
from tests.api.caller import Board, eventually, refused, shows
from tests.api.games import Game
from tests.api.stage import Stage
from tests.support.server import Server
from tests.support.waiting import until


@pytest.fixture(scope="module")
def second(tmp_path_factory, shared_state, workers):
    with Server(tmp_path_factory.mktemp("second"), env=shared_state) as server:
        yield server


@pytest.fixture
def pair(call, workers, second):
    return call(workers), call(second)


@pytest.mark.parametrize("shards", [1, 4])
async def test_an_answered_write_is_in_the_next_read_on_the_other_server(pair, shards):
    name = (await pair[0].create(keep="sum", shards=shards)).name
    boards = [Board(caller, name) for caller in pair]

    async def player(id):
        for total in range(1, 21):
            await boards[total % 2].submit(id, 1)
            assert (id, total) in await boards[1 - total % 2].scores()

    await asyncio.gather(*map(player, "ABCD"))


async def test_a_retry_on_the_other_server_counts_once(pair):
    name = (await pair[0].create(keep="sum")).name
    boards = [Board(caller, name) for caller in pair]
    await asyncio.gather(*(board.submit("A", 1, id=n) for n in range(20) for board in boards))
    assert await boards[0].scores() == [("A", 20)]


@pytest.mark.parametrize(("order", "shards"), [("desc", 1), ("asc", 3)])
async def test_plain_arrays_count_again_after_the_other_server_lowered_a_result(pair, order, shards):
    """A worker leaves out scores that it knows to be beaten, which holds only until something lowers one."""
    there = await pair[0].create(order=order, shards=shards, windows=["season"])
    here, sign = Board(pair[1], there.name), 1 if order == "desc" else -1

    async def set_outright():
        await there.post("results", [{"player": "A", "score": 0}])

    async def correct():
        await there.post("corrections", {"player": "A", "score": 0})

    async def remove():
        await there.delete("players", player="A")

    async def ban_and_remove():
        await there.post("bans", {"player": "A"})
        assert (await here.post("scores", [{"player": "A", "score": 0}]))["rejected"][0]["code"] == "banned"
        await remove()
        await there.delete("bans", player="A")

    async def undo():
        await remove()
        typo = await there.post("scores", {"player": "A", "score": 90 * sign}, log=True)
        await here.fill({"other": 0})
        await there.post(f"log/{typo['log_id']}/undo")
        await there.delete("players", player="other")

    async def end_season():
        await there.post("seasons", {"end": "S1"})

    async def reshard():
        await remove()
        await there.reshard(2)

    async def make_again():
        await there.delete()
        await pair[0].create(there.name, order=order, shards=shards, windows=["season"])

    for lower in (set_outright, correct, remove, ban_and_remove, undo, end_season, reshard, make_again):
        for score in (50, 40):
            await here.fill({"A": score * sign})
        await lower()
        await here.fill({"A": 5 * sign})
        assert await there.scores() == [("A", 5 * sign)], lower.__name__


async def test_views_on_every_worker_follow_writes_to_both_servers(pair):
    game = Game(5)
    name = (await pair[0].create(**game.fields, shards=3)).name
    boards = [Board(caller, name) for caller in pair]
    audience = Audience(boards[0], game)
    async with AsyncExitStack() as stack:
        for caller in [pair[0]] * 8 + [pair[1]]:
            await audience.join(await stack.enter_async_context(caller.socket()), 6)
        for board in boards * 2:
            await game.play(board, moves=3)
            await audience.check()

        async def viewers():
            return (await boards[1].get("status"))["viewers"]

        await eventually(viewers, 9)
    await eventually(viewers, 0)


async def test_a_change_of_settings_holds_at_once_on_the_other_server(pair):
    here = await pair[0].create(public=True)
    there = Board(pair[1], here.name)
    assert await there.anonymous.scores() == []
    await here.update(order="asc")
    await there.fill({"A": 2, "B": 1})
    await here.post("freeze")
    await there.submit("C", 0)
    assert await there.anonymous.scores() == [("B", 1), ("A", 2)]
    await here.update(public=False)
    with refused(404, "unknown_board"):
        await there.anonymous.scores()
    await here.delete()
    with refused(404, "unknown_board"):
        await there.scores()
    await pair[0].create(here.name, decimals=1, public=True)
    assert (await there.submit("A", 1.5))["score"] == 1.5
    assert await there.anonymous.scores() == [("A", 1.5)]


async def test_rules_that_were_loosened_refuse_nothing_on_the_other_server(pair):
    here = await pair[0].create()
    there = Board(pair[1], here.name)
    assert await there.scores() == []
    await here.update(decimals=1)
    assert (await there.submit("A", 1.5))["score"] == 1.5
    await here.update(windows=["all", "season"])
    assert await there.scores(window="season") == []
    await here.update(public=True)
    assert await there.anonymous.scores() == [("A", 1.5)]
    player = await there.seen_by("player", player="B")
    await here.update(player_submit=True)
    assert (await player.submit("B", 1))["status"] == "applied"


async def test_a_token_revoked_on_one_server_is_dead_on_the_other(pair):
    board = await pair[0].create()
    made = await pair[0].post("/v1/tokens", {"role": "viewer", "boards": ["*"]})
    there = Board(pair[1].using(made["token"]), board.name)
    await there.get("top")
    async with there.watch() as view:
        await pair[0].delete(f"/v1/tokens/{made['id']}")
        with refused(401, "token_revoked"):
            await there.get("top")
        assert (await until(lambda: view.error))["code"] == "token_revoked"


async def test_the_app_serves_reads_views_and_events_under_stock_uvicorn(call, tmp_path):
    with Stage(tmp_path, plain=True) as stage:
        admin, game = call(stage), Game(3, now=stage.clock.time)
        board, other = await admin.create(**game.fields), await admin.create()
        audience = Audience(board, game)
        async with admin.socket() as text, admin.socket(msgpack=True) as binary, other.feed() as events:
            await audience.join(text, 10)
            await audience.join(binary, 10)
            await game.play(board, moves=8)
            await audience.check()
            view = await text.subscribe(board=other.name, view="top")
            await binary.request(op="submit", board=other.name, scores=[{"player": "A", "score": 1}])
            await shows(view, [("A", 1)])
            await until(lambda: any(event["event"] == "leader" for event in events))
        await check_every_read(board, game)
