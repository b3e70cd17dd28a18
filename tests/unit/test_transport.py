"""uvicorn's protocols behind a Connection, with small limits and an app that the test controls."""

import asyncio
import json
import logging
import socket
from contextlib import suppress
from functools import partial

import pytest
import uvicorn

from live.auth import budgets
from live.web.connections import Connection, Crowd
from live.web.transport import Http, answer_at_once
from tests.support.process import free_port
from tests.support.waiting import until

REQUEST = b"GET / HTTP/1.1\r\nhost: a\r\n\r\n"
UPLOAD = b"POST / HTTP/1.1\r\nhost: a\r\ncontent-length: 100\r\n\r\n"
MOST_CONNECTIONS = 8


class Site:
    """Answers once `open` is set: with "hello", or at /large with more than the kernel buffers."""

    def __init__(self):
        self.port = free_port()
        self.crowd = Crowd(MOST_CONNECTIONS)
        self.open = asyncio.Event()
        self.open.set()
        self.asked = 0
        self.writers = []

    async def app(self, scope, receive, send):
        self.asked += 1
        while (await receive()).get("more_body"):
            pass
        await self.open.wait()
        body = bytes(12 * 2**20) if scope["path"] == "/large" else b"hello"
        if not answer_at_once(send, ((b"content-type", b"text/plain"),), body):
            await send({"type": "http.response.start", "status": 200})
            await send({"type": "http.response.body", "body": body})

    async def connect(self, data=b""):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        self.writers.append(writer)
        writer.write(data)
        return reader, writer

    async def everything_sent_back(self, data):
        reader, _ = await self.connect(data)
        return await asyncio.wait_for(reader.read(), 20)


@pytest.fixture
async def site(monkeypatch):
    # pytest gives every logger a handler, which uvicorn takes for an access log.
    monkeypatch.setattr(logging.getLogger("uvicorn.access"), "hasHandlers", lambda: False)
    monkeypatch.setattr(budgets, "MAX_UNFINISHED_IN_ALL", 4 * budgets.MAX_HEAD)
    monkeypatch.setattr(budgets, "MAX_UNREAD_IN_ALL", 16 * 2**20)
    site = Site()
    http = partial(Connection, site.crowd, Http)
    site.config = uvicorn.Config(
        site.app, port=site.port, http=http, interface="asgi3", lifespan="off", log_config=None
    )
    site.config.timeout_keep_alive = 60
    server = uvicorn.Server(site.config)
    serving = asyncio.create_task(server.serve())
    await until(lambda: server.started)
    yield site
    site.open.set()
    for writer in site.writers:
        writer.transport.abort()
    await until(lambda: not site.crowd.http)
    server.should_exit = True
    await serving


def refusal(answer):
    head, _, body = answer.partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)["error"]["code"]


async def is_dropped(reader):
    with suppress(ConnectionResetError):
        return await asyncio.wait_for(reader.read(), 20) == b""
    return True


async def test_an_idle_connection_is_closed_but_not_one_that_waits_for_its_answers(site):
    site.config.timeout_keep_alive = 0.1
    site.open.clear()
    waiting, _ = await site.connect(REQUEST * 2)
    for _ in range(3):
        assert await site.everything_sent_back(b"") == b""
    site.open.set()
    assert (await waiting.read()).count(b"content-length: 5\r\n\r\nhello") == 2


async def test_a_head_or_trailer_that_never_ends_is_refused(site):
    chunked = b"POST / HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n"
    endless = [
        b"GET /" + b"a" * 100_000,
        b"GET / HTTP/1.1\r\nx: " + b"a" * 100_000,
        b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * 1000,
        chunked + b"1\r\na\r\n0\r\n" + b"a: b\r\n" * 1000,
        chunked + b"1;" + b"a" * 100_000,
    ]
    site.crowd.unfinished = type(site.crowd.unfinished)(2**20, "unfinished")
    for answer in await asyncio.gather(*map(site.everything_sent_back, endless)):
        assert refusal(answer) == (431, "head_too_large")


async def test_a_head_just_within_the_limits_is_answered(site):
    headers = b"".join(b"h%02d: %b\r\n" % (n, b"a" * 300) for n in range(budgets.MAX_HEADERS - 1))
    answer = await site.everything_sent_back(b"GET / HTTP/1.1\r\n%bconnection: close\r\n\r\n" % headers)
    assert b"hello" in answer


async def test_a_request_that_stops_coming_is_refused(site, monkeypatch):
    monkeypatch.setattr(budgets, "SEND_PATIENCE", 0.1)
    for answer in await asyncio.gather(*map(site.everything_sent_back, [b"GET / HT", UPLOAD + b"x"])):
        assert refusal(answer) == (408, "too_slow")


async def test_pipelined_requests_stay_unread_until_their_turn_and_are_all_answered(site):
    site.open.clear()
    reader, _ = await site.connect(REQUEST * 3000)
    await until(lambda: site.asked)
    [connection] = site.crowd.http
    site.open.set()
    for _ in range(3000):
        assert len(connection.parser.pipeline) < 200
        await reader.readuntil(b"hello")


async def test_idle_connections_make_way_for_new_ones_and_busy_ones_do_not(site):
    site.open.clear()
    busy, _ = await site.connect(REQUEST)
    await until(lambda: site.asked)
    idle = [(await site.connect())[0] for _ in range(2 * MOST_CONNECTIONS)]
    newcomer, _ = await site.connect(REQUEST)
    assert await is_dropped(idle[0])
    await until(lambda: site.asked == 2)
    assert len(site.crowd.http) == MOST_CONNECTIONS
    site.open.set()
    for reader in busy, newcomer:
        await reader.readuntil(b"hello")


async def test_past_the_limit_on_unfinished_requests_the_oldest_is_dropped(site):
    uploads = []
    for count in range(1, 6):
        uploads.append(await site.connect(UPLOAD + b"x"))
        await until(lambda count=count: site.asked == count)
    assert await is_dropped(uploads[0][0])
    for reader, writer in uploads[1:]:
        writer.write(b"x" * 99)
        await reader.readuntil(b"hello")
    assert not site.crowd.unfinished.sizes


async def deaf_client(site):
    _, writer = await site.connect()
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    writer.transport.pause_reading()
    writer.write(REQUEST.replace(b"/", b"/large", 1))


async def test_a_client_that_reads_nothing_is_dropped(site, monkeypatch):
    monkeypatch.setattr(budgets, "READ_PATIENCE", 0.1)
    await deaf_client(site)
    await until(lambda: site.asked and not site.crowd.http)


async def test_unread_answers_are_bounded_in_all(site):
    for _ in range(6):
        await deaf_client(site)
    await until(lambda: site.asked == 6 and len(site.crowd.http) <= 2, timeout=10)
    assert 0 < sum(site.crowd.unread.sizes.values()) <= 16 * 2**20
