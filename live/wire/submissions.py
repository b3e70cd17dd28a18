"""A submission, and what becomes of it."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from live.wire.problems import Problem, Rejection
from live.wire.values import (
    MAX_GROUPS,
    MAX_ID,
    MAX_UNITS,
    Id,
    MaybeObject,
    Moment,
    Number,
    Request,
    Score,
    Scores,
    Text,
    Zone,
    takes,
)


class Submission(Request, gc=False):
    player: Id
    score: Score
    name: Text = None
    subscores: Scores = None
    groups: Annotated[Any, takes("array", "null", items={"type": "string"}, maxItems=MAX_GROUPS)] = None
    meta: MaybeObject = None
    at: Moment = None
    id: Annotated[Any, takes("string", "integer", "null")] = None
    board: Text = None
    source: Text = None
    sequence: Annotated[Any, takes("integer", "null", minimum=0)] = None


class Bare(Request, gc=False):
    """The commonest submission. The decoder checks all of it, so an array of these needs no Python loop."""

    player: Annotated[str, Meta(min_length=1, max_length=MAX_ID)]
    score: Annotated[int, Meta(ge=-MAX_UNITS, le=MAX_UNITS)]


class Previous(Struct, omit_defaults=True, gc=False):
    """Where the player stood before a submission."""

    score: Number
    rank: int | None = None
    estimated: bool = False
    rank_range: tuple[int, int] | None = None


class League(Struct):
    tier: str
    cohort: str
    rank: int
    zone: Zone


class Outcome(Struct, omit_defaults=True, gc=False):
    """What became of one submission, and the player's entry if they have one."""

    status: Literal["applied", "unchanged", "duplicate", "held", "rejected"]
    player: str
    score: Number | None = None
    at: datetime | None = None
    rank: int | None = None
    name: str | None = None
    subscores: list[Number | None] | None = None
    meta: dict[str, Any] | None = None
    code: str | None = None
    log_id: str | None = None
    previous: Previous | None = None
    held: bool = False
    """Of a duplicate: the first is still held."""
    league: League | None = None
    estimated: bool = False
    rank_range: tuple[int, int] | None = None
    replay_key: str | None = None
    """On a board with `replays`, what to upload this submission's under."""
    warning: Problem | None = None
    """What was left out of a submission that went through without it."""


class Kept(Struct):
    """What became of a replay."""

    kept: bool


class Receipt(Struct, omit_defaults=True):
    accepted: int
    rejected: list[Rejection]
    results: list[Outcome] | None = None
