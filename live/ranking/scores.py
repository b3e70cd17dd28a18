"""Scores as whole units of their last decimal, so that no float ever decides a rank."""

from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from live.errors import Invalid, quoted
from live.wire import MAX_UNITS, Number

_EXACT = Context(prec=60)


def to_units(value: Any, decimals: int, field: str, rounding: str | None = None) -> int:
    """With `rounding`, the value is a bound rather than a score: any fraction will do."""
    kind = type(value)
    if kind is int:
        units: int = value * 10**decimals
    elif (kind is Decimal or kind is float) and (exact := Decimal(str(value))).is_finite():
        if exact and exact.adjusted() > 16:
            units = MAX_UNITS + 1
        else:
            step = Decimal(1).scaleb(-decimals)
            units = int(exact.quantize(step, rounding or ROUND_HALF_UP, _EXACT).scaleb(decimals))
            if not decimals and not rounding and units != exact:
                expected = "a whole number, since decimals is 0"
                raise Invalid(f"{field} is {quoted(value)}: expected {expected}", field, "not_whole")
    else:
        raise Invalid(f"{field} is {quoted(value)}: expected a number", field, "not_a_number")
    if abs(units) > MAX_UNITS:
        most = from_units(MAX_UNITS, decimals)
        reason, limit = ("too_high", most) if value > 0 else ("too_low", -most)
        raise Invalid(f"{field} is {quoted(value)}: expected at most ±{most}", field, reason, limit)
    return units


def from_units(units: int, decimals: int) -> Number:
    if not decimals:
        return units
    if abs(units) < 10**15:  # A float prints up to 15 digits exactly.
        return units / float(10**decimals)
    return Decimal(units).scaleb(-decimals)


def as_time(seconds: Number, decimals: int) -> str:
    """As the pages show it: `1:21.500`, `0:09` or `2:03:59`."""
    whole, point, fraction = f"{abs(Decimal(str(seconds))):.{decimals}f}".partition(".")
    minutes, rest = divmod(int(whole), 60)
    head = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{'-' * (seconds < 0)}{head}:{rest:02}{point}{fraction}"
