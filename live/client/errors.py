"""The one error that the client raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class LiveError(Exception):
    """A request that was not carried out or, with the code `unavailable`, whose fate is unknown.

    `code` is the API's, or `bad_answer` for an answer that is not a live server's. `retry_after` is
    the seconds to wait if trying again can help, and None if it cannot. `status` is the HTTP status
    with which the server itself refused this very request.
    """

    def __init__(
        self, code: str, message: str, retry_after: float | None = None, status: int | None = None
    ) -> None:
        super().__init__(code, message, retry_after, status)
        self.code = code
        self.message = message
        self.retry_after = retry_after
        self.status = status

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


@contextmanager
def ignoring(code: str) -> Iterator[None]:
    """Like `contextlib.suppress`, for a `LiveError` with this code."""
    try:
        yield
    except LiveError as error:
        if error.code != code:
            raise
