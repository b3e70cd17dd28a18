"""A rank as a player should read it."""

from decimal import ROUND_HALF_UP, Context, Decimal

from live.wire import Entry, Standing

_THREE_DIGITS = Context(prec=3, rounding=ROUND_HALF_UP)


def format_rank(entry: Entry, percentile: float | None = None) -> str:
    """`1,234` for an exact rank, and `≈4,100,000 (top 4%)` for an estimated one.

    A row of a view has no percentile of its own, so pass the view's.
    """
    if entry.rank is None:
        return ""
    if not entry.estimated:
        return f"{entry.rank:,}"
    about = f"≈{int(_THREE_DIGITS.create_decimal(entry.rank)):,}"
    if isinstance(entry, Standing):
        percentile = entry.percentile
    if percentile is None:
        return about
    share = max(100 - Decimal(str(percentile)), Decimal("0.1"))
    rounded = share.quantize(Decimal("0.1" if share < 1 else "1"), ROUND_HALF_UP)
    return f"{about} (top {rounded.normalize():f}%)"
