import asyncio
import random

from live.cli import demo
from live.client import Client
from tests.support.server import Server
from tests.support.waiting import until


async def test_the_demo_keeps_a_public_board_moving(tmp_path):
    with Server(tmp_path, "--demo") as server:
        async with Client(server.url) as spectator, asyncio.timeout(60):
            await until(spectator.boards)
            orders = set()
            async for view in spectator.watch("demo"):
                orders.add(tuple(entry.name for entry in view.entries))
                if len(orders) == 4:
                    break
            assert (await spectator.top("demo")).total == demo.PLAYERS
            assert [group.group for group in (await spectator.groups("demo")).groups] == [*demo.REGIONS]

            await until(lambda: _has_cup(spectator))
            totals = set()
            async for view in spectator.watch(demo.CUP):
                if view.entries and all(entry.parts.keys() == demo.ROUNDS.keys() for entry in view.entries):
                    totals.add(tuple(entry.score for entry in view.entries))
                if len(totals) == 2:
                    break
            assert all(entry.name and len(entry.dropped) == 1 for entry in view.entries)
            assert f"{server.url}/b/{demo.CUP}" in server.log


async def _has_cup(spectator):
    return demo.CUP in [board.board for board in await spectator.boards()]


async def test_the_demo_leaves_someone_elses_board_alone(server):
    async with Client(server.url, server.key) as client, asyncio.timeout(30):
        await client.put_board("demo", title="Mine")
        await demo.play(server.url, server.key)
        assert ((await client.board("demo")).public, (await client.top("demo")).total) == (False, 0)
        await client.delete_board("demo")


def test_the_lead_still_changes_hands_after_an_hour():
    game = demo.Game(random.Random(1))
    for _ in range(round(3600 / demo.TICK)):
        game.round()
    leaders = set()
    for _ in range(round(120 / demo.TICK)):
        game.round()
        leaders.add(max(game.everyone(), key=lambda result: result.score).player)
    assert len(leaders) >= 3
