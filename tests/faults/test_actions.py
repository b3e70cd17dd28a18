"""Every host's action mixed with submissions, on two workers and through kills, against a plain model."""

import asyncio
import contextlib
import copy
import json
import uuid

import httpx
import pytest

from tests.faults.moves import ACTIONS, MAX_SCORE, Moves, Seat, scope
from tests.faults.probes import PATIENCE, insist, verify
from tests.faults.test_kills import kill
from tests.support.hosted_model import Player, Ranking
from tests.support.server import Server
from tests.support.waiting import until

SHARDS = {"best": 1, "latest": 2, "sum": 3}
"""One board for each way of keeping scores."""
SEATS = 4
RULES = {"windows": ["all", "daily"], "grace": "P30D", "limits": {"max": MAX_SCORE}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("actions"), "--workers", 2) as server:
        yield server


async def test_hosts_actions_through_kills_leave_the_model_redis_and_the_record_equal(server, rng):
    victims = rng.sample(["worker", "recorder", "redis"], 3)
    async with server.client() as api:
        event = Event(server, api, rng)
        await event.open()
        await event.play(victims[0])
        await event.stage("freeze")
        await event.play(victims[1])
        await event.stage("reveal", victim="recorder")
        await event.play()
        await event.stage("thaw")
        await event.stage("freeze", victim="redis")
        await event.play(victims[2])
        await event.stage("thaw")
    assert set(ACTIONS) <= set(event.moves.drawn)


class Event:
    """Each player's moves come one after another, so the outcome does not depend on timing."""

    def __init__(self, server, api, rng):
        self.server, self.api, self.rng, self.moves = server, api, rng, Moves(rng)
        self.boards = {keep: f"{keep}-{uuid.uuid4().hex[:12]}" for keep in SHARDS}
        self.seats = [
            Seat(f"{board}-p{n}", board, Player(keep))
            for keep, board in self.boards.items()
            for n in range(SEATS)
        ]
        self.stories = {seat.id: [] for seat in self.seats}

    async def open(self):
        for keep, board in self.boards.items():
            rules = RULES | {"keep": keep, "shards": SHARDS[keep]}
            await insist(self.api, "PUT", f"/v1/boards/{board}", rules)

    async def play(self, victim=None):
        """All players move at once. The victim is killed among their moves, and a few more follow."""
        warmed_up, over = asyncio.Event(), asyncio.Event()

        async def keep_moving(seat):
            for _ in range(8):
                await self._move(seat)
            warmed_up.set()
            while victim and not over.is_set():
                await self._move(seat)
            for _ in range(4):
                await self._move(seat)

        async with asyncio.TaskGroup() as tasks:
            for seat in self.seats:
                tasks.create_task(keep_moving(seat))
            if victim:
                await warmed_up.wait()
                await kill(self.server, victim, self.rng)
                over.set()
        await self._check()

    async def stage(self, step, victim=None):
        """Freezes, reveals or thaws every board. The victim is killed once the first has answered."""
        body = {"until": 0} if step == "reveal" else None

        async def take(board):
            response = await self._answered("POST", f"/v1/boards/{board}/{step}", body)
            assert response.status_code == 200, response.text

        steps = [asyncio.create_task(take(board)) for board in self.boards.values()]
        if victim:
            await asyncio.wait(steps, return_when=asyncio.FIRST_COMPLETED)
            await kill(self.server, victim, self.rng)
        await asyncio.gather(*steps)
        for seat in self.seats:
            getattr(seat.model, step)()
            self.stories[seat.id].append(step)
        await self._check()

    async def _move(self, seat):
        move, before = self.moves.draw(seat), copy.deepcopy(seat.model)
        move.effect(seat.model)
        story, statuses = self.stories[seat.id], {move.status}
        story.append(f"{move.kind} {move.body} {move.query}")
        request = move.method, move.path, move.body, move.query
        response = await self._try(*request)
        if not response:
            story.append("the answer was lost")
            await self._settles(seat, before, seat.model)
            # Even if it does not show yet, the first try may still apply before the second.
            statuses.add(move.status_again)
            response = await self._answered(*request)
        assert response.status_code in statuses, "\n".join([response.text, *story[-12:]])
        if move.kind in ("submit", "submit_logged", "approve"):
            applied = response.json().get("status") in ("applied", "unchanged")
            seat.log_id = response.json().get("log_id") if applied else None
        await self._settles(seat, seat.model, patience=PATIENCE if len(statuses) > 1 else 5)

    async def _settles(self, seat, *models, patience=PATIENCE):
        """Waits until all that the server holds on the player is as in one of these models."""
        expected, found = [*map(summary_of_model, models)], None

        async def matches():
            nonlocal found
            export = await self._get("/v1/players/export", player=seat.id)
            holdings = export["boards"].get(seat.board, {})
            seat.held_ids = {held["score"]: held["id"] for held in holdings.get("held", [])}
            found = summary_of_export(holdings)
            return found in expected

        with contextlib.suppress(TimeoutError):
            await until(matches, patience)
        assert found in expected, "\n".join(map(str, [found, *expected, *self.stories[seat.id][-12:]]))

    async def _check(self):
        await asyncio.to_thread(self.server.wait_ready)
        await verify(self.server)
        await asyncio.gather(*map(self._check_board, self.boards.values()))

    async def _check_board(self, board):
        path = f"/v1/boards/{board}"
        players = {seat.id: seat.model for seat in self.seats if seat.board == board}
        for ranking in self.moves.rankings:
            true = (await self._get(f"{path}/top", **scope(ranking)))["entries"]
            assert standings(true) == ranked(ranking, {id: p.results for id, p in players.items()}), ranking
            assert all(entry.get("name") == players[entry["player"]].name for entry in true)
            shown = (await self._get(f"{path}/top", audience="public", **scope(ranking)))["entries"]
            assert standings(shown) == ranked(ranking, {id: p.shown for id, p in players.items()}), ranking
            export = await self._answered("GET", f"{path}/export", None, {"format": "jsonl"} | scope(ranking))
            assert [*map(json.loads, export.text.splitlines())] == true
        held = (await self._get(f"{path}/held", limit=1000))["held"]
        assert sorted(each["score"] for each in held) == sorted(
            each.score for player in players.values() for each in player.held
        )

    async def _get(self, path, **query):
        return (await self._answered("GET", path, None, query)).raise_for_status().json()

    async def _answered(self, *request):
        return await until(lambda: self._try(*request), PATIENCE)

    async def _try(self, method, path, body=None, query=None):
        """The response, or None if it leaves open whether the request applied."""
        with contextlib.suppress(httpx.NetworkError, httpx.RemoteProtocolError):
            response = await self.api.request(method, path, json=body, params=query)
            return response if response.status_code != 503 else None


def summary_of_model(player):
    scores = {ranking: result.score for ranking, result in player.results.items()}
    return scores, player.name, player.banned, sorted(held.score for held in player.held)


def summary_of_export(holdings):
    scores = {Ranking(e["period"], e.get("group")): e["score"] for e in holdings.get("entries", [])}
    held = sorted(held["score"] for held in holdings.get("held", []))
    return scores, holdings.get("name"), holdings.get("banned", False), held


def standings(entries):
    return [(entry["player"], entry["score"]) for entry in entries]


def ranked(ranking, results_by_player):
    results = {player: own[ranking] for player, own in results_by_player.items() if ranking in own}
    players = sorted(results, key=lambda player: (-results[player].score, results[player].at))
    return [(player, results[player].score) for player in players]
