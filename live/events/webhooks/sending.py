"""One signed request to a webhook's receiver. No error that leaves here holds the URL or the secret."""

import asyncio
import hmac
import secrets
import socket
import time
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, NamedTuple, Self

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from live import __version__
from live.events.tables.webhook_rows import Delivery, Webhook
from live.events.webhooks import answers, destinations, messages
from live.wire import FeedEvent, Rules

_PATIENCE = 15
_SECRET = "whsec_"


class Attempt(NamedTuple):
    delivery: Delivery
    advice: answers.Advice

    @property
    def is_last(self) -> bool:
        """Whether the event needs no further try."""
        return self.delivery.ok or self.advice.is_unwanted


def new_secret() -> str:
    return _SECRET + b64encode(secrets.token_bytes(32)).decode()


def signed_headers(secret: str, event: str, body: bytes) -> dict[str, str]:
    """As Standard Webhooks defines them."""
    now = str(int(time.time()))
    digest = hmac.digest(b64decode(secret.removeprefix(_SECRET)), f"{event}.{now}.".encode() + body, "sha256")
    return {
        "webhook-id": event,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{b64encode(digest).decode()}",
    }


class _Resolver(AbstractResolver):
    """Has its own thread, so a name that is slow to resolve takes none from Redis or other webhooks."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "resolver")

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await asyncio.wrap_future(
            self._thread.submit(socket.getaddrinfo, host, port, family, socket.SOCK_STREAM)
        )
        numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=str(at[0]), port=port, family=kind, proto=proto, flags=numeric)
            for kind, _, proto, _, at in found
        ]

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


class Sender:
    """Sends for one webhook, one event at a time, and keeps its connection in between."""

    def __init__(self) -> None:
        self._resolver = _Resolver()
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        """By whether they may reach only public addresses."""
        self._refused_address = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._resolver.close()
        for session in self._sessions.values():
            await session.close()

    def _public_socket(self, address: Any) -> socket.socket:
        """Is given the very address that the socket will connect to, whatever its name resolved to before."""
        family, kind, protocol, _, (host, *_) = address
        if not destinations.is_public(host):
            self._refused_address = True
            raise PermissionError("not a public address")
        return socket.socket(family, kind, protocol)

    def _session(self, only_public: bool) -> aiohttp.ClientSession:
        if only_public not in self._sessions:
            self._sessions[only_public] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    resolver=self._resolver, socket_factory=self._public_socket if only_public else None
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"User-Agent": f"live/{__version__}", "Content-Type": "application/json"},
                timeout=aiohttp.ClientTimeout(total=_PATIENCE),
                auto_decompress=False,
            )
        return self._sessions[only_public]

    async def send(self, webhook: Webhook, event: FeedEvent, rules: Rules | None, at: datetime) -> Attempt:
        body = messages.body(webhook.format, event, rules or Rules())
        headers = signed_headers(webhook.secret, event.id, body)
        session = self._session(only_public=bool(webhook.made_by))
        status, error, advice, self._refused_address = None, None, answers.Advice(), False
        try:
            async with session.post(webhook.url, data=body, headers=headers, allow_redirects=False) as answer:
                status, advice = answer.status, answers.advice(webhook, answer.status, answer.headers)
            if not 200 <= status < 300:
                note = ", and redirects are not followed" if 300 <= status < 400 else ""
                error = f"It answered {status}{note}"
        except (aiohttp.ClientError, OSError, ValueError) as trouble:
            error = self._cause(trouble)
        return Attempt(Delivery(event.id, event.type, at, not error, status, error), advice)

    def _cause(self, trouble: Exception) -> str:
        match trouble:
            case TimeoutError():
                return f"It did not answer within {_PATIENCE} seconds"
            case aiohttp.ClientConnectorDNSError():
                return "Its name could not be found"
            case aiohttp.ClientSSLError():
                return "TLS failed: its certificate may not be valid"
            case aiohttp.ClientConnectorError() if self._refused_address:
                return "Its address is not public, and only the admin key may name such a one"
            case aiohttp.ClientConnectorError():
                return "It could not be connected to"
            case ValueError():
                return "Its URL cannot be used"
        return "It closed the connection, or did not answer in HTTP"
