"""The types that cross the wire, and the limits on them. `/openapi.json` is generated from these."""

from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct, field

MAX_BODY = 16 * 2**20
MAX_FRAME = 2**20
MAX_UNTRUSTED = 256 * 2**10
"""A body or frame from a caller who may not write arrays."""
MAX_ARRAY = 10_000
MAX_ID = 128
MAX_NAME = 512
MAX_META = 1024
MAX_META_DEPTH = 8
MAX_REPLAY = 2**20
MAX_PARTS = 32
"""With more sources than this, a derived board's entries have no `parts`."""
MAX_GROUPS = 8
MAX_PAGE = 1000
MAX_RADIUS = 100
MAX_VIEWS = 100
MAX_UNITS = 2**53 - 1
MAX_AHEAD = 300
"""Seconds that `at` may lie in the future."""
GUEST = "guest-"
"""Starts a guest's id."""
ERASED = "erased-"
"""Starts the id of the row that an erased player leaves in a final period."""
BOARD_NAME = r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}"


def _takes(*types: str, **schema: Any) -> Meta:
    """The schema of a field that is decoded as it comes and checked by hand."""
    return Meta(extra_json_schema={"type": list(types), **schema})


if TYPE_CHECKING:
    # The server writes a Decimal, as a JSON number, where a float would lose digits.
    Number = int | float | Decimal
else:
    Number = Annotated[Any, _takes("number")]

Order = Literal["desc", "asc"]
Format = Literal["number", "time"]
Window = Literal["all", "daily", "weekly", "monthly", "season"]
Role = Literal["viewer", "player", "submitter", "host"]
ROLES = ("anonymous", "viewer", "player", "submitter", "host", "admin")
"""Every kind of caller, by level."""
Zone = Literal["promote", "stay", "relegate"]
Audience = Literal["public"] | None
Time = Annotated[datetime, Meta(tz=True)]
Decimals = Annotated[int, Meta(ge=0, le=6)]
Count = Annotated[int, Meta(ge=1, le=10**9)]
Limit = Annotated[int, Meta(ge=1, le=MAX_PAGE)]
Place = Annotated[int, Meta(ge=1, le=10**12)]
Radius = Annotated[int, Meta(ge=0, le=MAX_RADIUS)]
Id = Annotated[Any, _takes("string", "integer", minLength=1, maxLength=MAX_ID)]
Score = Annotated[Any, _takes("number")]
MaybeScore = Annotated[Any, _takes("number", "null")]
MaybeObject = Annotated[Any, _takes("object", "null")]
Scores = Annotated[Any, _takes("array", "null", items={"type": ["number", "null"]}, maxItems=4)]
Text = Annotated[Any, _takes("string", "null")]
Moment = Annotated[Any, _takes("string", "null", format="date-time")]
Logo = Annotated[
    str, Meta(max_length=44_000, pattern=r"^data:image/(png|jpeg|webp|svg\+xml);base64,[A-Za-z0-9+/]+=*$")
]
Patterns = Annotated[list[Annotated[str, Meta(pattern=rf"^(\*|{BOARD_NAME}\*?)$")]], Meta(max_length=100)]
Ids = Annotated[list[Id], Meta(max_length=MAX_PAGE)]


class Request(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt field is refused, not ignored."""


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


class Sources(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    """What a derived board is made from."""

    boards: Annotated[
        tuple[Annotated[str, Meta(pattern=rf"^{BOARD_NAME}\*?$")], ...], Meta(min_length=1, max_length=1000)
    ]
    points: Annotated[tuple[int | float, ...], Meta(max_length=1000)] = ()
    best: Count | None = None
    by: Literal["player", "group"] = "player"


class LeagueRules(Struct, forbid_unknown_fields=True, frozen=True):
    size: Annotated[int, Meta(ge=2, le=1000)]
    tiers: Annotated[
        tuple[Annotated[str, Meta(min_length=1, max_length=32)], ...], Meta(min_length=1, max_length=32)
    ]
    promote: Annotated[int, Meta(ge=0)] = 0
    relegate: Annotated[int, Meta(ge=0)] = 0


class Notify(Struct, forbid_unknown_fields=True, frozen=True):
    top: Annotated[int, Meta(ge=1, le=1000)]


class Replays(Struct, forbid_unknown_fields=True, frozen=True):
    top: Annotated[int, Meta(ge=1, le=1000)]


class Rules(Struct, forbid_unknown_fields=True, frozen=True, kw_only=True):
    """What can be set on a board."""

    title: str = ""
    logo: Logo | None = None
    public: bool = False
    concealed: bool = False
    """Kept from spectators and viewers for now, as an event's rounds are during its finale."""
    order: Order = "desc"
    keep: Literal["best", "latest", "sum"] = "best"
    decimals: Decimals = 0
    format: Format = "number"
    subscores: Annotated[tuple[Subscore, ...], Meta(max_length=4)] = ()
    ties: Literal["earliest", "shared"] = "earliest"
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


class Source(Struct, frozen=True):
    board: str
    title: str


class BoardInfo(Rules, forbid_unknown_fields=False, frozen=True, kw_only=True):
    board: str
    frozen: bool = False
    resharding: bool = False
    sources: tuple[Source, ...] = ()


class BoardList(Struct, omit_defaults=True):
    boards: list[BoardInfo]
    next: str | None
    families: list[str] = []
    """Those that any of these boards belongs to."""


class Submission(Request, gc=False):
    player: Id
    score: Score
    name: Text = None
    subscores: Scores = None
    groups: Annotated[Any, _takes("array", "null", items={"type": "string"}, maxItems=MAX_GROUPS)] = None
    meta: MaybeObject = None
    at: Moment = None
    id: Annotated[Any, _takes("string", "integer", "null")] = None
    board: Text = None
    source: Text = None
    sequence: Annotated[Any, _takes("integer", "null", minimum=0)] = None


class Bare(Request, gc=False):
    """The commonest submission. The decoder checks all of it, so an array of these needs no Python loop."""

    player: Annotated[str, Meta(min_length=1, max_length=MAX_ID)]
    score: Annotated[int, Meta(ge=-MAX_UNITS, le=MAX_UNITS)]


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


class Problem(Struct):
    code: str
    message: str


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


class Rejection(Struct):
    index: int
    code: str
    message: str


class Receipt(Struct, omit_defaults=True):
    accepted: int
    rejected: list[Rejection]
    results: list[Outcome] | None = None


class Page(Struct):
    period: str
    total: int
    entries: list[Entry]
    next: str | None = None


class PlayerStandings(Struct, omit_defaults=True):
    player: str
    boards: dict[str, Standing | None]
    families: list[str] = []
    """For a host who has named no boards: the families whose rosters have the player."""
    next: str | None = None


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


class FeedEvent(Struct):
    id: str
    type: str
    timestamp: datetime
    data: dict[str, Any]


class FeedPage(Struct):
    events: list[FeedEvent]
    next: str


class Failure(Struct):
    error: Problem
