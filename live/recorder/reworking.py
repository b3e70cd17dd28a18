"""Carries out a change of `decimals`, `order` or `keep` on a board that holds scores.

The board takes no reads or writes meanwhile. First its rows in the record are given the new layout. If the
same attempts now lead to other results, each player's are folded again in the periods that are not final.
`reshard.py` then loads the board into new keys, and the new rules take effect with those.
"""

import asyncio
from collections.abc import Collection
from functools import partial

from msgspec.structs import replace

from live.clock import SECOND
from live.ranking import leagues, updates
from live.ranking.board import Board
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
        await backend.tables.wait_for_board(revision.ladders())
    while await record.write(rewriting.step, board):
        await turn.again()
    open_periods = await record.read(boards.open_periods, board)
    periods = [name for name in open_periods if updates.is_refolded(board.during(name).rules, new.rules)]
    rewritten, span = _rewritten(board), trail.part_span(record, int(backend.settings.trail_for * SECOND))
    while periods and (cursor := await record.write(rewriting.lock_cursor, board)):
        holders = await record.read(restating.next_holders, rewritten, periods, "".join(cursor.reached))
        if not holders:
            break
        restated = await asyncio.gather(*map(partial(_restated, revision, new, periods), holders))
        await record.write(restating.put, board, restating.Batch(cursor, periods, restated), span)
        await turn.again()


def _rewritten(board: Board) -> Board:
    """As its rows now read: in the new layout, but still folded by the `keep` that each period had."""
    new = board.reworked
    reopened = (
        replace(past, scoring=replace(past.scoring, order=new.rules.order)) for past in board.past_scorings
    )
    return replace(
        new, rules=replace(new.rules, keep=board.rules.keep), past_scorings=(*new.past_scorings, *reopened)
    )


async def _restated(revision: Revision, new: Board, periods: Collection[str], holder: Holder) -> Restated:
    backend, layout, ledger, results = revision.backend, new.layout, holder.ledger, {}
    for address in holder.results:
        if address.period in periods and is_folded(address):
            attempts, partition = ledger.counted(address), revision.shards[0].partition
            folded = await refolding.fold(
                backend.store, partition, new, address.period, attempts, backend.clock.now()
            )
            result = folded.result or holder.results[address]
            results[address] = layout.marked(result, layout.time(result) in holder.replays)
    followed = leagues.following(holder.seats, holder.results, results)
    results |= {cohort: result for cohort, result in followed.items() if cohort in holder.results}
    stamp = backend.clock.stamp(len(results) + 1)
    return Restated(holder, ledger.restated(periods), results, backend.ids.new(stamp), stamp)
