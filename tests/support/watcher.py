"""A socket client written from docs/protocol.md alone, sharing no code with the product."""

import asyncio
import itertools
import json

import msgpack
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed


class View:
    """What a client knows of one view. `error` is the message that refused or ended it."""

    def __init__(self):
        self.id = self.first = self.ranks = self.zones = self.total = self.period = self.error = None
        self.frozen = self.stale = False
        self.rows = []
        self.messages = []

    @property
    def entries(self):
        """The rows with their ranks, as the matching HTTP read has them."""
        ranks = range(self.first, self.first + len(self.rows)) if self.ranks is None else self.ranks
        entries = [{"rank": rank, **row} for rank, row in zip(ranks, self.rows, strict=True)]
        if self.zones is None:
            return entries
        return [entry | {"zone": zone} for entry, zone in zip(entries, self.zones, strict=True)]

    def apply(self, message):
        self.messages.append(message)
        self.id = message.get("view")
        match message["type"]:
            case "snapshot":
                self.rows = list(message["rows"])
                self.period = message["period"]
                self.frozen = message.get("frozen", False)
                self.ranks, self.zones, self.stale = None, None, False
            case "diff":
                put = message.get("put", [])
                gone = {*message.get("remove", []), *(row["player"] for row in put)}
                self.rows = [row for row in self.rows if row["player"] not in gone]
                for row in put:
                    assert row["index"] <= len(self.rows), message
                    self.rows.insert(row["index"], {key: row[key] for key in row if key != "index"})
            case "error":
                self.error = message
        for field in ("first", "ranks", "zones", "total", "stale"):
            setattr(self, field, message.get(field, getattr(self, field)))


class Watcher:
    """`messages` holds all that arrived; `socket` is the connection, with its `close_code`."""

    def __init__(self, ws_url, token=None, msgpack=False, **connect_options):
        self.ws_url = ws_url
        self.token = token
        self.binary = msgpack
        self._options = {"max_size": None, "proxy": None, **connect_options}
        self.messages = []
        self._refs = itertools.count(1)
        self._waiting = {}
        self._views = {}

    async def __aenter__(self):
        subprotocols = ["live.v1.msgpack"] if self.binary else None
        self.socket = await connect(self.ws_url, subprotocols=subprotocols, **self._options)
        self._reader = asyncio.create_task(self._read())
        try:
            if self.token:
                answer = await self.request(op="auth", token=self.token)
                assert answer["type"] == "ok", answer
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_):
        await self.socket.close()
        await self._reader

    async def request(self, **message):
        """Sends a message and returns the answer to it."""
        return (await self._ask(message))[0]

    async def subscribe(self, **message):
        return (await self._ask({"op": "subscribe", **message}))[1]

    async def _ask(self, message):
        ref = message.setdefault("ref", next(self._refs))
        answer = self._waiting[ref] = asyncio.get_running_loop().create_future()
        await self.socket.send(msgpack.packb(message) if self.binary else json.dumps(message))
        await asyncio.wait([answer, self._reader], timeout=30, return_when=asyncio.FIRST_COMPLETED)
        if answer.done():
            return answer.result()
        if self._reader.done():
            raise self._reader.result()
        raise TimeoutError(f"no answer to {message}")

    async def _read(self):
        """Returns the exception that tells how the socket closed."""
        while True:
            try:
                frame = await self.socket.recv()
            except ConnectionClosed as closed:
                return closed
            message = msgpack.unpackb(frame) if self.binary else json.loads(frame)
            self.messages.append(message)
            view = self._views.pop(message.get("view"), None) or View()
            view.apply(message)
            if "view" in message and not view.error:
                self._views[view.id] = view
            if answer := self._waiting.pop(message.get("ref"), None):
                answer.set_result((message, view))
