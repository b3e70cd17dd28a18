"""How the server says no."""

from msgspec import Struct

from live.wire.values import Number


class Problem(Struct, omit_defaults=True):
    code: str
    message: str
    field: str = ""
    """The one at fault, such as `limits.max` or `[2].name`."""
    reason: str = ""
    """Finer than the code, such as `too_high`."""
    limit: Number | None = None
    """The bound that the value passed."""


class Rejection(Struct):
    index: int
    code: str
    message: str


class Failure(Struct):
    error: Problem
