import asyncio
import random
from contextlib import aclosing
from itertools import count

import pytest

from live.client import Client, LiveError, Submission
from tests.support.process import free_port
from tests.support.server import Server


async def reach(views, wanted):
    """The first view for which `wanted` is true."""
    async with asyncio.timeout(30):
        while not wanted(view := await anext(views)):
            pass
    return view


def rows(page):
    return [(entry.rank, entry.player, entry.score, entry.name, entry.at) for entry in page.entries]


@pytest.mark.parametrize("ties", ["earliest", "shared"])
async def test_every_kind_of_view_ends_equal_to_its_read(client, board, ties):
    chance, friends = random.Random(1), ["1", "2", "3", "4", "5"]
    await client.put_board(board, keep="latest", ties=ties)
    watched = [
        (client.watch(board, limit=5), lambda: client.top(board, 5)),
        (client.watch(board, limit=5, start=8), lambda: client.top(board, 5, start=8)),
        (client.watch(board, around=3, radius=2), lambda: client.around(board, 3, 2)),
        (client.watch(board, friends=friends), lambda: client.friends(board, friends)),
        (client.watch(board, group="eu"), lambda: client.top(board, group="eu")),
    ]
    latest = [await anext(views) for views, _ in watched]
    for _ in range(6):
        scores = [Submission(chance.randrange(20), chance.randrange(5), groups=["eu"]) for _ in range(10)]
        await client.submit_many(board, scores)
        for index, (views, read) in enumerate(watched):
            expected = rows(await read())
            if rows(latest[index]) != expected:
                latest[index] = await reach(views, lambda view, expected=expected: rows(view) == expected)
    assert all(view.entries for view in latest)


async def test_a_view_once_given_does_not_change(client, board):
    await client.put_board(board)
    await client.submit(board, "a", 1)
    views = client.watch(board)
    before = await anext(views)
    await client.submit(board, "b", 2)
    await reach(views, lambda view: len(view.entries) == 2)
    assert [(entry.rank, entry.player) for entry in before.entries] == [(1, "a")]


async def test_a_watch_reconnects_and_shows_what_it_missed(client, proxied, proxy, board):
    await client.put_board(board)
    await client.submit(board, "a", 1)
    views = proxied.watch(board)
    await anext(views)
    port = proxy.target
    proxy.point_at(free_port())
    assert (await reach(views, lambda view: not view.connected)).entries[0].player == "a"
    await client.submit(board, "b", 2)
    proxy.point_at(port)
    assert (await reach(views, lambda view: view.connected)).entries[0].player == "b"


async def test_a_watch_notices_a_connection_gone_silent(server, client, proxy, board):
    await client.put_board(board)
    async with Client(f"http://127.0.0.1:{proxy.port}", server.key, timeout=1) as proxied:
        views = proxied.watch(board)
        await anext(views)
        proxy.swallow()
        await client.submit(board, "a", 1)
        assert (await reach(views, lambda view: view.entries)).entries[0].player == "a"
    assert proxy.swallowed


async def test_a_watch_and_a_submission_outlast_a_restart(tmp_path):
    with Server(tmp_path) as server:
        async with Client(server.url, server.key, retry_for=90) as client:
            await client.put_board("arena", keep="sum")
            await client.submit("arena", "a", 1)
            views = client.watch("arena")
            await anext(views)
            await asyncio.to_thread(server.stop)
            waiting = asyncio.create_task(client.submit("arena", "a", 10))
            await asyncio.to_thread(server.start)
            assert (await waiting).score == 11
            assert (await reach(views, lambda view: view.entries[0].score == 11)).connected


async def test_a_watch_turns_to_the_new_season(client, board):
    await client.put_board(board, windows=["season"])
    await client.submit(board, "a", 1)
    views = client.watch(board)
    assert (await anext(views)).period == "S1"
    await client.end_season(board, "S1")
    assert (await reach(views, lambda view: view.period == "S2")).entries == []


async def test_a_watch_raises_when_its_board_is_deleted(client, board):
    await client.put_board(board)
    views = client.watch(board)
    await anext(views)
    await client.delete_board(board)
    with pytest.raises(LiveError, match="unknown_board"):
        await reach(views, lambda view: False)


async def test_a_watch_goes_on_with_a_fresh_token_and_ends_without_one(server, client, board):
    await client.put_board(board)
    old, new = [await client.create_token("viewer", [board]) for _ in range(2)]
    async with Client(server.url, old.token) as viewer:
        views = viewer.watch(board)
        await anext(views)
        viewer.token = new.token
        await client.revoke_token(old.id)
        await reach(views, lambda view: True)  # The snapshot on the new token: nothing else has changed.
        await client.submit(board, "a", 1)
        await reach(views, lambda view: view.entries)
        await client.revoke_token(new.id)
        with pytest.raises(LiveError, match="token_revoked"):
            await reach(views, lambda view: False)


async def test_a_watch_gives_up_on_a_server_that_has_never_answered():
    async with Client(f"http://127.0.0.1:{free_port()}", retry_for=0.3) as client:
        with pytest.raises(LiveError, match="unavailable"):
            await anext(client.watch("arena"))


async def test_closing_the_client_ends_its_watches(client, board):
    await client.put_board(board)
    views = client.watch(board)
    await anext(views)
    await client.close()
    async with asyncio.timeout(30):
        assert [view async for view in views] == []


async def test_a_view_outlasts_two_revoked_tokens_in_a_row(server, client, board):
    await client.put_board(board)
    await client.submit(board, "ada", 1)
    tokens = [await client.create_token("viewer", [board]) for _ in range(3)]
    for token in tokens[:2]:
        await client.revoke_token(token.id)

    async def next_token():
        return tokens.pop(0).token

    async with Client(server.url, next_token) as viewer, aclosing(viewer.watch(board)) as views:
        assert [entry.player for entry in (await anext(views)).entries] == ["ada"]


async def test_a_view_gives_up_on_a_function_whose_every_token_is_refused(server, board):
    numbers = count()

    async def next_token():
        return f"wrong-{next(numbers)}"

    async with Client(server.url, next_token) as viewer, aclosing(viewer.watch(board)) as views:
        with pytest.raises(LiveError) as raised:
            await anext(views)
    assert (raised.value.code, next(numbers)) == ("unauthorized", 4)
