import asyncio
import json
from contextlib import closing

import pytest

from live.client import Client, LiveError, Submission
from tests.support.process import free_port


@pytest.fixture
async def ten(client, board):
    """p1 leads with 100 and p10 is last with 10. Odd and even players each form a group."""
    await client.put_board(board, windows=["all", "season"])
    await client.submit_many(
        board,
        [Submission(f"p{n}", 110 - 10 * n, f"Name {n}", groups=[f"g{n % 2}"]) for n in range(1, 11)],
    )
    return board


def ranks(page):
    return [(entry.rank, entry.player) for entry in page.entries]


async def test_top_pages_by_place_score_and_cursor(client, ten):
    first = await client.top(ten, 2)
    assert (first.period, first.total, ranks(first)) == ("all", 10, [(1, "p1"), (2, "p2")])
    assert ranks(await client.top(ten, 1, after=first.next)) == [(3, "p3")]
    assert ranks(await client.top(ten, start=10)) == [(10, "p10")]
    assert ranks(await client.top(ten, min_score=50, max_score=60)) == [(5, "p5"), (6, "p6")]


async def test_a_read_takes_window_period_and_group(client, ten):
    page = await client.top(ten, 1, window="season", period="S1", group="g0")
    assert (page.period, page.total, ranks(page)) == ("S1", 5, [(1, "p2")])


async def test_entries_walks_every_page(client, board):
    await client.put_board(board)
    await client.submit_many(board, (Submission(n, 1) for n in range(2100)))
    assert [entry.player async for entry in client.entries(board)] == [str(n) for n in range(2100)]


async def test_ranks_of_players_and_of_scores(client, ten):
    standing = await client.rank(ten, "p1")
    assert (standing.rank, standing.total, standing.percentile) == (1, 10, 100)
    assert await client.rank(ten, "nobody") is None
    assert (await client.rank_of_score(ten, 85)).rank == 3
    assert (await client.standings("p2", [ten]))[ten].rank == 2
    assert await client.standings("nobody", [ten]) == {ten: None}


async def test_a_merge_gives_one_players_result_to_another(client, ten):
    assert await client.merge("p1", "p9", boards=[ten]) == 1
    assert ranks(await client.top(ten, 2)) == [(1, "p9"), (2, "p2")]


async def test_around_friends_and_search(client, ten):
    assert ranks(await client.around(ten, "p5", 1)) == [(4, "p4"), (5, "p5"), (6, "p6")]
    friends = await client.friends(ten, {"p9", "p3", "nobody"})
    assert [(entry.rank, entry.global_rank) for entry in friends.entries] == [(1, 3), (2, 9)]
    assert ranks(await client.search(ten, "name 1")) == [(1, "p1"), (10, "p10")]


async def test_history_histogram_and_groups(client, ten):
    await client.submit(ten, "p1", 109)
    assert [change.score for change in (await client.history(ten, "p1")).changes] == [109, 100]
    assert [bucket.count for bucket in (await client.histogram(ten, 2)).buckets] == [5, 5]
    assert [(g.group, g.total) for g in (await client.groups(ten)).groups] == [("g0", 5), ("g1", 5)]


async def test_ending_a_season_shows_in_the_periods(client, ten):
    assert (await client.end_season(ten, "S1")).state == "closing"
    periods = (await client.periods(ten, "season")).periods
    assert [(period.period, period.state) for period in periods] == [("S2", "open"), ("S1", "closing")]


async def test_export_streams_the_ranking(client, ten):
    data = b"".join([chunk async for chunk in client.export(ten, "jsonl", group="g1")])
    assert [json.loads(line)["player"] for line in data.splitlines()] == ["p1", "p3", "p5", "p7", "p9"]


async def test_an_export_may_be_slow_to_start_but_not_stall():
    async def answer(request, reply):
        with closing(reply):
            await request.readuntil(b"\r\n\r\n")
            await asyncio.sleep(0.6)  # The slow start, not a wait for anything.
            reply.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nrank")
            await request.read()
        gone.set()

    gone, port = asyncio.Event(), free_port()
    async with (
        await asyncio.start_server(answer, "127.0.0.1", port),
        Client(f"http://127.0.0.1:{port}", timeout=0.5, retry_for=0) as client,
    ):
        chunks = client.export("arena")
        assert await anext(chunks) == b"rank"
        with pytest.raises(LiveError, match="unavailable"):
            await anext(chunks)
        await gone.wait()


async def test_a_player_of_any_text_is_read_exported_removed_and_erased(client, board):
    player = f"a+b &c=d/%20#é,?{board}"
    await client.put_board(board)
    await client.submit(board, player, 1, groups=[player])
    assert (await client.rank(board, player, group=player)).player == player
    assert board in str(await client.export_player(player))
    assert await client.remove_player(board, player, group=player) == 1
    assert await client.erase_player(player) == 1
    assert await client.rank(board, player) is None


async def test_boards_are_created_listed_and_deleted(client, board):
    await client.put_board(board, title="Arena")
    assert (await client.put_board(board, order="asc")).title == "Arena"
    assert await client.board(board) in await client.boards()
    await client.delete_board(board)
    with pytest.raises(LiveError, match="unknown_board"):
        await client.rank(board, "a")


async def test_a_board_name_cannot_reach_another_route(client, ten):
    with pytest.raises(LiveError, match="invalid: board is"):
        await client.delete_board(f"{ten}/players?player=p1")


async def test_a_token_works_until_it_is_revoked(server, client, ten):
    token = await client.create_token("viewer", [ten], name="Caster")
    assert token.id in [link.id for link in await client.tokens()]
    async with Client(server.url, token.token) as viewer:
        assert (await viewer.session()).name == "Caster"
        await client.revoke_token(token.id)
        with pytest.raises(LiveError, match="token_revoked"):
            await viewer.top(ten)


async def test_a_key_read_from_a_file_may_end_in_a_line_break(server, ten):
    async with Client(server.url, f"{server.key}\r\n") as client:
        assert (await client.top(ten)).total == (await anext(client.watch(ten))).total == 10
        client.token = "two\nlines"
        with pytest.raises(LiveError, match=r"unauthorized: .* line break"):
            await client.top(ten)


async def test_a_guest_submits_as_themself(server, client, board):
    await client.put_board(board, guests=True, player_submit=True)
    async with Client(server.url) as device:
        guest = await device.guest("a secret kept on the device")
        device.token = guest.token
        assert (await device.submit(board, guest.player, 5)).rank == 1


async def test_a_read_whose_answer_is_lost_is_tried_again(proxied, proxy, ten):
    proxy.drop_reply(b"/friends")
    assert ranks(await proxied.friends(ten, ["p1"])) == [(1, "p1")]
    assert proxy.dropped == 1


async def test_an_answer_that_is_not_the_apis_is_named(client):
    with pytest.raises(LiveError, match=r"bad_answer: .* not as a live server does"):
        await client.request("GET", "/host")
