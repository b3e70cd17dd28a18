"""Lines of output. Players choose their own names, so none reaches a terminal as it came."""

import json
import re
from decimal import ROUND_CEILING, Context, Decimal

from live.client.codec import encode
from live.ranking.scores import as_time
from live.wire import League, Number, Rules, Subscore

# Control characters, line separators, and the marks that reverse the text after them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Unsafe characters become escapes, of the kind that JSON reads back."""
    return _UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1].replace("\x7f", r"\u007f"), text)


def say(line: str) -> None:
    print(printable(line), flush=True)


def print_json(value: object) -> None:
    say(encode(value).decode())


def rank(place: int, estimated: bool, total: int = 0) -> str:
    """Such as `3`, or `≈4,100,000 (top 4.1%)`."""
    if not estimated:
        return f"{place:,}"
    if not total:
        return f"≈{place:,}"
    share = Context(prec=2, rounding=ROUND_CEILING).divide(100 * min(place, total), total)
    return f"≈{place:,} (top {share:f}%)"


def seat(league: League) -> str:
    return f"{league.tier}, cohort {league.cohort}, rank {league.rank}, {league.zone}"


def score(value: Number, column: Rules | Subscore) -> str:
    if column.format == "time":
        return as_time(value, column.decimals)
    return f"{Decimal(str(value)):,.{column.decimals}f}"
