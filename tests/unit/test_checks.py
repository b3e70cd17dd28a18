import pytest

from live.clock import SECOND
from live.errors import Invalid
from live.ranking import checks
from live.ranking.times import moment
from live.wire import Limits, Rules
from tests.unit.boards import NOON

DAY = 86400 * SECOND
SOURCES = {"boards": ["round-*"]}


def rules_with(base=None, /, **patch):
    return checks.patched(base or Rules(), patch, NOON)


def test_a_patch_keeps_the_fields_that_it_leaves_out_and_replaces_an_object_whole():
    rules = rules_with(rules_with(title="Cup", limits={"min": 1}), limits={"max": 9})
    assert (rules.title, rules.limits) == ("Cup", Limits(max=9))


@pytest.mark.parametrize("nothing", [None, ""])
def test_nothing_clears_an_optional_field_and_leaves_any_other(nothing):
    before = rules_with(title="Cup", max_attempts=3, order="asc")
    assert rules_with(before, title=nothing, max_attempts=nothing, order=nothing) == Rules(order="asc")


def test_seasons_of_a_length_start_now_and_keep_that_start():
    rules = rules_with(season={"every": "P7D"})
    later = checks.patched(rules, {"season": {"every": "P14D"}}, NOON + DAY)
    assert rules.season.start == later.season.start == moment(NOON)


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ({"colour": None}, "colour"),
        ({"grace": "soon"}, "grace"),
        ({"timezone": "Mars/Olympus"}, "IANA name"),
        ({"timezone": "localtime"}, "IANA name"),
        ({"windows": ["daily", "daily"]}, "each window once"),
        ({"subscores": [{"name": "laps"}, {"name": "Laps"}]}, "distinct names"),
        ({"subscores": [{"name": "Rank"}]}, "distinct names"),
        ({"freeze_at": "2201-01-01T00:00:00Z"}, "1971 to 2200"),
        ({"opens_at": "2027-01-01T00:00:00Z", "closes_at": "2027-01-01T00:00:00Z"}, "after opens_at"),
        ({"limits": {"min": 2, "max": 1}}, "min ≤ max"),
        ({"season": {"cron": "0 0 * * 1", "every": "P7D"}}, "one or the other"),
        ({"season": {"start": "2027-01-01T00:00:00Z"}}, "no every"),
        ({"season": {"cron": "0 0 0 * * 1"}}, "five fields"),
        ({"exact_top": 100, "notify": {"top": 101}}, "at most exact_top"),
        ({"current": "final", "from": SOURCES}, "one of the boards"),
        ({"subscores": [{"name": "laps"}], "from": SOURCES}, "made from others"),
        ({"order": "asc", "from": SOURCES | {"points": [3, 1]}}, "expected desc"),
        ({"from": SOURCES | {"points": [1.5]}}, "from.points"),
    ],
)
def test_rules_that_cannot_work_are_refused_with_the_cause(patch, cause):
    with pytest.raises(Invalid, match=cause):
        rules_with(**patch)
