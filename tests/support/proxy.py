"""A TCP proxy on loopback that loses what it is told to."""

import asyncio
import contextlib
import threading

from tests.support.process import free_port


class Link:
    """One client's connection, and the proxy's own to the server."""

    def __init__(self, client, server):
        self.client = client
        self.server = server
        self.subscriber = False
        self.silent = False
        self.doomed = False

    def cut(self):
        self.client.transport.abort()
        self.server.transport.abort()


class Proxy:
    """Stands in front of the Redis on `target`. It has its own thread, so a test may block."""

    def __init__(self, target):
        self.target = target
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.dropped = 0
        self.swallowed = 0
        self._marker = self._fate = None
        self._links = set()

    def __enter__(self):
        listening = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listening)], daemon=True)
        self._thread.start()
        assert listening.wait(20)
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def drop_reply(self, marker=b""):
        """The next request that holds `marker` arrives, but its connection breaks in place of the reply."""
        self._fate, self._marker = "doomed", marker

    def withhold_reply(self, marker):
        """The next request that holds `marker` arrives, but its connection never hears from Redis again."""
        self._fate, self._marker = "silent", marker

    def swallow(self, only_feed=False):
        """The connections that are open now stay open, and never hear from Redis again."""
        for link in self._links.copy():
            link.silent |= link.subscriber or not only_feed

    def cut(self):
        """Breaks the connections that are open now."""
        for link in self._links.copy():
            self._loop.call_soon_threadsafe(link.cut)

    def point_at(self, target):
        self.target = target
        self.cut()

    async def _serve(self, listening):
        self._loop = asyncio.get_running_loop()
        self._stopping = asyncio.Event()
        async with await asyncio.start_server(self._relay, "127.0.0.1", self.port):
            listening.set()
            await self._stopping.wait()
            for link in self._links:
                link.cut()

    async def _relay(self, requests, client):
        with contextlib.closing(client), contextlib.suppress(OSError, asyncio.CancelledError):
            replies, server = await asyncio.open_connection("127.0.0.1", self.target)
            link = Link(client, server)
            self._links.add(link)
            try:
                await asyncio.gather(
                    _pump(link, requests, server, self._pass_request),
                    _pump(link, replies, client, self._pass_reply),
                )
            finally:
                self._links.remove(link)

    def _pass_request(self, link, data):
        link.subscriber |= b"SSUBSCRIBE" in data
        if self._marker is not None and self._marker in data:
            self._marker = None
            setattr(link, self._fate, True)
        return True

    def _pass_reply(self, link, data):
        if link.doomed:
            link.cut()
            self.dropped += 1
        elif link.silent:
            self.swallowed += len(data)
        return not (link.doomed or link.silent)


async def _pump(link, source, sink, passes):
    with contextlib.suppress(OSError):
        while data := await source.read(1 << 16):
            if passes(link, data):
                sink.write(data)
                await sink.drain()
    link.cut()
