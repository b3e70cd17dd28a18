"""What can be set on a board."""

from typing import Annotated

from msgspec import Meta, Struct, field

from live.wire.sources import Source, Sources
from live.wire.values import (
    BOARD_NAME,
    MAX_ID,
    MAX_NAME,
    Count,
    Decimals,
    Format,
    Keep,
    Logo,
    Order,
    Ties,
    Time,
    Window,
)


class Subscore(Struct, forbid_unknown_fields=True, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=64)]
    order: Order = "desc"
    decimals: Decimals = 0
    format: Format = "number"


class Season(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    start: Time | None = None
    every: str | None = None
    cron: Annotated[str, Meta(max_length=200)] | None = None


class Limits(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    min: int | float | None = None
    max: int | float | None = None
    max_gain: int | float | None = None
    per_minute: Count | None = None


class Names(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    """Limits on the names that players give themselves."""

    max: Annotated[int, Meta(ge=1, le=MAX_NAME)] | None = None
    deny: Annotated[tuple[Annotated[str, Meta(min_length=1, max_length=64)], ...], Meta(max_length=1000)] = ()


_Places = Annotated[int, Meta(ge=0)]
Moves = _Places | Annotated[tuple[_Places, ...], Meta(max_length=32)]
"""How many places of a cohort change tier: one number, or one for each tier."""


class LeagueRules(Struct, forbid_unknown_fields=True, frozen=True):
    size: Annotated[int, Meta(ge=2, le=1000)]
    tiers: Annotated[
        tuple[Annotated[str, Meta(min_length=1, max_length=32)], ...], Meta(min_length=1, max_length=32)
    ]
    promote: Moves = 0
    relegate: Moves = 0
    min_score: int | float | None = None
    """The worst score that goes up."""
    merged: dict[str, str] | None = None
    """For each tier that has been dropped, the one that its players go to."""


class Notify(Struct, forbid_unknown_fields=True, frozen=True):
    top: Annotated[int, Meta(ge=1, le=1000)]


class Replays(Struct, forbid_unknown_fields=True, frozen=True):
    top: Annotated[int, Meta(ge=1, le=1000)]


class Rules(Struct, forbid_unknown_fields=True, frozen=True, kw_only=True):
    """What can be set on a board."""

    title: str = ""
    logo: Logo | None = None
    accent: Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}$")] | None = None
    """The colour of the audience's pages, unless their address gives another."""
    public: bool = False
    concealed: bool = False
    """Kept from spectators and viewers for now, as an event's rounds are during its finale."""
    order: Order = "desc"
    keep: Keep = "best"
    decimals: Decimals = 0
    format: Format = "number"
    subscores: Annotated[tuple[Subscore, ...], Meta(max_length=4)] = ()
    ties: Ties = "earliest"
    windows: Annotated[tuple[Window, ...], Meta(min_length=1, max_length=5)] = ("all",)
    timezone: Annotated[str, Meta(max_length=64)] = "UTC"
    season: Season = Season()
    grace: str = "PT5M"
    dedupe_for: str = "PT1H"
    shards: Annotated[int, Meta(ge=1, le=256)] = 1
    exact_top: Annotated[int, Meta(ge=100, le=1_000_000)] | None = None
    history: bool = True
    from_: Sources | None = field(default=None, name="from")
    current: Annotated[str, Meta(pattern=rf"^{BOARD_NAME}$")] | None = None
    """The source that is being played now, which an event's links lead to."""
    league: LeagueRules | None = None
    open_groups: Annotated[
        tuple[Annotated[str, Meta(min_length=1, max_length=MAX_ID)], ...], Meta(max_length=1000)
    ] = ()
    notify: Notify | None = None
    replays: Replays | None = None
    player_submit: bool = False
    guests: bool = False
    guest_limit: Count = 1_000_000
    names: Names = Names()
    limits: Limits = Limits()
    opens_at: Time | None = None
    closes_at: Time | None = None
    max_attempts: Count | None = None
    freeze_at: Time | None = None


class BoardInfo(Rules, forbid_unknown_fields=False, frozen=True, kw_only=True):
    board: str
    frozen: bool = False
    resharding: bool = False
    sources: tuple[Source, ...] = ()
    adjusted: bool = False
    """Whether entries may have a part under the board's own name: their penalties and bonuses."""


class BoardList(Struct, omit_defaults=True):
    boards: list[BoardInfo]
    next: str | None
    families: list[str] = []
    """Those that any of these boards belongs to."""
