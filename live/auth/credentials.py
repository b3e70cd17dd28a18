"""Signs tokens and reads them. Whether one has expired or been revoked is for the gate to say."""

import hmac
from binascii import a2b_base64, b2a_base64
from functools import lru_cache
from hashlib import sha256
from typing import Annotated, Any

import jwt
import msgspec

from live.auth.callers import Caller
from live.clock import SECOND
from live.errors import Refusal, quoted
from live.ranking import fields
from live.wire import ROLES, Role

AUDIENCE = "live"
LEEWAY = 60
"""Seconds by which the clock of a backend that signs tokens may be ahead of ours."""

_Seconds = Annotated[float, msgspec.Meta(ge=0, le=9e9)]


class Claims(msgspec.Struct, omit_defaults=True, gc=False):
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


_TO_URL, _FROM_URL = bytes.maketrans(b"+/", b"-_"), bytes.maketrans(b"-_", b"+/")
_decode_claims = msgspec.json.Decoder(Claims).decode


def sign(claims: Claims, secret: str) -> str:
    return jwt.encode(msgspec.to_builtins(claims), secret, "HS256")


def read(token: bytes, keyed: hmac.HMAC, now: int) -> Caller:
    """`keyed` is HMAC-SHA256 with the secret.

    Where each player has a token, most requests bring a new one, and `jwt.decode` takes longer than a read
    of their rank does. So the library judges only the header, which many tokens share.
    """
    token = token.removesuffix(b"=")  # Or padding would give a revoked token another id.
    signed, _, signature = token.rpartition(b".")
    header, _, payload = signed.partition(b".")
    mac = keyed.copy()
    mac.update(signed)
    try:
        if not hmac.compare_digest(b2a_base64(mac.digest())[:-2].translate(_TO_URL), signature):
            raise jwt.InvalidSignatureError
        _check_header(header)
        claims = _decode_claims(a2b_base64(payload.translate(_FROM_URL) + b"=="))
        if claims.aud or claims.nbf:
            _check_use(claims, now)
        return Caller(
            ROLES.index(claims.role),
            tuple(claims.boards),
            sha256(token).hexdigest()[:24] if claims.jti is None else fields.identifier(claims.jti, "jti"),
            claims.name and fields.text(claims.name, "name", 512),
            fields.identifier(claims.sub, "sub") if claims.role == "player" else None,
            tuple(fields.identifier(group, "groups") for group in claims.groups) if claims.groups else (),
            claims.guest,
            int(claims.exp * SECOND),
            tuple(claims.made_by),
        )
    except (msgspec.ValidationError, Refusal) as error:
        raise Refusal("unauthorized", f"The token's claims are not valid: {error}") from None
    except (jwt.InvalidTokenError, ValueError, RecursionError):
        raise Refusal("unauthorized", "The credential is neither the admin key nor a valid token") from None


@lru_cache(64)
def _check_header(header: bytes) -> None:
    if jwt.get_unverified_header(header + b".e30.").get("alg") != "HS256":
        raise jwt.InvalidAlgorithmError


def _check_use(claims: Claims, now: int) -> None:
    """A backend may sign for other services with the same secret, so a token meant for them is refused."""
    if claims.aud and AUDIENCE not in ([claims.aud] if isinstance(claims.aud, str) else claims.aud):
        raise Refusal("unauthorized", f"aud is {quoted(claims.aud)}: expected {AUDIENCE!r}, or none")
    if claims.nbf and (early := claims.nbf - now / SECOND) > LEEWAY:
        raise Refusal("unauthorized", f"nbf is {early:,.0f} seconds ahead: expected at most {LEEWAY}")
