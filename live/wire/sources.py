"""What a derived board is made from, and the parts of its entries."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from live.wire.values import BOARD_NAME, MAX_ID, Count, Number

Tiebreak = Literal["countback", "latest"]
Points = Annotated[tuple[int | float, ...], Meta(max_length=1000)] | Literal["place"]
Missing = int | float | Literal["last"] | None


class Sources(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    """What a derived board is made from."""

    boards: Annotated[
        tuple[Annotated[str, Meta(pattern=rf"^{BOARD_NAME}\*?$")], ...], Meta(min_length=1, max_length=1000)
    ]
    points: Points = ()
    best: Count | None = None
    by: Literal["player", "group"] = "player"
    drop: Annotated[int, Meta(ge=0, le=10**9)] = 0
    missing: Missing = None
    split: bool = False
    tiebreak: Annotated[tuple[Tiebreak, ...], Meta(max_length=2)] | None = None
    groups: Annotated[
        tuple[Annotated[str, Meta(min_length=1, max_length=MAX_ID)], ...], Meta(max_length=1000)
    ] = ()
    last: Annotated[int, Meta(ge=1, le=366)] | None = None


class Source(Struct, frozen=True):
    board: str
    title: str


class Part(Struct, omit_defaults=True):
    board: str
    """A source, or for a penalty or a bonus the derived board itself."""
    value: Number
    dropped: bool
    player: str | None = None
    """The member who earned it, where the entries are groups."""
    period: str | None = None
    """The source's, on a board with `from.last`."""
    missed: bool = False
    """The value is that of `from.missing`."""
    id: str | None = None
    """Of a penalty or a bonus, as is `reason`."""
    reason: str | None = None


class PartList(Struct):
    period: str
    player: str
    parts: list[Part]
    next: str | None


class AdjustmentInfo(Struct):
    """A penalty or a bonus."""

    id: str
    player: str
    period: str
    amount: Number
    reason: str
    withdrawn: bool
