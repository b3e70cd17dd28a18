"""Listing a board's imports, and taking one back."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from live.auth.callers import HOST
from live.batching import all_of, in_parts
from live.clock import Ids
from live.errors import Refusal
from live.importing import queries, teams
from live.importing.messages import AT_ONCE, ImportInfo, Imports, Undone
from live.importing.queries import NOBODY, Import
from live.importing.withdrawing import EDITED_TOGETHER, check_not_final, import_id, note
from live.ranking.attempts import Attempt
from live.ranking.player_commands import Note, Together, Unlist
from live.ranking.times import moment
from live.record.by_player import whereabouts
from live.record.sql.database import Transaction
from live.service.current.access import Access, Call
from live.service.families import inheriting
from live.service.hosting import audit
from live.service.hosting.editing import Editor, editing_together
from live.wire import Limit


class ImportsQuery(Struct):
    limit: Limit = 100


async def listed(access: Access, query: ImportsQuery) -> Imports:
    """The board's latest imports of results, newest first."""
    imports = [*(await access.revision.recorded(queries.imports, access.board.id)).values()]
    return Imports([*map(_described, imports[::-1][: query.limit])])


def _described(made: Import) -> ImportInfo:
    (period, group, _), line = made.address, made.line
    at = moment(Ids.time_of(line.id))
    return ImportInfo(
        made.id, period, group or None, line.details["results"], line.actor, at, bool(line.undone)
    )


class UndoQuery(Struct):
    after: str = ""


async def undo(call: Call, board: str, id: str, query: UndoQuery) -> Undone:
    """Undo an import for some of its players. Call again with `after` until `next` is null."""
    number = import_id(id)
    imports = await call.on(board, _undoable, number)
    made, undone = imports[number], {each.id for each in imports.values() if each.line.undone}
    if number in undone:
        return Undone(0, None)
    if made.family:
        call.caller.require(HOST, made.family)

    async def touched(access: Access) -> list[str]:
        return await access.revision.recorded(
            queries.touched_by, access.board.id, number, query.after, AT_ONCE
        )

    async def finish(access: Access) -> None:
        line = audit.line(access, "undo", [made.line.id], results=made.line.details["results"])
        await note(access, number, [Note(NOBODY, line)], is_last=True)

    players = await call.on(board, touched)
    restored = await teams.undo(call, board, made, players)
    for some in in_parts(players, EDITED_TOGETHER):
        await call.on(board, _put_back, some, number, {number, *undone}, restored)
    if made.family:
        await call.backend.catalog.use_if_there(
            made.family, lambda roster: _leave_family(Access(call.caller, roster), restored)
        )
    if len(players) == AT_ONCE:
        return Undone(len(restored), players[-1])
    await call.on(board, finish)
    return Undone(len(restored), None)


async def _undoable(access: Access, number: int) -> dict[int, Import]:
    imports = await access.revision.recorded(queries.imports, access.board.id)
    if number not in imports:
        raise Refusal("not_found", f"id is {number}: the board has had no such import")
    if not access.board.rules.history:
        raise Refusal("conflict", "The board keeps no history, so an import cannot be undone")
    check_not_final(access, imports[number].address)
    return imports


async def _put_back(
    access: Access, players: Sequence[str], number: int, undone: Collection[int], restored: set[str]
) -> None:
    """Adds those whose attempts change to `restored`."""

    async def put_back(editor: Editor) -> None:
        if edited := _take_back(editor, number, undone):
            editor.action.part_of, player = number, editor.action.player
            action = "withdraw" if edited[0].withdrawn else "restore"
            await editor.commit(action, edited, first=[Unlist(player)] * _came_with(editor, undone))
            restored.add(player)

    async with editing_together(access, players) as editors:
        await all_of(map(put_back, editors))


def _take_back(editor: Editor, number: int, undone: Collection[int]) -> list[Attempt]:
    """Edits the attempts that the import has set or withdrawn, and returns them, newest first."""
    ledger, edited = editor.ledger, []
    rankings = ledger.rankings()
    for attempt in reversed(ledger.attempts.values()):
        if not rankings[attempt.id]:
            continue
        if attempt.withdrawn_by == number and attempt.part_of not in undone:
            editor.set_withdrawn(attempt, False)
        elif attempt.part_of == number and not (attempt.withdrawn and not attempt.withdrawn_by):
            # If it only repeated an earlier result, it has taken that one's place, and now becomes it.
            earlier = ledger.displaced.get(attempt.id)
            while earlier and earlier.part_of in undone:
                earlier = ledger.displaced.get(earlier.id)
            if earlier:
                attempt.columns, attempt.at, attempt.meta = earlier.columns, earlier.at, earlier.meta or b""
                attempt.part_of = earlier.part_of
            else:
                editor.set_withdrawn(attempt, True)
                attempt.withdrawn_by = 0
        else:
            continue
        edited.append(attempt)
    return edited


def _came_with(editor: Editor, undone: Collection[int]) -> bool:
    """Whether only imports that are undone have put the player on the roster."""
    dossier, ledger = editor.dossier, editor.ledger
    attempts = [*ledger.attempts.values(), *(each for own in ledger.inputs.values() for each in own)]
    is_shown = any(address.public or not editor.may_change(address) for address in dossier.results)
    is_wanted = dossier.facts.pinned or dossier.facts.banned or dossier.facts.groups or dossier.held
    return not (is_shown or is_wanted) and all(each.withdrawn and each.part_of in undone for each in attempts)


async def _leave_family(roster: Access, players: Collection[str]) -> None:
    """For those whom no host has named or put in a team, and who are on none of the family's boards."""

    def on_no_board(db: Transaction) -> list[str]:
        name = roster.board.name
        return [player for player in candidates if whereabouts.showing(db, player, [name]) == [name]]

    facts = await inheriting.stored(roster.revision, players)
    candidates = [player for player, own in facts.items() if not (own.pinned or own.banned or own.groups)]
    leaving = await roster.backend.recorded(on_no_board)
    await roster.revision.send([Together(player, [Unlist(player)]) for player in leaving])
