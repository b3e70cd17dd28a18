import pytest

from live.errors import Invalid
from live.importing.numerals import meanings
from live.wire import Rules

# A list holds the meanings that are offered; an empty one stands for a refusal.
SCORES = [
    [" 1200 ", "number", 0, 1200],
    ["1,200", "number", 0, 1200],
    ["1.200", "number", 0, 1200],
    ["1\u202f200", "number", 0, 1200],
    ["1’200", "number", 0, 1200],
    ["12,34,567", "number", 0, 1234567],
    ["１２", "number", 0, 12],
    ["١٢", "number", 0, 12],
    ["−5", "number", 0, -5],
    ["17.0", "number", 0, 17],
    ["12,5", "number", 1, 12.5],
    ["1.234,5", "number", 1, 1234.5],
    ["1,234.5", "number", 1, 1234.5],
    ["1.234", "number", 3, 1.234],
    ["1,234", "number", 3, [1.234, 1234]],
    ["1.5", "number", 0, []],
    ["12o", "number", 0, []],
    ["E", "number", 0, 0],
    ["3½", "number", 1, 3.5],
    ["1,5", "number", 1, 1.5],
    ["1M 23", "time", 0, 83],
    ["", "number", 0, []],
    ["9007199254740993", "number", 0, []],
    ["1:23.456", "time", 3, 83.456],
    ["1:23,456", "time", 3, 83.456],
    ["1.23.456", "time", 3, 83.456],
    ["1'23\"456", "time", 3, 83.456],
    ["1m 23.4s", "time", 3, 83.4],
    ["83.456", "time", 3, 83.456],
    ["1:02:03", "time", 0, 3723],
    ["1.23", "time", 0, 83],
    ["1:23:45", "time", 2, [83.45, 5025]],
    ["1:75", "time", 0, []],
]


@pytest.mark.parametrize(("text", "format", "decimals", "meant"), SCORES)
def test_a_typed_score_is_read_as_meant_or_refused(text, format, decimals, meant):
    try:
        values = meanings(text, Rules(format=format, decimals=decimals), "score", "point")
    except Invalid:
        values = []
    assert values == (meant if isinstance(meant, list) else [meant])


def test_the_typists_own_decimal_mark_settles_three_digits():
    assert meanings("1,234", Rules(decimals=3), "score", "comma") == [1.234]
    assert meanings("1.234", Rules(decimals=3), "score", "comma") == [1.234, 1234]
