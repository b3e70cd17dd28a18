"""Signs tokens and reads them. Whether one has expired or been revoked is for the gate to say."""

from hashlib import sha256
from typing import Annotated, Any

import jwt
import msgspec

from live.auth.callers import ROLES, Caller
from live.clock import SECOND
from live.errors import Refusal, quoted
from live.ranking import fields
from live.wire import Role

AUDIENCE = "live"
LEEWAY = 60
"""Seconds by which the clock of a backend that signs tokens may be ahead of ours."""

_Seconds = Annotated[float, msgspec.Meta(ge=0, le=9e9)]
_SIGNATURE_ONLY: Any = {f"verify_{claim}": False for claim in ("exp", "iat", "sub", "jti", "aud", "nbf")}


class Claims(msgspec.Struct, omit_defaults=True):
    role: Role
    boards: Annotated[list[str], msgspec.Meta(max_length=100)]
    exp: _Seconds
    sub: Any = None
    groups: list[Any] | None = None
    name: str | None = None
    jti: Any = None
    guest: bool = False
    made_by: list[str] = []
    aud: str | list[str] | None = None
    nbf: _Seconds | None = None


def sign(claims: Claims, secret: str) -> str:
    return jwt.encode(msgspec.to_builtins(claims), secret, "HS256")


def read(token: bytes, secret: str, now: int) -> Caller:
    try:
        claims = msgspec.convert(jwt.decode(token, secret, ["HS256"], _SIGNATURE_ONLY), Claims)
        _check_use(claims, now)
        return Caller(
            ROLES.index(claims.role),
            tuple(claims.boards),
            sha256(token).hexdigest()[:24] if claims.jti is None else fields.identifier(claims.jti, "jti"),
            claims.name and fields.text(claims.name, "name", 512),
            fields.identifier(claims.sub, "sub") if claims.role == "player" else None,
            tuple(fields.identifier(group, "groups") for group in claims.groups or ()),
            claims.guest,
            int(claims.exp * SECOND),
            tuple(claims.made_by),
        )
    except (msgspec.ValidationError, Refusal) as error:
        raise Refusal("unauthorized", f"The token's claims are not valid: {error}") from None
    except (jwt.InvalidTokenError, UnicodeError, RecursionError):
        raise Refusal("unauthorized", "The credential is neither the admin key nor a valid token") from None


def _check_use(claims: Claims, now: int) -> None:
    """A backend may sign for other services with the same secret, so a token meant for them is refused."""
    if claims.aud and AUDIENCE not in ([claims.aud] if isinstance(claims.aud, str) else claims.aud):
        raise Refusal("unauthorized", f"aud is {quoted(claims.aud)}: expected {AUDIENCE!r}, or none")
    if claims.nbf and (early := claims.nbf - now / SECOND) > LEEWAY:
        raise Refusal("unauthorized", f"nbf is {early:,.0f} seconds ahead: expected at most {LEEWAY}")
