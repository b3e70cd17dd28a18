"""Making, listing and revoking tokens."""

import asyncio
import re
import secrets
from collections.abc import Callable
from hashlib import sha256
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from live import codec, wire
from live.auth.callers import ADMIN, Caller
from live.auth.gate import REVOCATION_DELAY, Claims
from live.clock import SECOND
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, names
from live.ranking.times import DAY, NEVER, Duration, bound, micros, moment
from live.record import documents
from live.service.backend import Backend
from live.service.current.access import Call
from live.wire import Link

_decode_link = msgspec.json.Decoder(Link).decode
_LONGEST = 366 * DAY
_OWN_ID = re.compile(r"[0-9a-f]{24}-([0-9]{1,10})")
"""The id of a token made here ends with its expiry, so that its revocation can be dropped then."""


async def create(call: Call, body: wire.TokenRequest) -> wire.Token:
    """Make a token."""
    caller = call.caller
    length = Duration.parse(body.ttl, "ttl").length if isinstance(body.ttl, str) else body.ttl * SECOND
    if not 0 < length <= _LONGEST:
        raise Invalid(f"ttl is {quoted(body.ttl)}: expected more than 0 seconds and at most a year")
    if not body.boards:
        raise Invalid('boards is empty: expected names, or prefixes such as "track-*"')
    if (body.role == "player") == (body.player is None):
        raise Invalid(f"player is {quoted(body.player)}: expected one for the role player, and for no other")
    for pattern in body.boards:
        if not caller.covers(pattern):
            raise Refusal(
                "forbidden", f"boards has {quoted(pattern)}: your own token does not reach that far"
            )
    expires = min(-(-(call.backend.clock.now() + int(length)) // SECOND), caller.expires // SECOND)
    name, token_id = names.cleaned(body.name) or None, f"{secrets.token_hex(12)}-{expires}"
    claims = Claims(
        body.role,
        body.boards,
        expires,
        None if body.player is None else fields.identifier(body.player),
        body.groups and [fields.identifier(group, "groups") for group in body.groups],
        name,
        token_id,
        # Nobody else could revoke a token that is not listed, so it ends with the one that made it.
        made_by=[] if name or caller.level == ADMIN else [caller.id, *caller.made_by],
    )
    if name:
        link = Link(token_id, name, body.role, body.boards, moment(expires * SECOND), claims.sub)
        await call.backend.put_document("links", token_id, codec.to_json(link), expires * SECOND)
    return wire.Token(call.gate.sign(claims), token_id, moment(expires * SECOND))


class Links(Struct):
    tokens: list[Link]


async def listed(call: Call) -> Links:
    """The named tokens that are still in force."""
    links, now = await call.backend.record.read(documents.links), moment(call.backend.clock.now())
    standing = (_decode_link(document) for document, revoked in links.items() if not revoked)
    return Links([link for link in standing if link.expires_at > now and _manages(call.caller, link)])


def _manages(caller: Caller, link: Link) -> bool:
    return all(map(caller.covers, link.boards))


class Revoked(Struct):
    revoked: bool


class RevokeQuery(Struct):
    expires_at: wire.Time | None = None
    """When a token that a backend signed runs out. Without it, its revocation is kept for ever."""


async def revoke(call: Call, id: str, query: RevokeQuery) -> Revoked:
    """End a token on every worker."""
    document = await call.backend.documents.get("links", fields.identifier(id, "id"))
    link = _decode_link(document) if document else None
    if call.caller.level < ADMIN and not (link and _manages(call.caller, link)):
        raise Refusal("not_found", f"id is {quoted(id)}: no such token is listed")
    ends = link.expires_at if link else query.expires_at
    own = _OWN_ID.fullmatch(id)
    await _revoke(call.backend, {id: micros(ends) if ends else int(own[1]) * SECOND if own else NEVER})
    return Revoked(True)


async def revoke_named(backend: Backend, concerned: Callable[[Link], bool]) -> None:
    links = map(_decode_link, await backend.record.read(documents.links))
    if ended := {link.id: micros(link.expires_at) for link in links if concerned(link)}:
        await _revoke(backend, ended)


async def _revoke(backend: Backend, expiries: dict[str, int]) -> None:
    await asyncio.gather(*(backend.put_document("revoked", id, b"1", end) for id, end in expiries.items()))
    # A token's listing goes too, since it may name a player.
    await asyncio.gather(*(backend.put_document("links", id, b"") for id in expiries))
    await asyncio.sleep(REVOCATION_DELAY)


async def session(call: Call) -> wire.Session:
    """What the caller's credential is good for."""
    caller = call.caller
    own_id = None if caller.level == ADMIN else caller.id
    where = call.backend.settings.public_url
    return wire.Session(
        caller.role, [*caller.boards], caller.name, caller.player, own_id, bound(caller.expires), where
    )


class Device(wire.Request):
    secret: Annotated[str, Meta(min_length=16, max_length=256)]


async def guest(call: Call, body: Device) -> wire.Guest:
    """Turn a device's secret into a player and a token."""
    # No key goes into the id, so guests keep their scores when the server's secrets change.
    player = wire.GUEST + sha256(b"live guest " + body.secret.encode()).hexdigest()[:24]
    expires = (call.backend.clock.now() + DAY) // SECOND
    token = call.gate.sign(Claims("player", ["*"], expires, player, guest=True))
    return wire.Guest(player, token, moment(expires * SECOND))
