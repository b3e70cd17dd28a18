"""Requests to one server: credentials, refusals, and trying again."""

import asyncio
import random
import re
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from decimal import Decimal
from typing import TypeVar

import aiohttp
import msgspec
from yarl import URL

from live.client.codec import decode, encode
from live.client.credentials import Credentials, player_of
from live.client.errors import LiveError
from live.wire import BOARD_NAME, Failure

T = TypeVar("T")
Query = Mapping[str, object]

NO_QUERY: Query = {}
NETWORK_ERRORS = (aiohttp.ClientError, TimeoutError)
_CODES = {413: "too_large", 429: "rate_limited"}


def board_path(board: str, route: str = "") -> str:
    if not re.fullmatch(BOARD_NAME, board):
        raise LiveError(
            "invalid", f"board is {board!r}: expected 1 to 64 of A-Z a-z 0-9 _ . : -, a letter or digit first"
        )
    return f"/v1/boards/{board}{route}"


def family_path(board: str) -> str:
    """The path of a board, or of a family of boards such as `level-*`."""
    return board_path(board[:-1], "*") if board.endswith("*") else board_path(board)


def pause(failures: int, retry_after: float | None = None) -> float:
    """Seconds to wait: at least what the server asked, and random so that clients do not return together."""
    return (retry_after or 0) + random.uniform(0.05, min(0.1 * 2.0 ** min(failures, 10), 5))


class Transport:
    def __init__(self, url: str, credentials: Credentials, timeout: float, retry_for: float) -> None:
        self.url = URL(url)
        if self.url.scheme not in ("http", "https") or not self.url.host:
            raise ValueError("the server's URL must start with http:// or https:// and name a host")
        self.credentials = credentials
        self.timeout = timeout
        self.retry_for = retry_for
        self.closed = False
        self._session: aiohttp.ClientSession | None = None

    @property
    def session(self) -> aiohttp.ClientSession:
        if self.closed:
            raise RuntimeError("the client is closed")
        if self._session is None:
            # No limit on connections, or open views would leave none for requests.
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                timeout=aiohttp.ClientTimeout(sock_connect=self.timeout, sock_read=self.timeout),
                cookie_jar=aiohttp.DummyCookieJar(),
            )
        return self._session

    async def close(self) -> None:
        self.closed = True
        if self._session is not None:
            await self._session.close()

    async def call(
        self, kind: type[T], method: str, path: str, query: Query = NO_QUERY, body: object = None
    ) -> T:
        """Make a request that is safe to repeat."""
        data = None if body is None else encode(body)
        return await self.retrying(lambda: self.once(kind, method, path, query, data))

    async def retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        deadline = time.monotonic() + self.retry_for
        failures = 0
        while True:
            try:
                return await attempt()
            except LiveError as error:
                wait = pause(failures, error.retry_after)
                if error.retry_after is None or time.monotonic() + wait > deadline:
                    raise
            failures += 1
            await asyncio.sleep(wait)

    async def player(self, named: str | int | None = None) -> str | int:
        """The player that a call is about: the one it names, or else the token's."""
        if named is not None:
            return named
        if player := player_of(await self.retrying(self.credentials.current)):
            return player
        raise LiveError("invalid", "player is missing, and the token is not a player's")

    async def once(self, kind: type[T], method: str, path: str, query: Query, data: bytes | None) -> T:
        return await self.read(kind, await self.open(method, path, query, data))

    async def read(self, kind: type[T], response: aiohttp.ClientResponse) -> T:
        async with response:
            try:
                answer: T = decode(await response.read(), kind)
            except NETWORK_ERRORS as error:
                raise self.unreachable(error) from error
            except msgspec.DecodeError as error:
                raise self._refusal(response, b"") from error
        return answer

    async def download(self, path: str, query: Query) -> AsyncGenerator[bytes, None]:
        """A file that the server may take any time to prepare. The timeout starts with its first byte."""
        async with await self.retrying(
            lambda: self.open("GET", path, query, None, patience=None)
        ) as response:
            try:
                while chunk := await asyncio.wait_for(response.content.readany(), self.timeout):
                    yield chunk
            except NETWORK_ERRORS as error:
                raise self.unreachable(error) from error

    async def open(
        self, method: str, path: str, query: Query, data: bytes | None, patience: float | None = 0
    ) -> aiohttp.ClientResponse:
        """A successful response whose body is still to be read.

        The server may be silent for `patience` seconds more than usual, or for any time if that is None.
        """
        token = await self.credentials.current()
        try:
            return await self.open_as(token, method, path, query, data, patience)
        except LiveError as error:
            if not self.credentials.renews_after(error, token):
                raise
        return await self.open_as(await self.credentials.current(), method, path, query, data, patience)

    async def open_as(
        self, token: str, method: str, path: str, query: Query, data: bytes | None, patience: float | None = 0
    ) -> aiohttp.ClientResponse:
        silence = None if patience is None else self.timeout + patience
        timeout = aiohttp.ClientTimeout(sock_connect=self.timeout, sock_read=silence)
        headers = {"Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        try:
            response = await self.session.request(
                method,
                self.locate(path, query),
                data=data,
                headers=headers,
                timeout=timeout,
                allow_redirects=False,
            )
            if response.status < 300:
                return response
            raise self._refusal(response, await response.read())
        except NETWORK_ERRORS as error:
            raise self.unreachable(error) from error

    def locate(self, path: str, query: Query = NO_QUERY) -> URL:
        """`path` is already percent-encoded. The server's URL may have a path of its own."""
        url = self.url.with_path(self.url.raw_path.rstrip("/") + path, encoded=True)
        return url.with_query({key: _text(value) for key, value in query.items() if value is not None})

    def unreachable(self, error: Exception) -> LiveError:
        reason = str(error) or type(error).__name__
        return LiveError("unavailable", f"no answer from {self.url.origin()}: {reason}", 0)

    def _refusal(self, response: aiohttp.ClientResponse, body: bytes) -> LiveError:
        """The API's own error, or the nearest to what something else, a proxy usually, answered."""
        status, asked = response.status, response.headers.get("Retry-After", "")
        retry_after = (int(asked) if asked.isdecimal() else 0) if status == 429 or status >= 500 else None
        try:
            problem = decode(body, Failure).error
        except msgspec.DecodeError:
            code = "unavailable" if status >= 500 else _CODES.get(status, "bad_answer")
            message = f"{self.url.origin()} answered HTTP {status}, but not as a live server does"
            return LiveError(code, message, retry_after)
        return LiveError(problem.code, problem.message, retry_after, status)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return ",".join("" if item is None else _text(item) for item in value)
    return format(value, "f") if isinstance(value, Decimal) else str(value)
