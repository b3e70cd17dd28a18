"""How many rows a request reads, worked out from its parameters before it runs."""

from collections.abc import Callable
from typing import Any, NamedTuple

_SEARCH = 250
"""What finding the matches costs, in rows."""


class Cost(NamedTuple):
    rows: Callable[[dict[str, Any]], int]
    """Takes the operation's arguments."""
    asks_each_shard: bool


def _limit(arguments: dict[str, Any]) -> int:
    limit: int = arguments["query"].limit
    return limit


def _boards(arguments: dict[str, Any]) -> int:
    """With a prefix, which may match many boards, it costs as much as the longest list of names."""
    boards: str = arguments["query"].boards
    return 20 * (100 if "*" in boards else boards.count(",") + 1)


def _parts(arguments: dict[str, Any]) -> int:
    """The record steps over the rows before `after`, and a group may have any number of members."""
    after: int = arguments["query"].after
    return _limit(arguments) + min(after // 50, 2000)


_COSTS = {
    "GET /v1/boards/{board}/top": Cost(_limit, True),
    "GET /v1/boards/{board}/rank": Cost(lambda _: 1, True),
    "GET /v1/boards/{board}/league": Cost(lambda _: 2, True),
    "GET /v1/boards/{board}/around": Cost(lambda arguments: 2 * arguments["query"].radius + 1, True),
    "POST /v1/boards/{board}/friends": Cost(lambda arguments: 2 * len(arguments["body"].players), True),
    "GET /v1/boards/{board}/search": Cost(lambda arguments: _SEARCH + 2 * _limit(arguments), True),
    "GET /v1/boards/{board}/histogram": Cost(lambda arguments: 2 * arguments["query"].buckets, True),
    "GET /v1/boards/{board}/groups": Cost(lambda arguments: 2 * _limit(arguments), True),
    "GET /v1/boards/{board}/parts": Cost(_parts, False),
    "GET /v1/players": Cost(_boards, False),
}


def of(route: str, query: Any) -> Cost | None:
    """Any other route whose query has a `limit` is taken to read that many rows of the record."""
    return _COSTS.get(route) or (
        Cost(_limit, False) if "limit" in getattr(query, "__struct_fields__", ()) else None
    )
