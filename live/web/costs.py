"""How many rows a request reads, worked out from its parameters before it runs."""

from collections.abc import Callable
from typing import Any, NamedTuple

_SEARCH = 250
"""What finding the matches costs, in rows."""


class Cost(NamedTuple):
    rows: Callable[[Any, Any], int]
    """Takes the query and the body."""
    asks_each_shard: bool


def _limit(query: Any, body: Any) -> int:
    return int(query.limit)


def _boards(query: Any, body: Any) -> int:
    """With a prefix, which may match many boards, it costs as much as the longest list of names."""
    return 20 * (100 if "*" in query.boards else len(query.boards.split(",")))


def _parts(query: Any, body: Any) -> int:
    """The record steps over the rows before `after`, and a group may have any number of members."""
    return int(query.limit + min(query.after // 50, 2000))


_COSTS = {
    "GET /v1/boards/{board}/top": Cost(_limit, True),
    "GET /v1/boards/{board}/rank": Cost(lambda query, body: 1, True),
    "GET /v1/boards/{board}/league": Cost(lambda query, body: 2, True),
    "GET /v1/boards/{board}/around": Cost(lambda query, body: 2 * query.radius + 1, True),
    "POST /v1/boards/{board}/friends": Cost(lambda query, body: 2 * len(body.players), True),
    "GET /v1/boards/{board}/search": Cost(lambda query, body: _SEARCH + 2 * query.limit, True),
    "GET /v1/boards/{board}/histogram": Cost(lambda query, body: 2 * query.buckets, True),
    "GET /v1/boards/{board}/groups": Cost(lambda query, body: 2 * query.limit, True),
    "GET /v1/boards/{board}/parts": Cost(_parts, False),
    "GET /v1/players": Cost(_boards, False),
}


def of(route: str, query: Any) -> Cost | None:
    """Any other route whose query has a `limit` is taken to read that many rows of the record."""
    return _COSTS.get(route) or (
        Cost(_limit, False) if "limit" in getattr(query, "__struct_fields__", ()) else None
    )
