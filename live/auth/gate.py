"""Turns a credential into a caller, signs tokens, and limits the rate of untrusted callers."""

import hmac
import time
from functools import lru_cache
from hashlib import sha256
from typing import Annotated, Any

import jwt
import msgspec

from live.auth.callers import ANONYMOUS, ANYONE, OWNER, PLAYER, ROLES, Caller
from live.batching import Shared, Tasks
from live.clock import SECOND, Clock
from live.errors import Refusal
from live.ranking import fields
from live.settings import Settings
from live.store.documents import Documents
from live.wire import Role

REVOCATION_DELAY = 0.25
"""Seconds for which a worker trusts its list of revoked tokens."""


class Claims(msgspec.Struct, omit_defaults=True):
    role: Role
    boards: Annotated[list[str], msgspec.Meta(max_length=100)]
    exp: Annotated[float, msgspec.Meta(ge=0, le=9e9)]
    sub: Any = None
    groups: list[Any] | None = None
    name: str | None = None
    jti: Any = None
    guest: bool = False
    made_by: list[str] = []


class _Buckets:
    """Token buckets, each held as the time at which it will be full again."""

    def __init__(self, rate: float, burst_seconds: float) -> None:
        self._rate = rate
        self._burst = burst_seconds
        self._full_at: dict[str, float] = {}
        self._swept = 0.0

    def take(self, key: str, count: int) -> None:
        now = time.monotonic()
        if now - self._swept > self._burst:
            self._swept, self._full_at = now, {key: at for key, at in self._full_at.items() if at > now}
        full_at = max(self._full_at.get(key, now), now) + count / self._rate
        if full_at - now > self._burst + 1e-6:
            limit = f"{self._rate:g} a second, and {self._rate * self._burst:g} at once"
            raise Refusal("rate_limited", f"Too many requests or submissions: the limit is {limit}")
        self._full_at[key] = full_at


class Gate:
    def __init__(self, settings: Settings, clock: Clock, documents: Documents, tasks: Tasks) -> None:
        self._clock = clock
        self._documents = documents
        self._key = settings.api_key.encode()
        self._secret = settings.token_secret
        self._read = lru_cache(100_000)(self._read_token)
        self._revoked: frozenset[str] = frozenset()
        self._version = b""
        self._trusted_until = 0.0
        self._shared: Shared[None] = Shared(tasks)
        self._players = _Buckets(settings.player_rate, 10)
        self._addresses = _Buckets(settings.address_rate, 20)

    async def caller(self, credential: bytes | None) -> Caller:
        if credential is None:
            return ANONYMOUS
        if hmac.compare_digest(credential, self._key):
            return OWNER
        caller = self._read(credential)
        await self.confirm(caller)
        return caller

    async def confirm(self, caller: Caller) -> None:
        if caller is not OWNER:
            await self.refresh()
            self.check(caller)

    def check(self, caller: Caller) -> None:
        if caller.expires <= self._clock.now():
            raise Refusal("token_expired", "The token has expired")
        if not self._revoked.isdisjoint((caller.id, *caller.made_by)):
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

    def charge(self, caller: Caller, address: str, count: int = 1) -> None:
        if caller.level == ANYONE or caller.guest:
            self._addresses.take(address, count)
        if caller.level == PLAYER:
            self._players.take(caller.player or "", count)

    def sign(self, claims: Claims) -> str:
        return jwt.encode(msgspec.to_builtins(claims), self._secret, "HS256")

    def _read_token(self, token: bytes) -> Caller:
        unchecked: Any = dict.fromkeys(("verify_exp", "verify_iat", "verify_sub", "verify_jti"), False)
        try:
            claims = msgspec.convert(jwt.decode(token, self._secret, ["HS256"], unchecked), Claims)
            return Caller(
                ROLES.index(claims.role),
                tuple(claims.boards),
                sha256(token).hexdigest()[:24]
                if claims.jti is None
                else fields.identifier(claims.jti, "jti"),
                claims.name and fields.text(claims.name, "name", 512),
                fields.identifier(claims.sub, "sub") if claims.role == "player" else None,
                tuple(fields.identifier(group, "groups") for group in claims.groups or ()),
                claims.guest,
                int(claims.exp * SECOND),
                tuple(claims.made_by),
            )
        except (msgspec.ValidationError, Refusal) as error:
            raise Refusal("unauthorized", f"The token's claims are not valid: {error}") from None
        except (jwt.InvalidTokenError, UnicodeError):
            raise Refusal(
                "unauthorized", "The credential is neither the admin key nor a valid token"
            ) from None
