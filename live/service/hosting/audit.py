"""The log of what scorekeepers and hosts did: writing its lines, and reading them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from live import codec
from live.clock import Ids
from live.errors import Invalid, Refusal, quoted
from live.ranking.addresses import stored_id
from live.ranking.attempts import sender_name
from live.ranking.commands import Line, Score
from live.ranking.encoding import pack
from live.ranking.times import moment
from live.record.by_player import audit, held
from live.service.current.access import Access
from live.wire import Limit, Number

ACTIONS = (
    "score",
    "undo",
    "correct",
    "withdraw",
    "restore",
    "rename",
    "enrol",
    "move",
    "tier",
    "merge",
    "ban",
    "unban",
    "remove",
    "approve",
    "reject",
    "import",
    "adjust",
)


def actor(access: Access) -> str:
    return sender_name(access.caller.sender)


def line(access: Access, action: str, undoes: Sequence[str] = (), **details: Any) -> Line:
    return _line(access, access.backend.ids.new(access.backend.clock.stamp()), action, details, b"", undoes)


def scored(access: Access, line_id: str, action: str, score: Score, **details: Any) -> Line:
    """For one that makes a score count."""
    extras = score.extras
    details |= numbers(access, (score.score, *extras.subscores)) | {"name": score.name or None}
    rest = {field: value for field in ("subscores", "meta") if (value := getattr(extras, field))}
    return _line(access, line_id, action, details, pack((score.at, score.score, rest)), ())


def numbers(access: Access, columns: Sequence[int]) -> dict[str, Any]:
    score, *subscores = access.board.layout.numbers(columns)
    return {"score": score, "subscores": subscores or None}


def _line(
    access: Access, line_id: str, action: str, details: Any, score: bytes, undoes: Sequence[str]
) -> Line:
    return Line(
        line_id, action, access.caller.id, actor(access), codec.to_json(details).decode(), score, undoes
    )


def no_such_line(id: str) -> Refusal:
    return Refusal("not_found", f"id is {quoted(id)}: the log has no such line")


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
    subscores: list[Number | None] | None = None
    name: str | None = None
    board: str | None = None
    """In a family's log."""
    results: int | None = None
    """How many an import has set. Its line, and that of its undo, have no player."""
    reason: str | None = None
    """Of a penalty or a bonus, as is `period`."""
    period: str | None = None

    @classmethod
    def of(cls, logged: audit.Logged, reader: Access) -> "LogLine":
        given = logged.details
        return cls(
            logged.id,
            logged.action,
            logged.player,
            logged.actor,
            moment(Ids.time_of(logged.id)),
            logged.credential == reader.caller.id,
            bool(logged.undone),
            bool(logged.held_for) and not (logged.held_for == held.OVERFLOW and reader.sees_copy()),
            given.get("score"),
            given.get("subscores"),
            given.get("name") if logged.action == "rename" else logged.name or given.get("name"),
            results=given.get("results"),
            reason=given.get("reason"),
            period=given["period"] if "reason" in given else None,
        )


class Log(Struct):
    log: list[LogLine]
    next: str | None

    @classmethod
    def of(cls, found: list[LogLine], limit: int) -> "Log":
        return cls(found[:limit], found[limit - 1].id if len(found) > limit else None)


class LogQuery(Struct):
    limit: Limit = 100
    after: str = "~"
    actions: str = ""
    player: str | None = None

    def wanted(self, with_echoes: bool) -> audit.Wanted:
        actions = set(filter(None, self.actions.split(",")))
        if not actions.issubset(ACTIONS):
            raise Invalid(f"actions is {quoted(self.actions)}: expected some of {','.join(ACTIONS)}")
        return audit.Wanted(self.after, [*actions], self.player, with_echoes)


async def read(access: Access, query: LogQuery) -> Log:
    """What scorekeepers and hosts did, newest first."""
    return Log.of(await lines(access, query.wanted(with_echoes=True), query.limit + 1), query.limit)


async def lines(access: Access, wanted: audit.Wanted, limit: int) -> list[LogLine]:
    board, hidden = access.board, access.sees_copy()
    names, hide = stored_id(board.id, hidden), board.frozen_since if hidden else -1
    found = await access.revision.recorded(audit.page, board.id, names, wanted, limit, hide, access.caller.id)
    return [LogLine.of(logged, access) for logged in found]
