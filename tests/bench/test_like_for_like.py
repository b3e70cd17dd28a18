"""live and Nakama are given the same work. No server runs here."""

import re

import jwt
import pytest

from bench.boards import Board, Plan, Shape
from bench.load import Http
from bench.peers.nakama import NakamaBoard

SHAPE = Shape(1000).like_nakama()
UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
REQUESTS = {
    "submission": lambda board, index: board.single(Plan(board).batch([index], 0.5)),
    "rank": lambda board, index: board.read("rank", index),
    "around": lambda board, index: board.read("around", index),
    "top": lambda board, index: board.top(100, index),
    "friends": lambda board, index: board.friends(index),
}


def work(board, kind, claim):
    """Of each request: whose token it has, which players it is about, and any score."""
    for index in board.pick(100):
        request = REQUESTS[kind](board, index)
        token = re.search(rb"Bearer (\S+)", request)[1]
        caller = jwt.decode(token, options={"verify_signature": False})[claim].encode()
        yield caller, {caller, *UUID.findall(request)}, re.findall(rb'"score":(\d+)', request)


@pytest.mark.parametrize("kind", REQUESTS)
def test_the_same_players_send_the_same_requests_with_their_own_tokens(kind):
    http = Http(0, "the admin key")

    ours = list(work(Board(http, "board", SHAPE), kind, "sub"))
    theirs = list(work(NakamaBoard(None, http, "board", SHAPE), kind, "uid"))

    assert ours == theirs
    assert len({caller for caller, _, _ in ours}) > 90
    assert {len(players) for _, players, _ in ours} == {50 if kind == "friends" else 1}
