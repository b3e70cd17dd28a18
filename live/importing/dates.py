"""Times as people and spreadsheets spell them: RFC 3339, 1/2/27 3:04 PM, 2 Jan 2027, Unix time."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from zoneinfo import ZoneInfo

from live.errors import Invalid, quoted
from live.importing.ambiguity import Convention
from live.ranking.times import moment

_CLOCK = re.compile(
    r"(?:,? (?:at )?|T)(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?|(?= ?[AP])) ?(?:([AP])\.?M\.?)?"
    r" ?(Z|UTC|GMT)?(?:([-+])(\d\d?):?([0-5]\d)?)?$",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|(?<!-)\d\d)\.?")
_NEEDLESS = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b", re.IGNORECASE
)
_SPELLINGS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %d %y", "%Y %b %d")
_UNIX = re.compile(r"\d{9,10}(\.\d+)?|(?P<millis>\d{12,13})|(?P<micros>\d{15,16})")
_SERIAL = re.compile(r"[3-6]\d{4}([.,]\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30)


class Dates:
    def __init__(self, zone: ZoneInfo, order: Convention) -> None:
        self._zone = zone
        self._order = order
        self.used_zone = False

    def read(self, text: str) -> datetime:
        try:
            written = self._as_written(text)
        except (ValueError, OverflowError):
            raise Invalid(f"at is {quoted(text)}: expected a time such as 2027-01-02 10:00:00") from None
        if written.tzinfo:
            return written
        self.used_zone = True
        local = written.replace(tzinfo=self._zone)
        if local.utcoffset() != local.replace(fold=1).utcoffset():
            raise Invalid(
                f"at is {quoted(text)}, which the clocks skipped or showed twice in {self._zone}: "
                "add its offset, such as +01:00"
            )
        return local

    def _as_written(self, text: str) -> datetime:
        if text[4:5] == "-" and text[13:14] == ":":
            with suppress(ValueError):
                return datetime.fromisoformat(text)
        text = " ".join(text.split())
        if found := _UNIX.fullmatch(text):
            return moment(int(Decimal(text) * (1 if found["micros"] else 1000 if found["millis"] else 10**6)))
        if _SERIAL.fullmatch(text):  # A spreadsheet's count of days, in a cell not formatted as a date.
            return _SERIAL_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
        if found := _CLOCK.search(text):
            return datetime.combine(self._day(text[: found.start()], text), _clock(found))
        return datetime.combine(self._day(text, text), time())

    def _day(self, day: str, text: str) -> date:
        found = _YEAR_LAST.fullmatch(day)
        if not found:
            return _spelt_out(day)
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if year < 100:
            year += 1900 if year >= 70 else 2000

        if first != second and max(first, second) <= 12:
            # Nobody puts the month first between dots.
            dotted = found[2] == "." and not self._order.stated
            way = "day-first" if dotted else self._order.ask("at", text)
        else:
            way = "day-first" if first > 12 else "month-first"
            if first != second:
                self._order.shown.add(way)
        return date(year, second, first) if way == "day-first" else date(year, first, second)


def _clock(found: re.Match[str]) -> time:
    hour, minute, second, fraction, half, utc, sign, hours, minutes = found.groups("")
    if half and not 1 <= int(hour) <= 12:
        raise ValueError(hour)
    hour = str(int(hour) % 12 + 12 * (half in "Pp")) if half else hour
    offset = f"{sign}{hours:0>2}:{minutes:0>2}" if sign else "Z" if utc else ""
    return time.fromisoformat(f"{hour:0>2}:{minute:0>2}:{second:0>2}.{fraction or 0}{offset}")


@lru_cache(maxsize=4096)
def _spelt_out(text: str) -> date:
    """A date that starts with its year or names its month."""
    words = " ".join(re.findall(r"[^-/.,\s]+", _NEEDLESS.sub("", text)))
    for spelling in _SPELLINGS:
        with suppress(ValueError):
            return datetime.strptime(words, spelling).date()
    return date.fromisoformat(text)
