import random
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

import pytest

from live.errors import Invalid
from live.ranking.scores import from_units, to_units
from live.wire import MAX_UNITS


@pytest.mark.parametrize(
    ("value", "decimals", "units"),
    [
        (3, 2, 300),
        (3.0, 0, 3),
        (1.005, 2, 101),
        (-1.005, 2, -101),
        (0.1 + 0.2, 3, 300),
        (Decimal("0E99"), 0, 0),
    ],
)
def test_a_score_is_rounded_as_it_was_written(value, decimals, units):
    assert to_units(value, decimals, "score") == units


def test_a_bound_may_have_any_fraction():
    assert [to_units(1.5, 0, "min", rounding) for rounding in (ROUND_FLOOR, ROUND_CEILING)] == [1, 2]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (1.5, "a whole number"),
        (MAX_UNITS + 1, "at most"),
        (Decimal("-1E999999"), "at most"),
        *((value, "a number") for value in (True, "1", None, float("inf"), Decimal("sNaN"))),
    ],
)
def test_what_is_no_score_is_refused_with_the_field_and_the_cause(value, cause):
    with pytest.raises(Invalid, match=f"^score is .*: expected {cause}"):
        to_units(value, 0, "score")


@pytest.mark.parametrize("decimals", [0, 1, 3, 6])
def test_every_score_is_shown_exactly(decimals):
    rng = random.Random(decimals)
    some = [rng.randint(-(2**bits) + 1, 2**bits - 1) for bits in range(1, 54) for _ in range(10)]
    for units in [*some, MAX_UNITS, -MAX_UNITS, 10**15 - 1, 10**15]:
        shown = from_units(units, decimals)
        assert Decimal(str(shown)).scaleb(decimals) == units == to_units(shown, decimals, "score")
