"""Reading the durable feed."""

import asyncio
import re
import time
from collections.abc import Sequence
from typing import Annotated, get_args
from weakref import WeakKeyDictionary

from msgspec import Meta, Struct

from live import wire
from live.auth.callers import ADMIN, Caller
from live.errors import Invalid, Refusal, quoted
from live.events.notices import EventType
from live.events.tables import feed_reads
from live.record.sql.database import Record
from live.service.current.access import Call

_LOOK_EVERY = 1 / 3
_MOST_PATTERNS = 100


class FeedQuery(Struct):
    after: str = ""
    boards: str = ""
    types: str = ""
    limit: wire.Limit = 100
    wait: Annotated[float, Meta(ge=0, le=60)] = 0


class _Head:
    """The feed's last position, read once for all the requests that wait in a worker."""

    def __init__(self) -> None:
        self._position, self._next_look = 0, 0.0

    async def wait_past(self, record: Record, position: int, deadline: float) -> None:
        while self._position <= position and (now := time.monotonic()) < deadline:
            if now < self._next_look:
                await asyncio.sleep(min(self._next_look, deadline) - now)
            else:
                self._next_look = now + _LOOK_EVERY
                self._position = await record.read(feed_reads.head)


_heads: WeakKeyDictionary[Record, _Head] = WeakKeyDictionary()


async def read(call: Call, query: FeedQuery) -> wire.FeedPage:
    """The events after a cursor, oldest first. With `wait`, an empty answer is put off that many seconds."""
    if not re.fullmatch(r"[0-9]{0,18}", query.after):
        raise Invalid(f"after is {quoted(query.after)}: expected the `next` of an earlier answer")
    patterns, types = reachable(call.caller, _items(query.boards)), _types(query.types)
    record, after = call.backend.record, int(query.after or 0)
    head, deadline = _heads.setdefault(record, _Head()), time.monotonic() + query.wait
    is_cursor = bool(query.after)
    # A host's token reaches a name, which may have been someone else's board before.
    sees_deleted = call.caller.level >= ADMIN
    while True:
        page = await record.read(feed_reads.page, after, patterns, types, query.limit, sees_deleted)
        if is_cursor and after < page.expired:
            raise Refusal(
                "cursor_expired",
                f"after is {quoted(query.after)}: events that followed it are no longer kept. "
                "Leave it out to start from the oldest",
            )
        after, is_cursor = max(page.reached, page.expired), True
        if not page.events and after < page.head:
            continue
        if not page.events:
            await head.wait_past(record, after, deadline)
        if page.events or time.monotonic() >= deadline:
            await call.gate.confirm(call.caller)
            return wire.FeedPage(page.events, str(after))


def _items(text: str) -> list[str]:
    return [*dict.fromkeys(filter(None, map(str.strip, text.split(","))))]


def _types(text: str) -> list[str]:
    for name in _items(text):
        if name not in get_args(EventType):
            raise Invalid(f"types has {quoted(name)}: expected any of {', '.join(get_args(EventType))}")
    return _items(text)


def reachable(caller: Caller, patterns: Sequence[str]) -> Sequence[str]:
    """The names and prefixes of boards that were asked for, or else all of the caller's."""
    if len(patterns) > _MOST_PATTERNS:
        raise Invalid(f"boards has {len(patterns)} items: expected at most {_MOST_PATTERNS}")
    for pattern in patterns:
        if not re.fullmatch(rf"\*|{wire.BOARD_NAME}\*?", pattern):
            raise Invalid(f'boards has {quoted(pattern)}: expected names, or prefixes such as "track-*"')
        if not caller.covers(pattern):
            raise Refusal("forbidden", f"boards has {quoted(pattern)}: the token does not reach it")
    return patterns or caller.boards
