"""Checks that each kind of read and view agrees with the reference."""

import csv
import io
import json
import re
from datetime import datetime
from itertools import pairwise, zip_longest

import pytest

from tests.api.caller import eventually, refused
from tests.api.games import GROUPS, PLAYERS

TICK = 10
"""Seconds. On a controlled clock each action begins at a multiple of this, from half past to a quarter to."""


def plain(value):
    """An answer of the server or of the reference, without what only the server can know.

    That is the very microsecond at which a submission arrived, the number after a stand-in's id, and how
    long a replay outlasts its place. `ahead_by` depends on an entry's neighbour, and is checked apart.
    """
    if isinstance(value, dict):
        known = {
            field: own for field, own in value.items() if field not in ("replay", "replay_key", "ahead_by")
        }
        return {field: _time(own) if field == "at" and own else plain(own) for field, own in known.items()}
    if isinstance(value, list | tuple):
        return [*map(plain, value)]
    return re.sub(r"^(erased-\w+)-\d+$", r"\1", value) if isinstance(value, str) else value


def _time(at):
    at = datetime.fromisoformat(at) if isinstance(at, str) else at
    return at.replace(second=at.second // TICK * TICK, microsecond=0) if 30 <= at.minute < 45 else at


def same(got, expected):
    got, expected = plain(got), plain(expected)
    assert got == expected, _first_difference(got, expected)


def _first_difference(got, expected):
    if isinstance(got, dict) and isinstance(expected, dict):
        pairs = [(key, got.get(key), expected.get(key)) for key in got | expected]
    elif isinstance(got, list) and isinstance(expected, list):
        pairs = [(index, *pair) for index, pair in enumerate(zip_longest(got, expected))]
    else:
        return f": got {got}, expected {expected}"
    return next((f"[{key}]{_first_difference(one, other)}" for key, one, other in pairs if one != other), "")


async def check_every_read(board, game, period="all", group=None, public=False, history=True):
    await Reads(board, game.model, game.dice, period, group, public).check(history)


class Reads:
    """Of one ranking. With `public`, `board` is as a spectator calls it."""

    def __init__(self, board, model, dice, period, group, public):
        self.board, self.model, self.dice, self.public = board, model, dice, public
        self.query = {"period": period, "group": group}
        self.standings = model.standings(period, group, public)
        self.expected = self.standings.entries
        self.in_order_of_score = not (model.rules.get("from") and model.rules["order"] == "asc")

    async def get(self, route, **query):
        return await self.board.get(route, **query, **self.query)

    async def check(self, history=True):
        exact_top = None if self.query["group"] else self.model.rules.get("exact_top")
        if exact_top and len(self.expected) > exact_top:
            await self.estimates(exact_top)
        else:
            for check in (self.pages, self.players, self.scores, self.searches):
                await check()
        await self.exports()
        if history and not self.model.rules.get("from"):
            await self.history()
        if not self.query["group"]:
            groups = self.model.groups(self.query["period"], self.public)
            pages = await self.board.pages("groups", limit=2 + len(groups) // 10, **self.query)
            assert [group for page in pages for group in page["groups"]] == groups

    async def pages(self):
        expected, dice = self.expected, self.dice
        whole = {"period": self.query["period"], "total": len(expected), "entries": expected, "next": None}
        same(await self.get("top", limit=1000), whole)
        pages = await self.board.pages("top", limit=dice.pick(7, 13), **self.query)
        same([entry for page in pages for entry in page["entries"]], expected)
        for start in (dice.randint(1, len(expected) + 1) for _ in range(2)):
            same((await self.get("top", start=start, limit=4))["entries"], expected[start - 1 : start + 3])

    async def players(self):
        total, dice = len(self.expected), self.dice
        for entry in self.expected[:1] + self.expected[total // 2 :: 9] + self.expected[-1:]:
            if not entry["player"].startswith("erased-"):
                percentile = pytest.approx(100 * max(1, total - entry["rank"] + 1) / total, abs=0.01)
                extras = {"total": total, "period": self.query["period"], "percentile": percentile}
                same(await self.get("rank", player=entry["player"]), entry | extras)
        ranked = [entry["player"] for entry in self.expected if not entry["player"].startswith("erased-")]
        for player in [dice.choice(PLAYERS), *dice.some(ranked, 2), *ranked[-1:]]:
            radius = dice.pick(0, 1, 3, 30)
            around = await self.get("around", player=player, radius=radius)
            same(around["entries"], self.standings.around(player, radius))
        friends = [*dice.some(PLAYERS, 8), *dice.some(ranked, 4), "stranger"]
        page = await self.board.post("friends", {"players": friends}, **self.query)
        same(page["entries"], self.standings.friends(friends))

    async def scores(self):
        if not self.in_order_of_score:
            with refused(422, "invalid"):
                await self.get("histogram")
            return
        low, high = sorted(self.dice.randint(-3, 6) for _ in range(2))
        pages = await self.board.pages("top", limit=9, min_score=low, max_score=high, **self.query)
        within = [entry for entry in self.expected if low <= entry["score"] <= high]
        same([entry for page in pages for entry in page["entries"]], within)

        for bounds in ({}, {"min_score": -2, "max_score": 3}):
            buckets = (await self.get("histogram", buckets=self.dice.pick(1, 4, 20), **bounds))["buckets"]
            values = [entry["score"] for entry in self.expected if not bounds or -2 <= entry["score"] <= 3]
            assert sum(bucket["count"] for bucket in buckets) == len(values)
            assert all(lower["max"] < higher["min"] for lower, higher in pairwise(buckets))
            for bucket in buckets:
                assert bucket["count"] == sum(bucket["min"] <= value <= bucket["max"] for value in values)

        # With a tiebreak, a new player's place would also depend on their parts.
        has_tiebreaks = {"points", "tiebreak"} & {*self.model.rules.get("from", ())}
        tried = [] if has_tiebreaks else [{"score": self.dice.number(0)}]
        for entry in tried and tried + self.expected[3::11]:
            score, subscores, scoring = (
                entry["score"],
                entry.get("subscores"),
                self.model.scoring_in(self.query["period"]),
            )
            spelled = subscores and ",".join("" if n is None else str(n) for n in subscores)
            answer = await self.get("rank", score=score, subscores=spelled)
            assert answer["rank"] == self.standings.rank_of(
                scoring.badness(scoring.rounded(score, subscores))
            )

    async def searches(self):
        for text in self.dice.sample(["a", "ZOE", "p1", "100%", "%", "a_", "E", "ع", "😀", "love"], 3):
            found = await self.get("search", q=text, limit=100)
            same(found["entries"], self.standings.search(text))
            assert found["total"] == len(found["entries"])

    async def exports(self):
        lines = (await self.board.export("jsonl", **self.query)).split("\n")[:-1]
        same([*map(json.loads, lines)], self.expected)
        text = (await self.board.export("csv", **self.query)).removeprefix("\ufeff")
        rows = [(int(row["rank"]), float(row["score"])) for row in csv.DictReader(io.StringIO(text))]
        assert rows == [(entry["rank"], entry["score"]) for entry in self.expected]

    async def history(self):
        ranked = [entry["player"] for entry in self.expected if not entry["player"].startswith("erased-")]
        for player in [self.dice.choice(PLAYERS), *self.dice.some(ranked, 2)]:
            changes = (await self.get("history", player=player, limit=1000))["changes"]
            told = [
                {field: change[field] for field in change if field != "recorded_at"} for change in changes
            ]
            same(told, self.model.history(player, **self.query, public=self.public))

    async def estimates(self, exact_top):
        """The top is exact. Below it a range holds the rank, unless the period is archived and so exact."""
        page = await self.get("top", limit=exact_top)
        same((page["total"], page["entries"]), (len(self.expected), self.expected[:exact_top]))
        named = [entry for entry in self.expected if entry["player"] in PLAYERS]
        others = [entry for entry in self.expected[exact_top - 1 :: 1700] if entry["player"][:7] != "erased-"]
        for entry in [*self.dice.some(named, 4), *others]:

            async def read(entry=entry):
                found = await self.get("rank", player=entry["player"])
                low, high = found.get("rank_range", [found["rank"]] * 2)
                tied = sum(other["score"] == entry["score"] for other in self.expected)
                is_close = abs(found["rank"] - entry["rank"]) <= max(50, entry["rank"] / 100, tied / 2 + 1)
                assert found["rank"] <= found["total"]
                assert entry["rank"] > exact_top or "estimated" not in found
                return found["score"], found["total"], low <= entry["rank"] <= high and is_close

            await eventually(read, (entry["score"], len(self.expected), True))


def any_view(dice, players=PLAYERS):
    """The fields of a subscription, and what it shows of some standings with so many exact places."""
    start, limit = dice.pick(1, 1, 2, 9, 30), dice.pick(1, 3, 10, 60)
    player, radius, friends = dice.choice(players), dice.pick(0, 1, 2, 5), dice.some(players, 6)
    top = {"view": "top", "start": start, "limit": limit}, lambda s, _: s.entries[start - 1 :][:limit]
    near = {"view": "around", "player": player, "radius": radius}, lambda s, n: s.around(player, radius, n)
    among = {"view": "friends", "players": friends}, lambda s, _: s.among(friends)
    return dice.pick(top, near, near, among)


class Audience:
    """Views of every kind on a game's board, each with the entries that the reference says it should hold."""

    def __init__(self, board, game, public=False):
        self.board, self.game, self.public, self.views = board, game, public, []

    async def join(self, socket, count):
        dice = self.game.dice
        for _ in range(count):
            where = {
                "period": dice.pick("all", "all", *self.game.days),
                "group": dice.pick(None, None, *GROUPS[:2]),
            }
            fields, shows = any_view(dice)
            view = await socket.subscribe(board=self.board.name, **fields, **where, diffs=dice.chance(0.75))
            assert view.error is None
            self.views.append((view, where, shows))

    async def check(self):
        for view, where, shows in self.views:
            expected = shows(self.game.model.standings(**where, public=self.public), None)
            await eventually(lambda view=view: plain(view.entries), plain(expected))
