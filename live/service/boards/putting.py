"""The PUT of a board or a family."""

from typing import Any

from msgspec import Struct, structs

from live.ranking import fields
from live.service.boards import carrying
from live.service.boards.changing import Change
from live.service.current.access import Call
from live.service.families import rules as families
from live.wire import BoardInfo


class PutQuery(Struct):
    check: bool = False
    """Answer as usual, but change nothing."""
    carry: bool = False
    """Change a family's boards too, or a derived board's sources."""
    partial: bool = False
    """Work results out again from the attempts that are kept, even if some are not."""


class Carried(families.FamilyInfo, frozen=True, kw_only=True):
    carried: int
    """How many of its boards have the fields now."""
    unfit: list[carrying.Unfit]


async def put(call: Call, board: str, query: PutQuery, body: dict[str, Any]) -> BoardInfo:
    """Create a board, or change the fields given."""
    change = Change(call, body, query.check, query.partial)
    return (await (carrying.along_sources(change, board) if query.carry else change.put(board))).info()


async def put_family(
    call: Call, board: str, query: PutQuery, body: dict[str, Any]
) -> families.FamilyInfo | Carried:
    """Create a family, or change the fields given. Its boards stay as they are, unless `carry` is set."""
    if not query.carry:
        return await families.put(call, board, body, query.check)
    backend, patch = call.backend, {field: value for field, value in body.items() if field != "most"}
    fields.board_prefix(board)
    has_rules = "most" in body or await backend.documents.get("families", board)
    # A prefix without rules, such as that of an event's rounds, gets none from this.
    family = await families.put(
        call, board, body if has_rules else patch | {"most": 1}, query.check or not has_rules
    )
    names = await carrying.boards_of(call, board)
    unfit = await carrying.on_each(
        Change(call, patch, query.check, query.partial), dict.fromkeys(names, patch)
    )
    shown: dict[str, Any] = structs.asdict(family) | ({} if has_rules else {"most": 0})
    return Carried(**shown, carried=len(names) - len(unfit), unfit=unfit)
