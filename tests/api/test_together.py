"""Requests that arrive in one turn of the loop share a list, and must not share their fate."""

import asyncio
import json

import pytest
import websockets

from tests.api.caller import Board, Refused, ranks, unique
from tests.support.server import Server


async def together(server, requests):
    """The answer to each, or its refusal's code. The worker finds them all in one turn."""

    async def outcome(request):
        try:
            return await request
        except Refused as refusal:
            return refusal.code

    with server.paused("worker"):
        answers = asyncio.gather(*map(outcome, requests))
        await asyncio.wait([answers], timeout=0.2)
    return await answers


async def test_a_refused_submission_concerns_its_sender_alone(admin, server):
    board = await admin.create(player_submit=True)
    await board.post("bans", {"player": "cheat"})
    names = "ada", "liar", "typo", "cheat", "bo"
    ada, liar, typo, cheat, bo = [await board.seen_by("player", player=name) for name in names]
    sent = ada.submit("ada", 2), liar.submit("ada", 9), typo.submit("typo", "x"), cheat.submit("cheat", 9)
    first, *refusals, last = await together(server, [*sent, bo.submit("bo", 1)])
    assert refusals == ["forbidden", "invalid", "banned"]
    assert [(first["player"], first["score"]), (last["player"], last["score"])] == [("ada", 2), ("bo", 1)]
    assert await board.scores() == [("ada", 2), ("bo", 1)]


async def test_a_list_over_many_boards_gives_each_its_own_rules(call, shared_state, workers, tmp_path):
    with Server(tmp_path, env=shared_state) as server:
        admin, elsewhere = call(server), call(workers)
        plain, closed, changed, gone = [await admin.create(player_submit=True) for _ in range(4)]
        await closed.update(player_submit=False)
        players = [await board.seen_by("player", player="ada") for board in (plain, closed, changed, gone)]
        await Board(elsewhere, changed.name).update(limits={"max": 5})
        await elsewhere.call("DELETE", f"/v1/boards/{gone.name}")
        first, refused, held, lost = await together(server, [each.submit("ada", 9) for each in players])
        assert (first["rank"], refused, held["status"], lost) == (1, "forbidden", "held", "unknown_board")
        assert [await board.scores() for board in (plain, closed, changed)] == [[("ada", 9)], [], []]


async def test_a_family_makes_a_board_for_those_that_it_can_read_and_for_no_others(admin, server):
    family = unique("level")
    await admin.create(f"{family}-*", most=5)
    good, bad = Board(admin, f"{family}-1"), Board(admin, f"{family}-2")
    sent = good.submit("typo", "x"), good.submit("ada", 1), bad.submit("a", "x"), bad.submit("b", "y")
    typo, ada, *others = await together(server, sent)
    assert (typo, ada["rank"], others) == ("invalid", 1, ["invalid", "invalid"])
    assert await together(server, [bad.get()]) == ["unknown_board"]


async def test_each_reader_gets_their_own_answer_under_their_own_rights(admin, server):
    board = await admin.create()
    await board.fill({"ada": 2, "bo": 1})
    ada, bo = [await board.seen_by("player", player=name) for name in ("ada", "bo")]
    await board.post("freeze")
    await board.submit("bo", 5)
    asked = (board, "bo"), (ada, "bo"), (bo, "bo"), (ada, "nobody"), (board.anonymous, "bo")
    *found, unranked, hidden = await together(server, [who.get("rank", player=p) for who, p in asked])
    assert [(each["score"], each.get("rank")) for each in found] == [(5, 1), (1, 2), (5, None)]
    assert (unranked, hidden) == ("unranked", "unknown_board")
    pages = await together(server, [who.get("around", player=p, radius=0) for who, p in asked[:4]])
    assert [ranks(page["entries"]) for page in pages] == [[(1, "bo")], [(2, "bo")], [(2, "bo")], []]


@pytest.mark.parametrize("rules", [{"keep": "latest"}, {"max_attempts": 5}], ids=["latest", "attempts"])
async def test_a_sockets_submissions_apply_in_the_order_sent_whatever_their_form(admin, server, rules):
    board = await admin.create(decimals=1, **rules)
    await board.get("top")
    forms = [
        {"scores": [{"player": "ada", "score": 1}]},
        {"scores": [{"player": "ada", "score": 2.5}]},
        {"scores": [{"player": "ada", "score": 3}], "results": True},
        {"scores": [{"player": "ada", "score": 4}, {"player": "bo", "score": 0}]},
        {"scores": [{"player": "ada", "score": 5}]},
        {"scores": [{"player": "ada", "score": "x"}]},
        {"scores": [{"player": "ada", "score": 6, "name": "Ada"}], "results": True},
        {"scores": [{"player": "ada", "score": 7}]},
    ]
    async with websockets.connect(server.ws_url, additional_headers=admin.headers) as socket:
        with server.paused("worker"):
            for ref, form in enumerate(forms):
                await socket.send(json.dumps({"op": "submit", "ref": ref, "board": board.name, **form}))
        answers = [json.loads(await socket.recv()) for _ in forms]
    assert [answer["ref"] for answer in answers if answer["type"] == "error"] == [5]
    history = (await board.get("history", player="ada"))["changes"]
    assert [change["score"] for change in history][::-1] == [1, 2.5, 3, 4, 5, 6, 7][
        : rules.get("max_attempts")
    ]
