"""The time, in microseconds since 1970, as Redis tells it, and ids that sort by it."""

import os
import time
from itertools import count

SECOND = 1_000_000


class Clock:
    """This host's clock, corrected so that all hosts on one Redis agree."""

    _offset = 0
    _last_stamp = 0
    _stamped_at = 0

    def now(self) -> int:
        return time.time_ns() // 1000 + self._offset

    def stamp(self, count: int = 1) -> int:
        """Reserve `count` consecutive times and return the first.

        Stamps rise, so that they keep the order of arrival. Only a clock that is set back by more than
        a second takes them along.
        """
        now = self.now()
        first = now if now < self._stamped_at - SECOND else max(now, self._last_stamp + 1)
        self._last_stamp, self._stamped_at = first + count - 1, now
        return first

    def give_back(self, first: int, count: int) -> None:
        """Free the stamps of work that was refused, so that it cannot push later ones ahead of the clock."""
        if self._last_stamp == first + count - 1:
            self._last_stamp = first - 1

    def correct(self, redis_time: int, asked_ns: int, answered_ns: int) -> None:
        """Move only as far as the round trip proves necessary, so a slow reply adds no error."""
        least, most = redis_time - answered_ns // 1000, redis_time - asked_ns // 1000
        self._offset = min(max(self._offset, least), most)


class Ids:
    """Ids for held scores, lines of the audit log and locks: a time, this process' random name, a count."""

    def __init__(self) -> None:
        self._process = os.urandom(8).hex()
        self._numbers = count()

    def new(self, at: int) -> str:
        return f"{at:014x}{self._process}{next(self._numbers):x}"

    @staticmethod
    def time_of(made: str) -> int:
        return int(made[:14], 16)
