"""The limits on what crosses the wire, and the kinds of value that its fields hold."""

from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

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


def takes(*types: str, **schema: Any) -> Meta:
    """The schema of a field that is decoded as it comes and checked by hand."""
    return Meta(extra_json_schema={"type": list(types), **schema})


if TYPE_CHECKING:
    # The server writes a Decimal, as a JSON number, where a float would lose digits.
    Number = int | float | Decimal
else:
    Number = Annotated[Any, takes("number")]

Order = Literal["desc", "asc"]
Keep = Literal["best", "latest", "sum"]
Ties = Literal["earliest", "shared"]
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
Id = Annotated[Any, takes("string", "integer", minLength=1, maxLength=MAX_ID)]
Score = Annotated[Any, takes("number")]
MaybeScore = Annotated[Any, takes("number", "null")]
MaybeObject = Annotated[Any, takes("object", "null")]
Scores = Annotated[Any, takes("array", "null", items={"type": ["number", "null"]}, maxItems=4)]
Text = Annotated[Any, takes("string", "null")]
Moment = Annotated[Any, takes("string", "null", format="date-time")]
Logo = Annotated[
    str, Meta(max_length=44_000, pattern=r"^data:image/(png|jpeg|webp|svg\+xml);base64,[A-Za-z0-9+/]+=*$")
]
Patterns = Annotated[list[Annotated[str, Meta(pattern=rf"^(\*|{BOARD_NAME}\*?)$")]], Meta(max_length=100)]
Ids = Annotated[list[Id], Meta(max_length=MAX_PAGE)]


class Request(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt field is refused, not ignored."""
