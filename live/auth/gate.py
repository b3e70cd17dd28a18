"""What every request passes: its credential becomes a caller, whose budgets then apply."""

import hmac
import time
from functools import lru_cache

from live.auth import credentials
from live.auth.budgets import Budgets
from live.auth.callers import ANONYMOUS, OWNER, Caller
from live.auth.credentials import Claims
from live.batching import Shared, Tasks
from live.clock import Clock
from live.errors import Refusal
from live.settings import Settings
from live.store.documents import Documents

__all__ = ["REVOCATION_DELAY", "Claims", "Gate"]

REVOCATION_DELAY = 0.25
"""Seconds for which a worker trusts its list of revoked tokens."""
_TOKENS_REMEMBERED = 2048
"""More would slow every request down, by scattering what it allocates over the memory."""


class Gate:
    def __init__(self, settings: Settings, clock: Clock, documents: Documents, tasks: Tasks) -> None:
        self.budgets = Budgets(settings)
        self.charge = self.budgets.charge
        self._clock = clock
        self._documents = documents
        self._key = settings.api_key.encode()
        self._metrics_token = (settings.metrics_token or "").encode()
        self._secret = settings.token_secret
        self._keyed = hmac.new(self._secret.encode(), digestmod="sha256")
        self._read = lru_cache(_TOKENS_REMEMBERED)(self._read_token)
        self._revoked: frozenset[str] = frozenset()
        self._version = b""
        self._trusted_until = 0.0
        self._shared: Shared[None] = Shared(tasks)

    def identify(self, credential: bytes | None) -> Caller:
        """A token has yet to be confirmed."""
        if credential is None:
            return ANONYMOUS
        return OWNER if hmac.compare_digest(credential, self._key) else self._read(credential)

    async def caller(self, credential: bytes | None) -> Caller:
        await self.confirm(caller := self.identify(credential))
        return caller

    def is_metrics_token(self, credential: bytes | None) -> bool:
        return bool(credential and hmac.compare_digest(credential, self._metrics_token))

    async def confirm(self, caller: Caller) -> None:
        if not self.confirm_at_once(caller):
            await self.refresh()
            self.check(caller)

    def confirm_at_once(self, caller: Caller) -> bool:
        """False if the list of revoked tokens has to be read first."""
        if caller is OWNER or caller is ANONYMOUS:
            return True
        if time.monotonic() > self._trusted_until:
            return False
        self.check(caller)
        return True

    def check(self, caller: Caller) -> None:
        if caller.expires <= self._clock.now():
            raise Refusal("token_expired", "The token has expired")
        if self._revoked and not self._revoked.isdisjoint((caller.id, *caller.made_by)):
            raise Refusal("token_revoked", "The token has been revoked")

    async def refresh(self) -> None:
        if time.monotonic() > self._trusted_until:
            await self._shared.ask("revoked", self._read_revoked)

    async def _read_revoked(self) -> None:
        asked = time.monotonic()
        self._version, ids = await self._documents.revoked(self._version)
        if ids is not None:
            self._revoked = frozenset(map(bytes.decode, ids))
        self._trusted_until = asked + REVOCATION_DELAY

    def sign(self, claims: Claims) -> str:
        return credentials.sign(claims, self._secret)

    def _read_token(self, token: bytes) -> Caller:
        return credentials.read(token, self._keyed, self._clock.now())
