"""Carries out a change of `decimals`, `order` or `keep` on a board that holds scores.

The board takes no reads or writes meanwhile. If the same attempts now lead to other results, each player's
are folded again first, in the periods that are not final. That leaves a frozen copy alone, as any edit does.
Then the board's rows in the record are given the new layout, and `reshard.py` loads it into new keys. The new
rules take effect with those.
"""

import asyncio
from collections.abc import Collection
from functools import partial

from msgspec.structs import replace

from live.clock import SECOND
from live.ranking import leagues, updates
from live.ranking.ledger import is_folded
from live.record import boards
from live.record.rankings import trail
from live.record.upkeep import restating, rewriting
from live.record.upkeep.restating import Holder, Restated
from live.runner import Turn
from live.service.current.revision import Revision
from live.store import refolding


async def rework(revision: Revision, turn: Turn) -> None:
    backend, board, new = revision.backend, revision.board, revision.board.reworked
    record = backend.record
    async with turn.aside():
        await revision.settle()
        await revision.wait_for_tables()
    open_periods = await record.read(boards.open_periods, board)
    periods = [name for name in open_periods if updates.is_refolded(board.during(name).rules, new.rules)]
    span = trail.part_span(record, int(backend.settings.trail_for * SECOND))
    while periods and (cursor := await record.write(rewriting.lock_cursor, board)) and not cursor.stage:
        holders = await record.read(restating.next_holders, board, periods, "".join(cursor.reached))
        if not holders:
            break
        restated = await asyncio.gather(*map(partial(_restated, revision, periods), holders))
        await record.write(restating.put, board, restating.Batch(cursor, periods, restated), span)
        await turn.again()
    while await record.write(rewriting.step, board):
        await turn.again()


async def _restated(revision: Revision, periods: Collection[str], holder: Holder) -> Restated:
    """The results follow the new rules, but are still in the old layout, like all of the board's rows."""
    backend, old, new = revision.backend, revision.board, revision.board.reworked
    ledger, partition, results = holder.ledger, revision.shards[0].partition, {}
    for address, standing in holder.results.items():
        if address.period in periods and is_folded(address):
            attempts = [
                replace(each, columns=old.layout.signed_as(new.layout, each.columns))
                for each in ledger.counted(address)
            ]
            folded = await refolding.fold(
                backend.store, partition, new, address.period, attempts, backend.clock.now()
            )
            layout = old.during(address.period).layout
            result = new.layout.result_as(layout, folded.result) or standing
            results[address] = layout.marked(result, layout.time(result) in holder.replays)
    followed = leagues.following(holder.seats, holder.results, results)
    results |= {cohort: result for cohort, result in followed.items() if cohort in holder.results}
    stamp = backend.clock.stamp(len(results) + 1)
    return Restated(holder, ledger.restated(periods), results, backend.ids.new(stamp), stamp)
