"""Tokens, and who holds one."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from live.wire.values import (
    Id,
    Patterns,
    Request,
    Role,
)


class TokenRequest(Request):
    role: Role
    boards: Patterns
    player: Id = None
    groups: Annotated[list[Id], Meta(max_length=64)] | None = None
    ttl: int | float | str = 3600
    name: Annotated[str, Meta(max_length=100)] | None = None


class Token(Struct):
    token: str
    id: str
    expires_at: datetime


class Link(Struct, omit_defaults=True):
    """A named token, as listed."""

    id: str
    name: str
    role: Role
    boards: list[str]
    expires_at: datetime
    player: str | None = None


class Guest(Struct):
    player: str
    token: str
    expires_at: datetime


class Session(Struct):
    role: str
    boards: list[str]
    name: str | None
    player: str | None
    id: str | None
    expires_at: datetime | None
    public_url: str | None
