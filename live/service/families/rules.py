"""Families: the rules for boards with one prefix, each of which is made by its first trusted submission.

A family's boards lie on many partitions, so no script can count them. Whoever is about to make some first
claims their names in the family's document, which changes one version at a time, and gives the claim up
once the record has the boards. Every board is therefore in the record or in a claim, and `most` is exact.
"""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import Annotated, Any

from msgspec import Meta, Struct, json, structs

from live import codec
from live.clock import SECOND
from live.errors import Invalid, Refusal, Unavailable, quoted, unknown_board
from live.ranking import checks, fields, updates
from live.ranking.board import Board
from live.ranking.times import NEVER
from live.record import boards, documents
from live.service.backend import Backend
from live.service.boards.settings import Deleted
from live.service.current.access import Call
from live.service.current.revision import PATIENCE, Revision
from live.wire import BoardInfo, Rules

_CLAIM_LIFE = 300 * SECOND
"""After this, the worker that made a claim is taken to have died."""


class _Size(Struct):
    most: Annotated[int, Meta(ge=1, le=10_000)]


class FamilyInfo(BoardInfo, frozen=True, kw_only=True):
    most: int


class _Claim(Struct):
    expires: int
    names: list[str]


class _Family(Struct):
    pattern: str
    rules: Rules
    most: int
    claims: dict[str, _Claim] = {}
    version: str = ""

    def info(self) -> FamilyInfo:
        return FamilyInfo(**structs.asdict(self.rules), board=self.pattern, most=self.most)


_decode = json.Decoder(_Family).decode


async def put(call: Call, board: str, body: dict[str, Any], is_dry: bool) -> FamilyInfo:
    """Boards that it has made stay as they are."""
    fields.board_prefix(board)
    patch = {field: value for field, value in body.items() if field != "most"}

    async def patched(old: _Family | None) -> _Family:
        family = old or _Family(board, Rules(), 0)
        family.rules = checks.patched(family.rules, patch, call.backend.clock.now())
        if family.rules.from_:
            raise Invalid("from is given for a family: its boards are made by submissions, so they take them")
        if body.get("most") is not None:
            family.most = codec.convert({"most": body["most"]}, _Size).most
        if not family.most:
            raise Invalid(f"most is missing: expected how many boards the family {quoted(board)} may have")
        for feature in call.backend.features:
            await feature.check_family(call.backend, call.caller, board, family.rules)
        return family

    if is_dry:
        old = await call.backend.documents.get("families", board)
        return (await patched(_decode(old) if old else None)).info()
    family = await _change(call.backend, board, patched)
    assert family
    await call.backend.tables.wait_for_all()  # A derived board finds its families in the record.
    return family.info()


async def get(call: Call, board: str) -> FamilyInfo:
    """A family's settings."""
    fields.board_prefix(board)
    reaches = call.caller.covers(board) and not call.caller.guest
    if not (reaches and (document := await call.backend.documents.get("families", board))):
        raise unknown_board(board)
    return _decode(document).info()


class FamilyList(Struct):
    families: list[FamilyInfo]


async def listed(call: Call) -> FamilyList:
    """The families with rules that the caller's token covers, by name, without their logos."""
    stored = () if call.caller.guest else await call.backend.record.read(documents.of_kind, "families")
    every = (structs.replace(_decode(document).info(), logo=None) for document in stored)
    return FamilyList([family for family in every if call.caller.covers(family.board)])


async def for_players(call: Call, prefix: str) -> Rules:
    """Those of a family's rules that say which lasting groups a player may choose. Raises if none may."""
    document = await call.backend.documents.get("families", prefix)
    rules = _decode(document).rules if document else Rules()
    if not rules.player_submit or (call.caller.guest and not rules.guests):
        needed = "guests" if rules.player_submit else "player_submit"
        raise Refusal("forbidden", f"board is {quoted(prefix)}: the family does not set {needed}")
    return Rules(
        player_submit=True, guests=rules.guests, guest_limit=rules.guest_limit, open_groups=rules.open_groups
    )


async def delete(call: Call, board: str) -> Deleted:
    """Make no more boards of a family. Those that there are stay; with none, its roster goes too."""
    fields.board_prefix(board)
    backend = call.backend
    if not (await backend.documents.get("families", board) or await backend.catalog.fresh(board)):
        raise unknown_board(board)
    await backend.put_document("families", board, b"")
    if not await backend.recorded(boards.matching, board, 1):
        await backend.catalog.use_if_there(board, Revision.delete)
    return Deleted(True)


async def _change(
    backend: Backend, pattern: str, change: Callable[[_Family | None], Awaitable[_Family | None]]
) -> _Family | None:
    """`change` is called again if another worker gets there first. If it returns None, nothing is stored."""
    async with backend.documents.family_turn:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            old = await backend.documents.get("families", pattern)
            if not (family := await change(_decode(old) if old else None)):
                return None
            family.version = secrets.token_hex(8)
            if await backend.documents.put("families", pattern, json.encode(family), NEVER, expected=old):
                return family
    raise Unavailable("The family keeps changing")


async def create_boards(call: Call, names: Iterable[str], check: Callable[[Board], None]) -> None:
    """Make these boards, each under the family with the longest prefix, once `check` has passed them all."""
    backend = call.backend
    wanted, now = defaultdict[bytes, list[Board]](list), backend.clock.now()
    names = [*map(fields.board_name, names)]
    for name, document in zip(names, await backend.documents.families_of(names)):
        if not document:
            raise unknown_board(name)
        check(board := updates.created(name, _decode(document).rules, now))
        wanted[document].append(
            await backend.features.fit(backend, call.caller, None, board, afresh=True, together={})
        )
    for document, own in wanted.items():
        await _create(backend, _decode(document).pattern, own)


async def _create(backend: Backend, pattern: str, new: Collection[Board]) -> None:
    claim_id, names = secrets.token_hex(8), [board.name for board in new]

    async def claimed(family: _Family | None) -> _Family:
        if not family:
            raise unknown_board(names[0])
        now = backend.clock.now()
        family.claims = {key: claim for key, claim in family.claims.items() if claim.expires > now}
        taken = {name for claim in family.claims.values() for name in claim.names}
        taken.update(await backend.record.read(boards.matching, pattern, family.most))
        more = [name for name in names if name not in taken]
        if more and len(taken) + len(more) > family.most:
            raise Refusal(
                "conflict",
                f"board is {quoted(more[-1])}: the family {pattern} has most set to {family.most:,}",
            )
        family.claims[claim_id] = _Claim(now + _CLAIM_LIFE, names)
        return family

    async def released(family: _Family | None) -> _Family | None:
        return family if family and family.claims.pop(claim_id, None) else None

    await _change(backend, pattern, claimed)
    # If someone else has just made one, theirs stands.
    await asyncio.gather(*map(backend.catalog.create, new))
    await _change(backend, pattern, released)
