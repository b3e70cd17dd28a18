"""The token that a client sends: fixed, or renewed from a function before it expires."""

import asyncio
import math
import os
import secrets
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import jwt

from live.client.errors import LiveError

TokenSource = Callable[[], Awaitable[str]]

_NEEDS_NEW_TOKEN = ("token_expired", "token_revoked", "unauthorized")
_RENEW_AFTER = 0.7
"""The share of a token's life after which the next is fetched."""


class Credentials:
    def __init__(self, token: str | TokenSource | None, timeout: float) -> None:
        self.token = None if callable(token) else token
        self._source = token if callable(token) else None
        self._timeout = timeout
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()
        self._sockets: set[asyncio.Timeout] = set()

    def assign(self, token: str | None) -> None:
        self.token, self._source = token, None

    def change_player(self, source: TokenSource) -> None:
        self.token, self._source, self._renew_at = None, source, 0
        while self._sockets:
            self._sockets.pop().reschedule(0)

    @asynccontextmanager
    async def as_this_player(self) -> AsyncIterator[None]:
        """Raises `TimeoutError` when the player changes, so that a socket is opened again as the new one."""
        async with asyncio.timeout(None) as scope:
            self._sockets.add(scope)
            try:
                yield
            finally:
                self._sockets.discard(scope)

    async def current(self) -> str:
        """The token without the line break that comes along when it is read from a file; "" for none."""
        async with self._renewing:
            # A token is thrown away if the player has changed while it was fetched.
            while self._source and time.time() >= self._renew_at:
                await self._renew(self._source)
        token = (self.token or "").strip()
        if not token.isprintable():
            raise LiveError("unauthorized", "the key or token holds a line break or a control character")
        return token

    def renews_after(self, error: LiveError, refused: str) -> bool:
        """Whether `current` will give another token than the refused one, which might cure this error."""
        if error.code not in _NEEDS_NEW_TOKEN or not refused:
            return False
        if (self.token or "").strip() != refused:
            return True
        self._renew_at = 0
        return self._source is not None

    async def _renew(self, source: TokenSource) -> None:
        try:
            async with asyncio.timeout(self._timeout):
                token = await source()
        except LiveError as error:
            # Without its status, so that nobody takes it for a refusal of the request that needed the token.
            raise LiveError(error.code, error.message, error.retry_after) from error
        except Exception as error:
            raise LiveError("unavailable", f"the token function failed: {error!r}", 0) from error
        if self._source is source:
            life = _claims(token).get("exp", math.inf) - time.time()
            # A token that seems to have expired already means a wrong clock here. The server will say when.
            self.token, self._renew_at = token, time.time() + life * _RENEW_AFTER if life > 0 else math.inf


def player_of(token: str | None) -> str | None:
    """The player that a token stands for, if it is a player's."""
    claims = _claims(token or "")
    return str(claims.get("sub", "")) if claims.get("role") == "player" else None


def _claims(token: str) -> dict[str, Any]:
    try:
        return jwt.decode(token.strip(), options={"verify_signature": False})
    except jwt.InvalidTokenError:
        return {}


def guest_secret(file: Path) -> str:
    """The secret in the file, which is made if need be. Only its owner can read it."""
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        # The file appears whole, and of two programs that start together the first one's stands.
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_hex(16))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, file)
    return file.read_text("utf-8-sig").strip()


def save(file: Path, text: str) -> None:
    """After a crash the file holds the old text or the new one, whole."""
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        draft.write(text.encode())
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(file)
