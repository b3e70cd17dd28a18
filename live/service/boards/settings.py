"""Listing, freezing and deleting boards."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from live import wire
from live.errors import Invalid, quoted
from live.ranking import fields
from live.record import boards, documents
from live.service import tokens
from live.service.current.access import Access, Call
from live.wire import BoardInfo, Limit

_FREEZE_PATIENCE = 15


async def get(access: Access) -> BoardInfo:
    """A board's settings."""
    return access.board.info()


class Deleted(Struct):
    deleted: bool


async def delete(access: Access) -> Deleted:
    """Delete a board, with its history and archive files."""
    # Its tokens would otherwise reach the next board of this name.
    await tokens.revoke_named(access.backend, lambda link: set(link.boards) == {access.board.name})
    for feature in access.backend.features:
        await feature.before_deleting(access.revision)
    await access.revision.delete()
    return Deleted(True)


class ListQuery(Struct):
    limit: Limit = 1000
    after: str = ""
    family: str = "*"
    order: Literal["name", "natural"] = "name"


async def listed(call: Call, query: ListQuery) -> wire.BoardList:
    """The boards that the caller may read, by name, without their logos."""
    caller = call.caller
    patterns = () if caller.guest else caller.boards
    if not query.family.endswith("*"):
        raise Invalid(f"family is {quoted(query.family)}: expected a prefix such as level-*")
    if query.family != "*":
        fields.board_prefix(query.family)
    found = await call.backend.record.read(
        boards.listed,
        query.after,
        query.limit + 1,
        patterns,
        family=query.family,
        natural=query.order == "natural",
    )
    page = [replace(board.info(), logo=None) for board in found[: query.limit]]
    families = await call.backend.record.read(documents.families_among, [board.board for board in page])
    return wire.BoardList(page, page[-1].board if len(found) > query.limit else None, families)


async def freeze(access: Access) -> BoardInfo:
    """Hide every later score from all but hosts."""
    backend, revision = access.backend, access.revision
    if not (revision.board.frozen_since or revision.board.freezing):
        await backend.features.catch_up(revision)
        revision = await revision.revise(replace(revision.board, freezing=True))
    revision = await backend.catalog.take_steps(revision, _FREEZE_PATIENCE)
    if not revision.board.frozen_since:  # It is paused, or being resharded.
        revision.start_over()
    await revision.settle()
    return revision.board.info()


async def thaw(access: Access) -> BoardInfo:
    """Show everything."""
    revision, board = access.revision, access.board
    if board.frozen_since or board.freezing:
        rules = replace(board.rules, freeze_at=None)
        revision = await revision.revise(
            replace(board, rules=rules, frozen_since=0, freezing=False, copy="dropping")
        )
    await revision.settle()
    return revision.board.info()
