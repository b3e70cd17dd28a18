"""HTTP behind a Connection, with small limits and an app that the test controls."""

import asyncio
import json
import socket
from contextlib import suppress
from functools import partial

import pytest
import uvicorn

from live.auth import budgets
from live.web.connections import Connection, Crowd
from live.web.http import Http, followed
from tests.support.process import free_port
from tests.support.waiting import until

REQUEST = b"GET / HTTP/1.1\r\nhost: a\r\n\r\n"
UPLOAD = b"POST / HTTP/1.1\r\nhost: a\r\ncontent-length: 100\r\n\r\n"
MOST_CONNECTIONS = 8


class Site:
    """Answers once `open` is set: with "hello", or at /large with more than the kernel buffers."""

    def __init__(self, is_direct):
        self.is_direct = is_direct
        self.port = free_port()
        self.crowd = Crowd(MOST_CONNECTIONS)
        self.open = asyncio.Event()
        self.open.set()
        self.asked = 0
        self.writers = []
        self.heard = []
        self.tasks = []

    async def app(self, scope, receive, send):
        self.asked += 1
        while (await receive()).get("more_body"):
            pass
        if scope["path"] == "/stream":
            self.heard.append((await receive())["type"])
        await self.open.wait()
        body = bytes(12 * 2**20) if scope["path"] == "/large" else b"hello"
        await send(
            {
                "type": "http.response.start",
                "status": 200,
                "headers": [(b"content-length", b"%d" % len(body))],
            }
        )
        await send({"type": "http.response.body", "body": body})

    def take_whole(self, method, url, headers, client, body, respond):
        async def answer():
            self.asked += 1
            await self.open.wait()
            respond(bytes(12 * 2**20) if url == b"/large" else body or b"hello", 200, ())

        if self.is_direct:
            self.tasks.append(asyncio.create_task(answer()))
        return self.is_direct

    async def connect(self, data=b""):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        self.writers.append(writer)
        writer.write(data)
        return reader, writer

    async def everything_sent_back(self, data):
        reader, _ = await self.connect(data)
        return await asyncio.wait_for(reader.read(), 20)


@pytest.fixture(params=[True, False], ids=["direct", "asgi"])
async def site(request, monkeypatch):
    monkeypatch.setattr(budgets, "MAX_UNFINISHED_IN_ALL", 4 * budgets.MAX_HEAD)
    monkeypatch.setattr(budgets, "MAX_UNREAD_IN_ALL", 16 * 2**20)
    site = Site(request.param)
    http = partial(Connection, site.crowd, partial(Http, site.take_whole))
    site.config = uvicorn.Config(
        followed(site.app), port=site.port, http=http, interface="asgi3", lifespan="off", log_config=None
    )
    site.config.timeout_keep_alive = 60
    server = site.server = uvicorn.Server(site.config)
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


async def test_an_idle_connection_is_closed_but_not_one_that_waits_for_its_answers(site, monkeypatch):
    monkeypatch.setattr(budgets, "IDLE_PATIENCE", 0.1)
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
        assert connection.parser._heads - connection.parser._answered < 200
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


async def test_a_request_that_follows_one_being_answered_waits_its_turn(site):
    site.open.clear()
    reader, writer = await site.connect(REQUEST)
    await until(lambda: site.asked)
    [connection] = site.crowd.http
    writer.write(REQUEST.replace(b"/", b"/large", 1))
    await until(lambda: not connection.reading)
    assert site.asked == 1
    site.open.set()
    assert b"content-length: 5\r\n" in await reader.readuntil(b"hello")
    assert b"content-length: %d\r\n" % (12 * 2**20) in await reader.readuntil(b"\r\n\r\n")


async def test_a_server_that_stops_first_answers_what_it_has_taken(site):
    site.open.clear()
    reader, _ = await site.connect(REQUEST)
    idle, _ = await site.connect()
    await until(lambda: site.asked and len(site.crowd.http) == 2)
    site.server.should_exit = True
    assert await is_dropped(idle)
    site.open.set()
    answer = await reader.read()
    assert b"connection: close" in answer and answer.endswith(b"hello")


async def test_a_stream_hears_that_its_client_has_gone_though_another_request_follows_it(site):
    await site.connect(REQUEST.replace(b"/", b"/stream", 1) + REQUEST)
    await until(lambda: site.asked)
    [connection] = site.crowd.http
    connection.abort()
    await until(lambda: site.heard == ["http.disconnect"])


async def test_a_malformed_request_after_a_whole_one_ends_the_connection(site):
    reader, writer = await site.connect(REQUEST)
    await reader.readuntil(b"hello")
    writer.write(b"POST / HTTP/1.1\r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\nab")
    assert (await reader.read()).startswith(b"HTTP/1.1 400")
    assert site.asked == 1
