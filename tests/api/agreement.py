"""Checks that each kind of read and view agrees with a game's model."""

import json
from itertools import pairwise

import pytest

from tests.api.caller import eventually
from tests.api.games import GROUPS, PLAYERS, timed


async def check_every_read(board, game, period="all", group=None):
    where = {"period": period, "group": group}
    query = where | {"window": "all" if period == "all" else "daily"}
    for check in (_pages, _players, _distribution, _listings):
        await check(board, game, game.model.entries(**where), where, query)


async def _pages(board, game, expected, where, query):
    top = await board.get("top", limit=1000, **query)
    assert timed(top["entries"]) == expected
    assert (top["period"], top["total"], top["next"]) == (where["period"], len(expected), None)

    pages = await board.pages("top", limit=game.pick(7, 13), **query)
    assert timed(entry for page in pages for entry in page["entries"]) == expected

    for start in (game.random.randint(1, len(expected) + 1) for _ in range(3)):
        assert timed(await board.entries(start=start, limit=4, **query)) == expected[start - 1 : start + 3]

    low, high = sorted(game.random.randint(-3, 4) for _ in range(2))
    pages = await board.pages("top", limit=9, min_score=low, max_score=high, **query)
    within = [entry for entry in expected if low <= entry["score"] <= high]
    assert timed(entry for page in pages for entry in page["entries"]) == within


async def _players(board, game, expected, where, query):
    total = len(expected)
    for entry in expected[:1] + expected[total // 2 :: 9] + expected[-1:]:
        percentile = pytest.approx(100 * (total - entry["rank"] + 1) / total, abs=0.01)
        extras = {"total": total, "period": where["period"], "percentile": percentile}
        assert timed([await board.get("rank", player=entry["player"], **query)]) == [entry | extras]

    for player in game.random.sample(PLAYERS, 3) + [entry["player"] for entry in expected[-1:]]:
        radius = game.pick(0, 1, 3, 30)
        around = await board.get("around", player=player, radius=radius, **query)
        assert timed(around["entries"]) == game.model.around(player, radius, **where)

    friends = [*game.random.sample(PLAYERS, 12), "stranger"]
    page = await board.post("friends", {"players": friends}, **query)
    assert timed(page["entries"]) == game.model.friends(friends, **where)


async def _distribution(board, game, expected, where, query):
    for entry in [{"score": game.number(0)}, *expected[3::11]]:
        score, subscores = entry["score"], entry.get("subscores")
        spelled = subscores and ",".join("" if n is None else str(n) for n in subscores)
        answer = await board.get("rank", score=score, subscores=spelled, **query)
        assert answer["rank"] == game.model.rank_of(score, subscores, **where)

    for bounds in ({}, {"min_score": -2, "max_score": 3}):
        buckets = (await board.get("histogram", buckets=game.pick(1, 4, 20), **bounds, **query))["buckets"]
        values = [entry["score"] for entry in expected if not bounds or -2 <= entry["score"] <= 3]
        assert sum(bucket["count"] for bucket in buckets) == len(values)
        assert all(lower["max"] < higher["min"] for lower, higher in pairwise(buckets))
        for bucket in buckets:
            assert bucket["count"] == sum(bucket["min"] <= value <= bucket["max"] for value in values)


async def _listings(board, game, expected, where, query):
    for text in ("a", "ZOE", "p1", game.pick("100%", "%", "a_", "E", "ع", "😀")):
        found = await board.get("search", q=text, limit=100, **query)
        assert timed(found["entries"]) == game.model.search(text, **where)
        assert found["total"] == len(found["entries"])

    lines = (await board.export("jsonl", **query)).split("\n")[:-1]
    assert timed(map(json.loads, lines)) == expected

    if where["group"] is None:
        pages = await board.pages("groups", limit=2, **query)
        assert [group for page in pages for group in page["groups"]] == game.model.groups(where["period"])


class Audience:
    """Views of every kind on one board, each with the entries that the model says it should hold."""

    def __init__(self, board, game):
        self.board, self.game, self.views = board, game, []

    async def join(self, socket, count):
        for _ in range(count):
            fields, expected = self._any_view()
            view = await socket.subscribe(board=self.board.name, **fields)
            assert view.error is None
            self.views.append((view, expected))

    async def check(self):
        for view, expected in self.views:
            await eventually(lambda view=view: timed(view.entries), expected())

    def _any_view(self):
        pick, model = self.game.pick, self.game.model
        where = {"period": pick("all", "all", *self.game.days), "group": pick(None, None, *GROUPS[:2])}
        start, limit = pick(1, 1, 2, 9, 30), pick(1, 3, 10, 100)
        player, radius = pick(*PLAYERS), pick(0, 1, 2, 5)
        friends = self.game.random.sample(PLAYERS, 6)

        top = (
            {"view": "top", "start": start, "limit": limit},
            lambda: model.entries(**where)[start - 1 :][:limit],
        )
        near = (
            {"view": "around", "player": player, "radius": radius},
            lambda: model.around(player, radius, **where),
        )
        among = {"view": "friends", "players": friends}, lambda: model.entries(among=friends, **where)
        fields, expected = pick(top, near, near, among)
        return fields | where | {"diffs": pick(True, True, True, False)}, expected
