"""The time, in microseconds since 1970, as Redis tells it."""

import time

SECOND = 1_000_000


class Clock:
    """This host's clock, corrected so that all hosts on one Redis agree."""

    _offset = 0
    _last = 0

    def now(self) -> int:
        return time.time_ns() // 1000 + self._offset

    def stamp(self, count: int = 1) -> int:
        """Reserve `count` consecutive times and return the first. Stamps never repeat or go back."""
        first = max(self.now(), self._last + 1)
        self._last = first + count - 1
        return first

    def correct(self, redis_time: int, asked_ns: int, answered_ns: int) -> None:
        """Move only as far as the round trip proves necessary, so a slow reply adds no error."""
        least, most = redis_time - answered_ns // 1000, redis_time - asked_ns // 1000
        self._offset = min(max(self._offset, least), most)
