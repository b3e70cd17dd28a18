"""Logging for work that is tried again until it succeeds."""

import logging
import time

from live.errors import Misconfigured, Refusal

logger = logging.getLogger(__name__)

_QUIET = 10
"""Seconds before the same trouble is logged again."""


class RetryLog:
    """Logs a lasting trouble now and then, not at every attempt."""

    def __init__(self) -> None:
        self._last: dict[str, float] = {}

    def __call__(self, error: Exception) -> None:
        now, reason = time.monotonic(), str(error)
        self._last = {reason: at for reason, at in self._last.items() if now - at < _QUIET}
        if reason not in self._last:
            self._last[reason] = now
            logger.log(
                logging.WARNING if isinstance(error, Refusal) else logging.ERROR,
                "will try again",
                extra={"reason": reason},
                exc_info=None if isinstance(error, Refusal | Misconfigured) else error,
            )
