"""Scores as people and spreadsheets spell them: 1,234.5, 1.234,5, (7), 3½, E, 1:23.456."""

import re
import unicodedata
from decimal import Decimal

from live.errors import Invalid, quoted
from live.importing.ambiguity import Convention
from live.importing.choices import Mark
from live.ranking.scores import from_units, to_units
from live.wire import Number, Rules, Subscore

_MARKS = {".": "point", ",": "comma"}
_OTHER = {".": ",", ",": "."}
_TYPOGRAPHY = str.maketrans("−–—’′”٫٬⁄", "---''\".'/", "\u200b\u200e\u200f\ufeff")
_LEVEL_PAR = ("e", "even", "par")
_HALF = re.compile(r"(?:(\d{1,20}) +)?1/2")
_SIGNED = re.compile(r"[-+] ?(.*)|(.*?) ?-|\((.*)\)", re.DOTALL)
_PLAIN = re.compile(r"-?(?![1-9]\d?\d?\.\d{3}$)\d{1,20}\.\d{1,20}")  # Not 1.234, which may be thousands.
_DECIMAL = re.compile(r"(?=[.,]?\d)(\d{0,40})(?:([.,])(\d{0,40}))?([eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"(?!0)(\d{1,3}([.,' ])(?:\d{2,3}\2){0,9}\d{3})(?:(?!\2)([.,])(\d{1,40}))?")
_CLOCK = re.compile(r"(?:(\d{1,9}):(?=[0-5]\d:))?(\d{1,9}):([0-5]\d)(?:([.,])(\d{1,9}))?")
_LAP = re.compile(r"""()(\d{1,9})'([0-5]\d)(?:(?:([.,])|"|'')(\d{1,9}))?(?:"|'')?""")
_UNITS = re.compile(
    r"(?=\d)(?:(\d{1,9}) ?h(?:rs?)? ?)?(?:(\d{1,9}) ?(?:m|mins?|') ?)?"
    r"""(?:(\d{1,9})(?:([.,])(\d{1,9}))? ?(?:s|secs?|"|''|(?<=\D\d\d)|(?<=[.,]\d{3})))?""",
    re.IGNORECASE,
)


class Numerals:
    """Reads one column. `point_is_usual` says that the file is of a kind written with decimal points."""

    def __init__(self, field: str, column: Rules | Subscore, mark: Convention, point_is_usual: bool) -> None:
        self._field = field
        self._decimals = column.decimals
        self._timed = column.format == "time"
        self._mark = mark
        self._point_is_usual = point_is_usual

    def read(self, text: str) -> int | Decimal:
        if text.isdecimal() and len(text) < 40:
            return int(text)
        if _PLAIN.fullmatch(text):
            self._mark.shown.add("point")
            return Decimal(text)
        spelt = text.strip()
        if not spelt.isascii() and not any(char.isdigit() and not char.isdecimal() for char in spelt):
            spelt = unicodedata.normalize("NFKC", spelt.replace("″", '"').replace("½", " 1/2"))
            spelt = spelt.translate(_TYPOGRAPHY).strip()
        if spelt.casefold() in _LEVEL_PAR and not self._timed:
            return 0
        if (value := self._unsigned(spelt, text)) is not None:
            return value
        spelt = spelt.removeprefix("'")
        signed = _SIGNED.fullmatch(spelt)
        if (value := self._unsigned(signed[signed.lastindex or 0] if signed else spelt, text)) is not None:
            return value.copy_negate() if signed and spelt[0] != "+" else value
        if not spelt:
            raise Invalid(f"{self._field} is empty", self._field, "empty")
        expected = "a time such as 1:23.456, or seconds" if self._timed else "a number"
        reason = "not_a_time" if self._timed else "not_a_number"
        raise Invalid(f"{self._field} is {quoted(text)}: expected {expected}", self._field, reason)

    def _unsigned(self, spelt: str, text: str) -> Decimal | None:
        if ":" in spelt:
            return self._duration(spelt, text)
        if found := _DECIMAL.fullmatch(spelt):
            whole, mark, fraction, exponent = found.groups("")
            if len(fraction) == 3 and 0 < len(whole) < 4 and whole[0] != "0" and not exponent:
                if self._is_thousands(mark, text):
                    return Decimal(whole + fraction)
            elif fraction:
                self._mark.shown.add(_MARKS[mark])
            if exponent.startswith("E+") and int(exponent[1:]) >= 11 and 0 < len(fraction) <= 5:
                raise Invalid(
                    f"{self._field} is {quoted(text)}: a spreadsheet has cut off its last digits. "
                    "Format the column as a number and save it again"
                )
            return Decimal(f"{whole or 0}.{fraction}{exponent}")
        if found := _GROUPED.fullmatch(spelt):
            whole, separator, mark, fraction = found.groups("")
            if self._timed and separator in _MARKS and not mark:
                return None  # 1.23.456 is a mistyped lap time.
            if mark := mark or _OTHER.get(separator, ""):
                self._mark.shown.add(_MARKS[mark])
            return Decimal(f"{whole.replace(separator, '')}.{fraction}")
        if found := _HALF.fullmatch(spelt):
            return Decimal(f"{found[1] or 0}.5")
        return self._duration(spelt, text)

    def _is_thousands(self, mark: str, text: str) -> bool:
        """Whether the mark in 1.234 or 1,234 separates thousands."""
        if self._timed and not self._mark.stated:
            return False
        fits = self._decimals >= 3 if mark == "." else self._decimals < 3
        return self._mark.ask(self._field, text, plain=self._point_is_usual and fits) != _MARKS[mark]

    def _duration(self, spelt: str, text: str) -> Decimal | None:
        found = _CLOCK.fullmatch(spelt) or _LAP.fullmatch(spelt) or (self._timed and _UNITS.fullmatch(spelt))
        if not found:
            return None
        hours, minutes, seconds, mark, fraction = found.groups("")
        if not (self._timed or fraction):
            message = f"{self._field} is {quoted(text)}: expected a number, since its format is not time"
            raise Invalid(message, self._field, "not_a_number")
        if mark:
            self._mark.shown.add(_MARKS[mark])
        return Decimal(f"{(int(hours or 0) * 60 + int(minutes or 0)) * 60 + int(seconds or 0)}.{fraction}")


def typed(text: str, column: Rules | Subscore, field: str) -> int | Decimal:
    """A score on the command line, where the decimal mark is a point."""
    mark = Convention("decimal_mark", "point" if column.format == "number" else None)
    value = Numerals(field, column, mark, point_is_usual=True).read(text)
    if "," in text and not mark.shown and mark.stated and column.decimals >= 3:
        raise Invalid(
            f"{field} is {quoted(text)}: write it without a comma, and with a point before decimals"
        )
    return value


def meanings(text: str, column: Rules | Subscore, field: str, own_mark: Mark) -> list[Number]:
    """What a score typed in the console could mean: one value, or two for the typist to choose from."""
    text = text.strip()
    if column.format == "time":
        readings = [(spelt, Convention("decimal_mark")) for spelt in _with_colons(text, column.decimals)]
    else:
        settled = column.decimals >= 3 and any(_MARKS.get(char) == own_mark for char in text)
        readings = [
            (text, Convention("decimal_mark", way)) for way in ([own_mark] if settled else _MARKS.values())
        ]
    values = {Numerals(field, column, mark, True).read(spelt) for spelt, mark in readings}
    if len(values) > 1 and not column.decimals:
        values = {max(values) if max(values) > 0 else min(values)}  # 1.200 can then only be 1200.
    return [from_units(to_units(value, column.decimals, field), column.decimals) for value in sorted(values)]


def _with_colons(text: str, decimals: int) -> list[str]:
    """A phone's keypad has no colon, so 1.23.456 will do; and a stopwatch shows 1:23.45 as 1:23:45."""
    if not re.fullmatch(r"-?\d+([:.,]\d+){1,3}", text):
        return [text]
    *whole, last = re.split("[:.,]", text)
    as_seconds, as_fraction = ":".join([*whole, last]), f"{':'.join(whole)}.{last}"
    if text[-len(last) - 1] != ":":
        return [as_seconds if not decimals and ":" not in text and len(last) == 2 else as_fraction]
    if not decimals or len(whole) == 1:
        return [as_seconds]
    return [as_fraction, as_seconds] if _CLOCK.fullmatch(as_seconds.lstrip("-")) else [as_fraction]
