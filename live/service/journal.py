"""The log of what scorekeepers and hosts did: writing its lines, and reading them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from live import codec
from live.auth.callers import Caller
from live.ranking.items import Item
from live.ranking.submissions import reference
from live.ranking.times import moment
from live.record import players
from live.service.access import Access
from live.store.connection import pack
from live.wire import Limit, Number

NewLine = tuple[str, str, str, str, bytes, bytes, Sequence[str]]
"""Id, action, credential, actor, details as JSON, what an undo replays, and the lines that it undoes."""


def line(access: Access, player: str, action: str, undoes: Sequence[str] = (), **details: Any) -> NewLine:
    line_id = reference(access.backend.clock.stamp(), player)
    return line_id, action, *_who(access.caller), codec.to_json(details), b"", undoes


def scored(access: Access, line_id: str, action: str, item: Item, **details: Any) -> NewLine:
    submission, (_, _, at, score, extras) = access.known.intake.describe(item), item
    details |= {"score": submission.score, "subscores": submission.subscores, "name": submission.name}
    result = {field: value for field, value in (extras or {}).items() if field in ("subscores", "meta")}
    return line_id, action, *_who(access.caller), codec.to_json(details), pack((at, score, result)), ()


def _who(caller: Caller) -> tuple[str, str]:
    return caller.id, caller.name or caller.role


def details(line: players.Line) -> dict[str, Any]:
    found: dict[str, Any] = codec.from_json(line.detail.encode())
    return found


class LogLine(Struct, omit_defaults=True):
    id: str
    action: str
    player: str
    by: str
    at: datetime
    mine: bool
    undone: bool
    held: bool = False
    score: Number | None = None
    subscores: list[Number] | None = None
    name: str | None = None

    @classmethod
    def of(cls, line: players.Line, reader: Caller) -> "LogLine":
        at, mine, given = moment(int(line.id[:14], 16)), line.credential == reader.id, details(line)
        shown = given.get("score"), given.get("subscores"), given.get("name")
        return cls(
            line.id,
            line.action,
            line.player,
            line.actor,
            at,
            mine,
            bool(line.undone),
            bool(line.held),
            *shown,
        )


class Log(Struct):
    log: list[LogLine]
    next: str | None


class LogQuery(Struct):
    limit: Limit = 100
    after: str = "~"


async def read(access: Access, query: LogQuery) -> Log:
    """What scorekeepers and hosts did, newest first."""
    hide = access.board.frozen_since if access.sees_copy() else -1
    where = "id < ? AND (frozen_since <> ? OR credential = ?) ORDER BY id DESC LIMIT ?"
    lines = await access.recorded(
        players.lines, access.board.id, where, query.after, hide, access.caller.id, query.limit + 1
    )
    page = [LogLine.of(line, access.caller) for line in lines[: query.limit]]
    return Log(page, page[-1].id if len(lines) > query.limit else None)
