"""What a refusal tells a page that words it for people."""

import pytest

from live.wire import MAX_UNITS


async def problem(caller, method, path, body):
    answer = await caller.http.request(method, caller.url + path, json=body, headers=caller.headers)
    error = answer.json()["error"]
    assert error.pop("message")
    return error


@pytest.mark.parametrize(
    ("request_line", "body", "field", "reason", "limit"),
    [
        ("PUT ", {"max_attempts": 10**10}, "max_attempts", "too_high", 10**9),
        ("PUT ", {"limits": {"per_minute": 0}}, "limits.per_minute", "too_low", 1),
        ("PUT ", {"limits": {"max": 1e17}}, "limits.max", "too_high", MAX_UNITS),
        ("PUT ", {"windows": []}, "windows", "too_short", 1),
        ("PUT ", {"title": "x" * 600}, "title", "too_long", 512),
        ("POST /scores", {"player": "ada", "score": 1.5}, "score", "not_whole", None),
        ("POST /players", [{"player": "ada"}, {"player": "x" * 200}], "[1].player", "too_long", 128),
    ],
)
async def test_a_refusal_names_its_field_its_reason_and_the_limit(
    admin, request_line, body, field, reason, limit
):
    board, (method, route) = await admin.create(), request_line.split(" ")
    expected = {"code": "invalid", "field": field, "reason": reason} | ({"limit": limit} if limit else {})
    assert await problem(admin, method, board.path + route, body) == expected


async def test_a_refusal_of_no_one_field_has_only_its_code(admin):
    assert await problem(admin, "GET", "/v1/boards/no-such-board", None) == {"code": "unknown_board"}
