"""A player's result, as reads and views give it."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from live.wire.values import (
    Number,
    Zone,
)

AheadBy = Literal["parts", "countback", "latest", "earliest"]


class Entry(Struct, omit_defaults=True, gc=False):
    """A player's result. A row of a view has no `rank`; in a diff it has an `index`."""

    player: str
    score: Number
    at: datetime
    rank: int | None = None
    name: str | None = None
    subscores: list[Number | None] | None = None
    meta: dict[str, Any] | None = None
    global_rank: int | None = None
    index: int | None = None
    estimated: bool = False
    rank_range: tuple[int, int] | None = None
    parts: dict[str, Number] | None = None
    dropped: list[str] | None = None
    overflow: bool = False
    """The score is a derived total that lies past the exact range."""
    zone: Zone | None = None
    """In a league's cohort, where this rank takes the player."""
    replay: bool = False
    missed: list[str] | None = None
    """The sources whose part is that of `from.missing`."""
    ahead_by: AheadBy | None = None
    """On a derived board, why it is ahead of the next entry of the list, unless its score is better."""


class Standing(Entry, kw_only=True):
    period: str
    total: int
    percentile: float | None = None
    frozen: bool = False


class Prospect(Struct, omit_defaults=True):
    """Where a score would stand."""

    rank: int
    score: Number
    period: str
    total: int
    percentile: float
    estimated: bool = False
    rank_range: tuple[int, int] | None = None


class Page(Struct):
    period: str
    total: int
    entries: list[Entry]
    next: str | None = None


class Matches(Page):
    more: bool = False
    """Whether more players may match than `total` counts."""


class PlayerStandings(Struct, omit_defaults=True):
    player: str
    boards: dict[str, Standing | None]
    families: list[str] = []
    """For a host who has named no boards: the families whose rosters have the player."""
    next: str | None = None
