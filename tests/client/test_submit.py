import asyncio
import json
import time
from datetime import UTC, datetime
from decimal import Decimal
from types import MappingProxyType

import pytest

from live.client import Client, LiveError, Submission, writer
from live.client.transport import Transport
from tests.support.process import free_port


@pytest.fixture
def arrays(monkeypatch):
    """Every array of submissions that a client sends."""
    sent, send = [], Transport.open

    def noting(self, method, path, query, data):
        if path.endswith("/scores"):
            sent.append(json.loads(data))
        return send(self, method, path, query, data)

    monkeypatch.setattr(Transport, "open", noting)
    return sent


async def test_a_submission_answers_with_the_entry(client, board):
    await client.put_board(board, subscores=[{"name": "kills"}])
    at = datetime(2024, 1, 2, 10, 0, 0, 123456, UTC)
    outcome = await client.submit(
        board, 7, 120, name="Ada", subscores=(3,), groups=["eu"], meta={"car": "red"}, at=at
    )
    assert (outcome.status, outcome.player, outcome.rank, outcome.score) == ("applied", "7", 1, 120)
    assert (outcome.name, outcome.subscores, outcome.meta, outcome.at) == ("Ada", [3], {"car": "red"}, at)
    assert (await client.submit(board, 7, 1)).status == "unchanged"
    assert (await client.top(board, group="eu")).total == 1


@pytest.mark.parametrize("score", ["9007199254.740991", "-9007199254.740991", "0.000001", "117.79"])
async def test_a_score_keeps_every_digit_both_ways(client, board, score):
    exact = Decimal(score)
    await client.put_board(board, decimals=6, subscores=[{"name": "again", "decimals": 6}])
    outcome = await client.submit(board, "a", exact, subscores=[exact])
    (entry,) = (await client.top(board, min_score=exact, max_score=exact)).entries
    (row,) = (await anext(client.watch(board))).entries
    for result in (outcome, entry, row):
        assert (result.score, result.subscores) == (exact, [exact])


async def test_concurrent_submissions_share_a_request_and_each_gets_its_own_answer(client, board, arrays):
    await client.put_board(board)
    outcomes = await asyncio.gather(*(client.submit(board, f"p{n}", n) for n in range(500)))
    assert [(o.player, o.score) for o in outcomes] == [(f"p{n}", n) for n in range(500)]
    assert [len(array) for array in arrays] == [500]


async def test_concurrent_submissions_apply_in_the_order_made(client, board, monkeypatch):
    monkeypatch.setattr(writer, "ARRAY", 7)
    await client.put_board(board, keep="latest")
    await asyncio.gather(*(client.submit(board, "a", score) for score in range(50, 0, -1)))
    assert (await client.rank(board, "a")).score == 1


async def test_a_bad_submission_fails_alone(client, board):
    await client.put_board(board, keep="sum")
    await client.request("POST", f"/v1/boards/{board}/bans", {"player": "cheat"})
    good, fraction, banned, unsendable, last = await asyncio.gather(
        client.submit(board, "a", 1),
        client.submit(board, "b", 1.5),
        client.submit(board, "cheat", 1),
        client.submit(board, "c", 1, meta={"not json": object()}),
        client.submit(board, "a", 2),
        return_exceptions=True,
    )
    assert (good.status, last.score) == ("applied", 3)
    assert (fraction.code, banned.code, unsendable.code) == ("invalid", "banned", "invalid")
    assert fraction.message.startswith("score is 1.5")


async def test_submit_many_streams_arrays_and_numbers_rejections_across_them(client, board, monkeypatch):
    monkeypatch.setattr(writer, "ARRAY", 10)
    await client.put_board(board, keep="sum")
    items = ({"player": f"p{n}", "score": "x" if n in (3, 27) else n} for n in range(35))
    receipt = await client.submit_many(board, items, results=True)
    assert (receipt.accepted, [item.index for item in receipt.rejected]) == (33, [3, 27])
    assert [outcome.score for outcome in receipt.results] == [None if n in (3, 27) else n for n in range(35)]


@pytest.mark.parametrize("keep", ["best", "sum"])
async def test_a_dict_with_a_wrong_or_missing_key_is_refused_alone(client, board, keep):
    await client.put_board(board, keep=keep)
    items = [{"player": "a", "scroe": 1}, MappingProxyType({"player": "b", "score": 1}), {"player": "c"}]
    receipt = await client.submit_many(board, items, results=True)
    assert [outcome.status for outcome in receipt.results] == ["rejected", "applied", "rejected"]
    assert (receipt.results[0].player, "scroe" in receipt.rejected[0].message) == ("a", True)


async def test_more_than_the_server_takes_in_one_array_is_split(client, board):
    await client.put_board(board)
    receipt = await client.submit_many(board, (Submission(n, n) for n in range(10_001)))
    assert receipt.accepted == (await client.top(board, 1)).total == 10_001


async def test_a_refused_request_raises_and_is_not_tried_item_by_item(server, client, board, arrays):
    await client.put_board(board)
    token = await client.create_token("viewer", [board])
    async with Client(server.url, token.token) as viewer:
        with pytest.raises(LiveError, match="forbidden"):
            await viewer.submit_many(board, [Submission(n, n) for n in range(100)])
    assert [len(array) for array in arrays] == [100, 0]


@pytest.mark.parametrize(
    ("rules", "has_id"),
    [
        ({}, False),
        ({"keep": "sum"}, True),
        ({"keep": "latest"}, True),
        ({"windows": ["daily"]}, True),
        ({"max_attempts": 3}, True),
        ({"limits": {"max": 5}}, True),
    ],
)
async def test_an_id_is_added_only_where_a_retry_could_count_twice(client, board, arrays, rules, has_id):
    await client.put_board(board, **rules)
    await client.submit(board, "a", 1)
    assert ("id" in arrays[0][0]) == has_id


async def test_the_callers_own_id_is_kept(client, board):
    await client.put_board(board, keep="sum")
    await client.submit(board, "a", 10, id="match-1")
    again = await client.submit(board, "a", 10, id="match-1")
    assert (again.status, again.score) == ("duplicate", 10)


@pytest.mark.parametrize("keep", ["sum", "best"])
async def test_a_submission_whose_answer_is_lost_counts_once(proxied, proxy, board, keep):
    await proxied.put_board(board, keep=keep)
    proxy.drop_reply(b"/scores")
    assert (await proxied.submit(board, "a", 10)).score == 10
    assert proxy.dropped == 1


async def test_a_lost_answer_is_not_retried_without_an_id_once_the_board_sums(client, proxied, proxy, board):
    await client.put_board(board)
    await proxied.submit(board, "a", 1)
    await client.delete_board(board)
    await client.put_board(board, keep="sum")
    proxy.drop_reply(b"/scores")
    with pytest.raises(LiveError, match="could count twice"):
        await proxied.submit(board, "a", 10)
    assert (await proxied.submit(board, "a", 1)).score == 11


async def test_a_rate_limited_submission_waits_for_retry_after(server, client, board, monkeypatch):
    refused_until, early, send = [], [], Transport.open

    async def noting(*arguments):
        early.extend(until for until in refused_until if time.monotonic() < until)
        try:
            return await send(*arguments)
        except LiveError as error:
            assert (error.code, error.retry_after >= 1) == ("rate_limited", True)
            refused_until.append(time.monotonic() + error.retry_after)
            raise

    await client.put_board(board, keep="sum", player_submit=True)
    token = await client.create_token("player", [board], player=board)
    monkeypatch.setattr(Transport, "open", noting)
    sent = 0
    async with Client(server.url, token.token) as player:
        while not refused_until:
            sent += (await player.submit_many(board, [Submission(board, 1)] * 20)).accepted
            assert sent < 10_000
    assert not early
    assert (await client.rank(board, board)).score == sent


async def test_a_server_that_stays_away_is_named():
    url = f"http://127.0.0.1:{free_port()}"
    async with Client(url, retry_for=0.3) as client:
        with pytest.raises(LiveError, match=f"unavailable: no answer from {url}"):
            await client.submit("arena", "a", 1)


async def test_closing_waits_for_submissions_under_way(server, client, board):
    await client.put_board(board)
    async with Client(server.url, server.key) as leaving:
        tasks = [asyncio.create_task(leaving.submit(board, n, n)) for n in range(20)]
        await asyncio.sleep(0)
    assert (await client.top(board)).total == len(await asyncio.gather(*tasks)) == 20


async def test_cancelling_one_submission_spares_the_others(client, board):
    await client.put_board(board)
    first, second = (asyncio.create_task(client.submit(board, player, 1)) for player in "ab")
    await asyncio.sleep(0)
    first.cancel()
    assert (await second).status == "applied"


async def test_set_results_overrides_what_the_board_keeps(client, board):
    await client.put_board(board)
    await client.submit(board, "a", 100)
    assert (await client.set_results(board, [{"player": "a", "score": 5}])).accepted == 1
    assert (await client.rank(board, "a")).score == 5
    with pytest.raises(LiveError, match="window"):
        await client.set_results(board, [Submission("a", 1)], window="daily")


async def test_a_family_makes_the_board_for_the_good_scores_of_an_array(client, board):
    await client.put_board(f"{board}.*", keep="sum", most=1)
    assert (await client.board(f"{board}.*")).keep == "sum"
    scores = [{"player": "a", "score": 0.5}, {"player": "b", "score": 1}]
    receipt = await client.submit_many(f"{board}.1", scores)
    assert (receipt.accepted, [refused.index for refused in receipt.rejected]) == (1, [0])
