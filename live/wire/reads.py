"""What can be read about a board besides its entries."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from live.wire.values import (
    Audience,
    Number,
    Window,
)


class Change(Struct, omit_defaults=True):
    score: Number | None
    at: datetime | None
    recorded_at: datetime
    subscores: list[Number | None] | None = None
    overflow: bool = False


class History(Struct):
    period: str
    player: str
    changes: list[Change]
    next: str | None


class Bucket(Struct):
    min: Number
    max: Number
    count: int


class Histogram(Struct):
    period: str
    total: int
    buckets: list[Bucket]


class GroupSize(Struct):
    group: str
    total: int


class GroupList(Struct):
    period: str
    groups: list[GroupSize]
    next: str | None


class PeriodInfo(Struct):
    window: Window
    period: str
    starts_at: datetime | None
    ends_at: datetime | None
    state: Literal["upcoming", "open", "closing", "final"]
    undecided: bool


class PeriodList(Struct):
    now: datetime
    periods: list[PeriodInfo]


class Scope(Struct, frozen=True, kw_only=True):
    """Which of a board's rankings a read is about."""

    window: Window | None = None
    period: str | None = None
    group: str | None = None
    cohort_of: str | None = None
    audience: Audience = None


class FeedEvent(Struct):
    id: str
    type: str
    timestamp: datetime
    data: dict[str, Any]


class FeedPage(Struct):
    events: list[FeedEvent]
    next: str
