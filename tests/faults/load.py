"""Writers, readers and watchers on one `sum` board, who check every answer against a ledger."""

import asyncio
import contextlib
import itertools
import uuid
from collections import Counter

import httpx
from websockets.exceptions import ConnectionClosed, InvalidMessage

from tests.faults.ledger import GROUPS, PLAYERS, Ledger
from tests.faults.probes import PATIENCE, answer_of, converge, insist, subscribe, verify
from tests.support.waiting import until
from tests.support.watcher import Watcher

RULES = {"keep": "sum", "windows": ["all", "daily", "season"]}
VIEWS = [
    {"view": "top", "limit": 100},
    {"view": "top", "limit": 5, "start": 4},
    {"view": "top", "limit": 10, "window": "season", "group": GROUPS[0]},
    {"view": "around", "player": PLAYERS[0], "radius": 2},
    {"view": "friends", "players": PLAYERS[:6]},
]
BROKEN_CONNECTION = (httpx.NetworkError, httpx.RemoteProtocolError, ConnectionClosed, InvalidMessage, OSError)
LONGEST_RUN = 600


@contextlib.asynccontextmanager
async def under_load(server, rng, workers_die=False, **rules):
    """Runs a `Load` around the block, which brings the fault, and then checks that nothing came of it.

    Unless `workers_die`, no client may lose its connection.
    """
    async with asyncio.timeout(LONGEST_RUN), server.client() as api:
        load = Load(server, api, rng, workers_die)
        await load.create(RULES | rules)
        async with asyncio.TaskGroup() as tasks:
            followers = [tasks.create_task(load.follow(follower)) for follower in load.views]
            clients = [tasks.create_task(client) for client in load.clients()]
            await until(lambda: all(load.views.values()), PATIENCE)
            await load.progress()
            yield load
            await load.progress()
            load.stopping = True
            await asyncio.wait(clients)
            await load.check_standings()
            await load.check_views()
            for follower in followers:
                follower.cancel()
        await verify(server)
        await insist(api, "DELETE", load.path)


class Load:
    def __init__(self, server, api, rng, workers_die):
        self.server = server
        self.api = api
        self.rng = rng
        self.board = f"load-{uuid.uuid4().hex[:12]}"
        self.path = f"/v1/boards/{self.board}"
        self.ledger = Ledger(rng)
        self.answered = Counter()
        self.refused = Counter()
        self.views = {"json": [], "msgpack": []}
        self.stopping = False
        self._tolerated = BROKEN_CONNECTION if workers_die else ()

    async def create(self, rules):
        """Ranks every player in every group, so that no later read may miss one."""
        self.windows = (await insist(self.api, "PUT", self.path, rules))["windows"]
        submissions = [self.ledger.submission(*pair) for pair in itertools.product(PLAYERS, GROUPS)]
        self._accept(await insist(self.api, "POST", f"{self.path}/scores", submissions), submissions)

    def clients(self):
        steps = [self._submit_one, self._submit_one, self._submit_array, self._read]
        return [*map(self._repeat, steps), self._submit_by_socket()]

    async def progress(self, *kinds):
        """Waits until each kind of client has had a few more answers; how many is left to the seed."""
        kinds = kinds or ("one", "array", "socket", "read")
        goal = {kind: self.answered[kind] + self.rng.randint(3, 12) for kind in kinds}
        await until(lambda: all(self.answered[kind] >= goal[kind] for kind in kinds), PATIENCE)

    async def refusal(self, *kinds):
        """Waits until each of these kinds of client has had another 503."""
        before = self.refused.copy()
        await until(lambda: all(self.refused[kind] > before[kind] for kind in kinds), PATIENCE)

    async def standings(self, **scope):
        page = await insist(self.api, "GET", f"{self.path}/top", **scope)
        return {entry["player"]: entry["score"] for entry in page["entries"]}

    async def periods(self, window):
        return (await insist(self.api, "GET", f"{self.path}/periods", window=window, limit=1000))["periods"]

    async def check_standings(self):
        """Each window, added up over its periods, equals the ledger, on the board and in each group."""
        for window, group in itertools.product(self.windows, (None, *GROUPS)):
            totals = Counter()
            for period in await self.periods(window):
                scope = {"period": period["period"]} | ({"group": group} if group else {})
                totals.update(await self.standings(**scope))
            assert totals == self.ledger.standings(group), (window, group)

    async def check_views(self):
        for views, (index, request) in itertools.product(self.views.values(), enumerate(VIEWS)):
            await converge(
                self.api, lambda views=views, at=index: views and views[at], {"board": self.board, **request}
            )

    async def follow(self, encoding):
        views = self.views[encoding]
        while True:
            with contextlib.suppress(*self._tolerated):
                async with self._watcher(msgpack=encoding == "msgpack") as watcher:
                    views[:] = [await subscribe(watcher, board=self.board, **view) for view in VIEWS]
                    try:
                        await watcher.socket.wait_closed()
                    finally:
                        _check_messages(views)
                        views.clear()
                assert self._tolerated, f"a watcher's socket closed with {watcher.socket.close_code}"
            await self._pause()

    async def _submit_one(self):
        submission = self.ledger.submission()
        before = self.ledger.acknowledged.copy()
        before[None, submission["player"]] += submission["score"]
        entry = await self._deliver("one", lambda: self._request("POST", "scores", submission))
        assert entry["status"] in ("applied", "duplicate"), entry
        self.ledger.check([entry], before)
        self.ledger.acknowledge([submission])

    async def submit_for_everyone(self):
        await self._submit_array([self.ledger.submission(player) for player in PLAYERS])

    async def _submit_array(self, submissions=None):
        submissions = submissions or self._array()
        answer = await self._deliver("array", lambda: self._request("POST", "scores", submissions))
        self._accept(answer, submissions)

    async def _submit_by_socket(self):
        async def send(watcher, submissions):
            answer = await watcher.request(op="submit", board=self.board, scores=submissions)
            if answer["type"] == "ok":
                return answer
            assert (answer["code"], answer["retry_after"]) == ("unavailable", 1), answer

        submissions = self._array()
        while submissions:
            with contextlib.suppress(*self._tolerated):
                async with self._watcher() as watcher:
                    while submissions:
                        answer = self._count("socket", await send(watcher, submissions))
                        if answer:
                            self._accept(answer, submissions)
                            submissions = None if self.stopping else self._array()
                        await self._pause()
            await self._pause()

    async def _read(self):
        group = self.rng.choice((None, *GROUPS))
        scope = {"group": group} if group else {}
        before = self.ledger.acknowledged.copy()
        page = await self._deliver("read", lambda: self._request("GET", "top", **scope))
        assert [entry["rank"] for entry in page["entries"]] == list(range(1, len(PLAYERS) + 1)), page
        self.ledger.check(page["entries"], before, group)

        before = self.ledger.acknowledged.copy()
        scope["player"] = self.rng.choice(PLAYERS)
        entry = await self._deliver("read", lambda: self._request("GET", "rank", **scope))
        assert 1 <= entry["rank"] <= entry["total"] == len(PLAYERS), entry
        self.ledger.check([entry], before, group)

    async def _repeat(self, step):
        while not self.stopping:
            await step()
            await self._pause()

    async def _deliver(self, kind, send):
        """Sends the same thing again until it is acknowledged."""
        while True:
            with contextlib.suppress(*self._tolerated):
                if answer := self._count(kind, await send()):
                    return answer
            await self._pause()

    async def _request(self, method, path, json=None, **params):
        return answer_of(await self.api.request(method, f"{self.path}/{path}", json=json, params=params))

    def _count(self, kind, answer):
        (self.answered if answer else self.refused)[kind] += 1
        return answer

    def _accept(self, answer, submissions):
        assert (answer["accepted"], answer["rejected"]) == (len(submissions), [])
        self.ledger.acknowledge(submissions)

    def _array(self):
        return [self.ledger.submission() for _ in range(self.rng.randint(1, 30))]

    def _watcher(self, **options):
        return Watcher(self.server.ws_url, self.server.key, **options)

    async def _pause(self):
        await asyncio.sleep(self.rng.uniform(0, 0.04))


def _check_messages(views):
    """No view was ended, and no all-time view was shown a board that was not whole."""
    for request, view in zip(VIEWS, views):
        assert not view.error, view.error
        if request["view"] != "friends" and "window" not in request:
            totals = {message["total"] for message in view.messages if "total" in message}
            assert totals == {len(PLAYERS)}, request
