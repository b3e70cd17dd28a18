"""The start of an import: its line in the log, and taking away the results that the file no longer gives."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from live import codec
from live.batching import all_of, in_parts
from live.errors import Refusal, quoted
from live.importing import queries
from live.importing.comparing import Where
from live.importing.messages import Change, ImportId, Withdrawal, Withdrawn
from live.importing.queries import NOBODY
from live.ranking import fields, leagues
from live.ranking.addresses import Address
from live.ranking.attempts import Attempt
from live.ranking.ledger import Ledger
from live.ranking.player_commands import Note, Step, Together
from live.service.current.access import Access
from live.service.hosting import audit, bans
from live.service.hosting.editing import Dossier, Editor, editing_together
from live.store import refolding
from live.wire import Number

EDITED_TOGETHER = 125


class WithdrawalQuery(Where, frozen=True, kw_only=True):
    preview: bool = False


def import_id(text: str) -> int:
    number: int = codec.convert({"id": text}, dict[str, ImportId], strict=False)["id"]
    return number


def check_not_final(access: Access, address: Address) -> None:
    if not access.board.can_change(address):
        raise Refusal("period_final", f"The period {address.period} is final, so its results cannot change")


async def put(access: Access, id: str, query: WithdrawalQuery, body: Withdrawal) -> Withdrawn:
    """Begin an import or go on with it, and withdraw some players' results. It is safe to repeat."""
    return await withdraw(access, import_id(id), query, body)


async def withdraw(
    access: Access, number: int, query: WithdrawalQuery, body: Withdrawal, family: str | None = None
) -> Withdrawn:
    access.check_not_derived("import into those")
    address = query.address(access)
    check_not_final(access, address)
    leagues.check_groups([address.group] if access.board.has_league else (), "group")
    imports = await access.revision.recorded(queries.imports, access.board.id)
    if (begun := imports.get(number)) and (begun.line.undone or begun.address != address):
        raise Refusal("conflict", f"id is {number}: that import has been undone, or went elsewhere")
    unranked, replaced = ({*map(fields.identifier, listed)} for listed in (body.unranked, body.replaced))
    regrouped = {fields.identifier(player): groups for player, groups in body.regrouped.items()}
    earlier = {each.id for each in imports.values() if each.address == address} - {number}
    taking, changes = _Taking(access, number, address, earlier, unranked, regrouped), list[Change]()

    if not (query.preview or begun):
        period, group, _ = address
        line = audit.line(
            access, "import", id=number, period=period, group=group, family=family, results=body.results
        )
        await note(access, number, [Note(NOBODY, line)])
    for some in in_parts(sorted({*unranked, *replaced, *regrouped}), EDITED_TOGETHER):
        dossiers = await access.revision.recorded(Dossier.read_all, access, some)
        foreseen = [*filter(None, await asyncio.gather(*map(taking.foresee, some, dossiers)))]
        changes += foreseen
        if not query.preview:
            await taking.carry_out(foreseen)
    if not (query.preview or body.more):
        await note(access, number, [], is_last=True)
    return Withdrawn(changes)


async def note(access: Access, number: int, steps: list[Step], is_last: bool = False) -> None:
    """Takes steps that concern the whole import. With the last, its events are told."""
    access.revision.check_writable()
    await access.revision.send_regardless([Together(NOBODY, steps)], as_list=is_last, part_of=number)


@dataclass
class _Taking:
    access: Access
    number: int
    address: Address
    earlier: Collection[int]
    """The other imports into the same ranking."""
    unranked: Collection[str]
    regrouped: Mapping[str, list[str]]

    def _going(self, player: str, ledger: Ledger) -> list[Attempt]:
        """Even those that a later result has replaced, which would otherwise count again."""
        going = [attempt for attempt in ledger.inputs.get(self.address, ()) if not attempt.withdrawn]
        if player in self.unranked:
            return going
        if player in self.regrouped:
            left = {self.address._replace(group=group) for group in self.regrouped[player]} - {self.address}
            rankings = ledger.rankings()
            going = [attempt for attempt in going if left.intersection(rankings[attempt.id])]
        return [attempt for attempt in going if attempt.part_of in self.earlier]

    async def foresee(self, player: str, dossier: Dossier) -> Change | None:
        """None if there is nothing to take from the player."""
        access, board = self.access, self.access.board
        going, result = self._going(player, dossier.ledger), dossier.results.get(self.address)
        if not (going and result):
            return None
        for attempt in going:
            attempt.withdrawn = True
        left, partition = dossier.ledger.counted(self.address), access.revision.shards[0].partition
        folded = await refolding.fold(
            access.backend.store, partition, board, self.address.period, left, access.backend.clock.now()
        )
        if folded.overflows:
            raise Refusal("score_overflow", f"The total of {quoted(player)} would pass the largest exact one")
        is_kept = all(attempt.id for attempt in going)
        return Change(
            player, dossier.facts.name, self._score(result), self._score(folded.result), not is_kept
        )

    def _score(self, result: bytes) -> Number | None:
        layout = self.access.board.layout
        return layout.numbers(layout.values(result))[0] if result else None

    async def carry_out(self, changes: list[Change]) -> None:
        period, group, _ = self.address
        removals = (bans.RemoveQuery(each.player, group or None, period) for each in changes if each.for_good)
        await all_of(bans.remove(self.access, removal) for removal in removals)
        if players := [each.player for each in changes if not each.for_good]:
            async with editing_together(self.access, players) as editors:
                await all_of(map(self._withdraw, editors))

    async def _withdraw(self, editor: Editor) -> None:
        editor.action.part_of = self.number
        going = [attempt for attempt in self._going(editor.action.player, editor.ledger) if attempt.id][::-1]
        for attempt in going:
            editor.set_withdrawn(attempt, True)
            attempt.withdrawn_by = self.number
        if going:
            await editor.commit("withdraw", going)
