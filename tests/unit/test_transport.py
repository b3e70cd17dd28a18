import asyncio
import logging

import pytest
import uvicorn

from live.web.transport import Http, answer_at_once
from tests.support.process import free_port
from tests.support.waiting import until

REQUEST = b"GET / HTTP/1.1\r\nhost: a\r\n\r\n"


@pytest.fixture
async def port(monkeypatch):
    """Of a server that waits 0.5 s for a request, and takes longer than that over each answer."""

    async def app(scope, receive, send):
        await asyncio.sleep(0.6)
        assert answer_at_once(send, ((b"content-type", b"text/plain"),), b"hello")

    # pytest gives every logger a handler, which uvicorn takes for an access log.
    monkeypatch.setattr(logging.getLogger("uvicorn.access"), "hasHandlers", lambda: False)
    port = free_port()
    config = uvicorn.Config(
        app, port=port, http=Http, lifespan="off", access_log=False, log_config=None, timeout_keep_alive=0.5
    )
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve())
    await until(lambda: server.started)
    yield port
    server.should_exit = True
    await serving


async def everything_sent_back(port, requests):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(requests)
    try:
        return await asyncio.wait_for(reader.read(), 20)
    finally:
        writer.close()


async def test_a_connection_that_never_asks_is_closed(port):
    assert await everything_sent_back(port, b"") == b""


async def test_slow_and_pipelined_requests_are_answered_before_an_idle_connection_is_closed(port):
    answers = await everything_sent_back(port, REQUEST * 2)
    assert answers.count(b"content-length: 5\r\n\r\nhello") == 2
