"""Making, listing and revoking tokens."""

import asyncio
import secrets
from hashlib import sha256
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from live import codec, wire
from live.auth.callers import ADMIN, Caller
from live.auth.gate import REVOCATION_DELAY, Claims
from live.clock import SECOND
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.ranking.times import DAY, NEVER, Duration, bound, micros, moment
from live.record import tokens
from live.service.access import Call
from live.wire import Link

_LONGEST = 366 * DAY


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
    name, token_id = body.name and fields.text(body.name, "name", wire.MAX_NAME), secrets.token_hex(12)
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
        link = codec.to_json(Link(token_id, name, body.role, body.boards, moment(expires * SECOND)))
        await call.backend.documents.put_token("links", token_id, link, expires * SECOND)
    return wire.Token(call.gate.sign(claims), token_id, moment(expires * SECOND))


class Links(Struct):
    tokens: list[Link]


async def listed(call: Call) -> Links:
    """The named tokens that are still in force."""
    documents = await call.backend.record.read(tokens.links, call.backend.clock.now())
    links = (msgspec.json.decode(document, type=Link) for document in documents)
    return Links([link for link in links if _manages(call.caller, link)])


def _manages(caller: Caller, link: Link) -> bool:
    return all(map(caller.covers, link.boards))


class Revoked(Struct):
    revoked: bool


async def revoke(call: Call, id: str) -> Revoked:
    """End a token on every worker."""
    document = await call.backend.record.read(tokens.link, fields.identifier(id, "id"))
    link = msgspec.json.decode(document, type=Link) if document else None
    if call.caller.level < ADMIN and not (link and _manages(call.caller, link)):
        raise Refusal("not_found", f"id is {quoted(id)}: no such token is listed")
    await call.backend.documents.put_token("revoked", id, b"1", micros(link.expires_at) if link else NEVER)
    await asyncio.sleep(REVOCATION_DELAY)
    return Revoked(True)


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
    player = "guest-" + sha256(b"live guest " + body.secret.encode()).hexdigest()[:24]
    expires = (call.backend.clock.now() + DAY) // SECOND
    token = call.gate.sign(Claims("player", ["*"], expires, player, guest=True))
    return wire.Guest(player, token, moment(expires * SECOND))
