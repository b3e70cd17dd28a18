"""Every way the server says no. `code` is stable; `status` is the HTTP status that carries it."""

from live.wire import Number, Problem

_STATUS = {
    "unauthorized": 401,
    "token_expired": 401,
    "token_revoked": 401,
    "forbidden": 403,
    "banned": 403,
    "unknown_board": 404,
    "unranked": 404,
    "not_found": 404,
    "method_not_allowed": 405,
    "too_slow": 408,
    "cursor_expired": 410,
    "too_large": 413,
    "invalid": 422,
    "rate_limited": 429,
    "head_too_large": 431,
    "unavailable": 503,
}


class Refusal(Exception):
    """A request that is not carried out. Codes not listed above conflict with the board's state.

    The message is for programmers. A page words a refusal itself, from the `field` at fault, a `reason`
    that is finer than the code, and the `limit` that the value passed.
    """

    def __init__(
        self, code: str, message: str, field: str = "", reason: str = "", limit: Number | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.field = field
        self.reason = reason
        self.limit = limit
        self.status = _STATUS.get(code, 409)
        self.retry_after = 1 if self.status in (429, 503) else None

    def problem(self) -> Problem:
        return Problem(self.code, self.message, self.field, self.reason, self.limit)


class Invalid(Refusal):
    """The request is malformed and would be refused whatever the state."""

    def __init__(self, message: str, field: str = "", reason: str = "", limit: Number | None = None) -> None:
        super().__init__("invalid", message, field, reason, limit)

    def at(self, index: int) -> "Invalid":
        """The same fault, said of one item of an array."""
        field = self.field and f"[{index}].{self.field}"
        return Invalid(f"[{index}].{self.message}", field, self.reason, self.limit)


class Unavailable(Refusal):
    """Redis or the record cannot answer now. A write may or may not have applied."""

    def __init__(self, message: str) -> None:
        super().__init__("unavailable", message)


class Misconfigured(Exception):
    """The server must not run like this. The message names the way out."""


def unknown_board(name: str) -> Refusal:
    return Refusal("unknown_board", f"board is {quoted(name)}: there is no such board, or it is private")


def quoted(value: object) -> str:
    """A user's value as it stands in a message: escaped, and cut short."""
    if isinstance(value, str | bytes | list):
        value = value[:81]  # The rest would only be written out to be cut off.
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 80 else text[:77] + "..."
