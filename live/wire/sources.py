"""What a derived board is made from, and the parts of its entries."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from live.wire.values import BOARD_NAME, Count, Number


class Sources(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    """What a derived board is made from."""

    boards: Annotated[
        tuple[Annotated[str, Meta(pattern=rf"^{BOARD_NAME}\*?$")], ...], Meta(min_length=1, max_length=1000)
    ]
    points: Annotated[tuple[int | float, ...], Meta(max_length=1000)] = ()
    best: Count | None = None
    by: Literal["player", "group"] = "player"


class Source(Struct, frozen=True):
    board: str
    title: str


class Part(Struct, omit_defaults=True):
    board: str
    value: Number
    dropped: bool
    player: str | None = None
    """The member who earned it, where the entries are groups."""


class PartList(Struct):
    period: str
    player: str
    parts: list[Part]
    next: str | None
