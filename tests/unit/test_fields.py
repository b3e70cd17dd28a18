from decimal import Decimal

import pytest

from live.errors import Invalid
from live.ranking import fields
from live.wire import MAX_AHEAD, MAX_GROUPS, MAX_ID, MAX_META, MAX_META_DEPTH
from tests.unit.boards import NOON


@pytest.mark.parametrize("value", ["17", 17, 17.0, Decimal("17.0")])
def test_a_whole_number_is_the_same_id_as_its_digits(value):
    assert fields.identifier(value) == "17"


@pytest.mark.parametrize(
    "value", ["", "a\0", "é\0", "a" * (MAX_ID + 1), "é" * MAX_ID, 1.5, 1e30, True, None, []]
)
def test_what_is_no_id_is_refused_by_its_field(value):
    with pytest.raises(Invalid, match=r"^group is"):
        fields.identifier(value, "group")


def test_players_are_sorted_and_groups_keep_their_order_each_once():
    assert fields.players(["b", 1, "1", "a"]) == (b"1", b"a", b"b")
    assert fields.groups(["b", None, "a", "", "b"]) == ("b", "a")


@pytest.mark.parametrize("value", ["eu", ["eu"] * (MAX_GROUPS + 1)])
def test_groups_are_a_short_array(value):
    with pytest.raises(Invalid, match=f"at most {MAX_GROUPS} names"):
        fields.groups(value)


@pytest.mark.parametrize("value", ["", ".hidden", "a/b", "a\n", "a" * 65, 5])
def test_a_boards_name_is_safe_in_a_path(value):
    with pytest.raises(Invalid, match=r"^board is"):
        fields.board_name(value)


def test_a_time_may_have_any_offset_and_lie_a_little_ahead():
    assert fields.time("2027-01-06T13:00:00+01:00", NOON - MAX_AHEAD * 10**6) == NOON


@pytest.mark.parametrize("value", ["2027-01-06T11:00:00", "1969-12-31T23:59:59Z", "2027-01-06T13:00:00Z", 5])
def test_a_time_without_a_zone_or_out_of_range_is_refused(value):
    with pytest.raises(Invalid, match=r"^at is"):
        fields.time(value, NOON)


def nested(depth):
    return {"a": nested(depth - 1)} if depth else None


def test_meta_is_kept_as_json():
    assert fields.meta({"é": [1, None, 2**64 - 1]}) == '{"é":[1,null,18446744073709551615]}'.encode()
    assert fields.meta(nested(MAX_META_DEPTH)).count(b"{") == MAX_META_DEPTH


@pytest.mark.parametrize(
    "value",
    [
        [],
        {1: 2},
        {"a": b""},
        {"a": 2**64},
        {"a": float("nan")},
        {"a": "a" * MAX_META},
        nested(MAX_META_DEPTH + 1),
    ],
)
def test_meta_that_could_not_be_given_back_is_refused(value):
    with pytest.raises(Invalid, match=r"^meta "):
        fields.meta(value)
