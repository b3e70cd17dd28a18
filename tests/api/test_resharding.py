import asyncio
import itertools

import pytest

from tests.api.agreement import Audience, check_every_read
from tests.api.caller import Refused, ladder, refused
from tests.api.games import GROUPS, Game
from tests.support.waiting import until


async def test_every_read_and_open_view_survives_more_shards_and_fewer(anywhere):
    game = Game(11)
    board = await anywhere.create(**game.fields)
    audience = Audience(board, game)
    async with anywhere.socket() as socket:
        await audience.join(socket, 20)
        await game.play(board, moves=8)
        for shards in (16, 1):
            await board.reshard(shards)
            await game.play(board, moves=3)
            await audience.check()
            await check_every_read(board, game)
            await check_every_read(board, game, game.days[0], GROUPS[0])


async def test_bans_attempts_held_scores_and_the_log_move_with_their_players(anywhere):
    board = await anywhere.create(max_attempts=1, limits={"max": 10})
    await board.fill({"done": 1, "banned": 2, "held": 50})
    typo = await board.post("scores", {"player": "typo", "score": 9}, log=True)
    await board.post("bans", {"player": "banned"})
    await board.reshard(7)
    with refused(403, "banned"):
        await board.submit("banned", 1)
    with refused(409, "no_attempts_left"):
        await board.submit("done", 2)
    [held] = (await board.get("held"))["held"]
    await board.post(f"held/{held['id']}", {"decision": "approve"})
    await board.post(f"log/{typo['log_id']}/undo")
    await board.delete("bans", player="banned")
    assert await board.scores() == [("held", 50), ("banned", 2), ("done", 1)]


async def test_reads_go_on_and_no_write_is_lost_or_doubled_meanwhile(anywhere):
    board = await anywhere.create(keep="sum")
    await board.fill(ladder(2000))
    moving = asyncio.create_task(board.reshard(9))

    async def write(player):
        async def accepted():
            try:
                return await board.submit(player, -1, id=count)
            except Refused as refusal:
                assert refusal.status == 503

        for count in itertools.count(1):
            assert (await until(accepted))["score"] == -count
            assert (await board.get("rank", player="p1500"))["rank"] == 1500
            if moving.done():
                return player, -count

    written = await asyncio.gather(*map(write, "ABC"))
    await moving
    assert sorted(await board.scores(start=2001)) == written


@pytest.mark.parametrize("shards", [100, 256])
async def test_a_board_with_more_shards_than_players_is_exact(admin, shards):
    game = Game(shards + 1)
    board = await admin.create(**game.fields, shards=shards)
    await game.play(board, moves=4)
    await check_every_read(board, game)
    await board.delete()


async def test_a_frozen_board_can_have_shards_and_change_their_number(admin):
    board = await admin.create(shards=2, public=True)
    await board.fill({"A": 2, "B": 1, "C": 0})
    await board.post("freeze")
    await board.submit("B", 3, name="Bea")
    await board.reshard(5)
    assert await board.anonymous.scores() == [("A", 2), ("B", 1), ("C", 0)]
    await board.post("reveal")
    assert await board.anonymous.entries() == await board.entries()
