"""The HTTP API in few words. Every answer that passes through here is held to the contract's error shape."""

import asyncio
import json
import uuid
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.waiting import until
from tests.support.watcher import Watcher


class Refused(Exception):
    def __init__(self, response):
        super().__init__(f"{response.request.method} {response.url}: {response.status_code} {response.text}")
        assert response.status_code != 500, self
        assert set(response.json()) == {"error"}, self
        assert (response.status_code in (429, 503)) == ("Retry-After" in response.headers), self
        self.status = response.status_code
        self.code = response.json()["error"]["code"]
        self.message = response.json()["error"]["message"]


@contextmanager
def refused(status, code, *named):
    """Expects this refusal, with a message that holds each of `named`."""
    with pytest.raises(Refused) as caught:
        yield
    assert (caught.value.status, caught.value.code) == (status, code), caught.value
    for text in named:
        assert text in caught.value.message


class Caller:
    """Someone who calls one server with one credential, or none."""

    def __init__(self, http, url, token, shards=1):
        self.http, self.url, self.token, self.shards = http, url, token, shards

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    async def request(self, method, path, *, headers=None, **options):
        headers = self.headers | (headers or {})
        response = await self.http.request(method, self.url + path, headers=headers, **options)
        if response.is_error:
            raise Refused(response)
        return response

    async def call(self, method, path, body=None, /, **query):
        query = {name: value for name, value in query.items() if value is not None}
        return (await self.request(method, path, json=body, params=query)).json()

    async def get(self, path, /, **query):
        return await self.call("GET", path, **query)

    async def post(self, path, body=None, /, **query):
        return await self.call("POST", path, body, **query)

    async def delete(self, path, /, **query):
        return await self.call("DELETE", path, **query)

    async def grant(self, role, *boards, **claims):
        """A caller who holds a new token."""
        return self.using(
            (await self.post("/v1/tokens", {"role": role, "boards": boards, **claims}))["token"]
        )

    def using(self, token):
        return Caller(self.http, self.url, token, self.shards)

    def socket(self, **options):
        return Watcher(self.url.replace("http", "ws", 1) + "/v1/ws", token=self.token, **options)

    async def create(self, board=None, /, **fields):
        created = Board(self, board or unique("board"))
        await created.update(**{"shards": self.shards} | fields)
        return created


class Board:
    """One board as one caller sees it. Paths are relative to the board's own."""

    def __init__(self, caller, name):
        self.caller, self.name = caller, name
        self.path = f"/v1/boards/{name}"

    async def get(self, route="", /, **query):
        return await self.caller.get(f"{self.path}/{route}".rstrip("/"), **query)

    async def post(self, route, body=None, /, **query):
        return await self.caller.post(f"{self.path}/{route}", body, **query)

    async def put(self, route, body=None, /, **query):
        return await self.caller.call("PUT", f"{self.path}/{route}", body, **query)

    async def upload(self, player, key, replay):
        query = {"player": player, "key": key}
        return (await self.caller.request("PUT", f"{self.path}/replay", content=replay, params=query)).json()[
            "kept"
        ]

    async def replay(self, player, **query):
        return (
            await self.caller.request("GET", f"{self.path}/replay", params={"player": player, **query})
        ).content

    async def delete(self, route="", /, **query):
        return await self.caller.delete(f"{self.path}/{route}".rstrip("/"), **query)

    async def update(self, **fields):
        return await self.caller.call("PUT", self.path, fields)

    async def submit(self, player, score, **fields):
        return await self.post("scores", {"player": player, "score": score, **fields})

    async def fill(self, scores, **fields):
        """Submits {player: score} as one array, all of which must be accepted."""
        items = [{"player": player, "score": score, **fields} for player, score in scores.items()]
        assert await self.post("scores", items) == {"accepted": len(items), "rejected": []}

    async def entries(self, **query):
        return (await self.get("top", **{"limit": 1000} | query))["entries"]

    async def scores(self, **query):
        return scores(await self.entries(**query))

    async def pages(self, route, **query):
        pages = [await self.get(route, **query)]
        while pages[-1]["next"] is not None:
            pages.append(await self.get(route, after=pages[-1]["next"], **query))
        return pages

    async def export(self, format, **query):
        params = {name: value for name, value in query.items() if value is not None} | {"format": format}
        return (await self.caller.request("GET", f"{self.path}/export", params=params)).content.decode()

    async def periods(self, window):
        return {period["period"]: period for period in (await self.get("periods", window=window))["periods"]}

    async def reaches(self, state, window, period):
        async def read():
            return (await self.periods(window))[period]["state"]

        await eventually(read, state)

    async def reshard(self, shards):
        async def read():
            info = await self.get()
            return info["shards"], info["resharding"]

        await self.update(shards=shards)
        await eventually(read, (shards, False))

    async def seen_by(self, role, **claims):
        """The same board through a new token of this role."""
        return Board(await self.caller.grant(role, self.name, **claims), self.name)

    @asynccontextmanager
    async def watch(self, view="top", **fields):
        async with self.caller.socket() as socket:
            yield await socket.subscribe(board=self.name, view=view, **fields)

    @asynccontextmanager
    async def feed(self, **query):
        """A list that the Server-Sent Events are added to, from the first `state` on."""
        caller, events = self.caller, []

        async def read(response):
            name = None
            async for line in response.aiter_lines():
                field, _, value = line.partition(":")
                if field == "event":
                    name = value.strip()
                elif field == "data":
                    events.append(json.loads(value))
                    assert events[-1]["event"] == name

        url = f"{caller.url}{self.path}/events"
        async with caller.http.stream("GET", url, params=query, headers=caller.headers) as response:
            assert response.headers["Content-Type"].startswith("text/event-stream")
            reader = asyncio.create_task(read(response))
            try:
                await until(lambda: events)
                yield events
            finally:
                reader.cancel()
                with suppress(asyncio.CancelledError):
                    await reader

    def using(self, token):
        return Board(self.caller.using(token), self.name)

    @property
    def anonymous(self):
        return self.using(None)


async def eventually(read, expected):
    """Waits until `read()`, sync or async, gives `expected`; a timeout shows the difference."""
    last = None

    async def arrived():
        nonlocal last
        last = read()
        last = await last if hasattr(last, "__await__") else last
        return last == expected

    try:
        await until(arrived)
    except (TimeoutError, AssertionError):
        assert last == expected
        raise


async def shows(view, expected):
    """Waits until a view holds these (player, score) pairs."""
    await eventually(lambda: scores(view.rows), expected)


def scores(entries):
    return [(entry["player"], entry["score"]) for entry in entries]


def ranks(entries):
    return [(entry["rank"], entry["player"]) for entry in entries]


def ladder(size):
    """{player: score} in which p1 is first, p2 second and so on."""
    return {f"p{place}": size + 1 - place for place in range(1, size + 1)}


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:12]}"


def instant(text):
    return datetime.fromisoformat(text)


def from_now(**delta):
    return (datetime.now(UTC) + timedelta(**delta)).isoformat()
