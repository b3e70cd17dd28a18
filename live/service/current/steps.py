"""The steps that a board has to take before it can be written to: freezing, and recovering from a pause.

A freeze needs a public copy. While that is filled, a little at a time, every write goes to both, so
the freeze itself is only a new revision and stalls nothing.
"""

import asyncio
import time

from msgspec.structs import replace

from live.ranking import updates
from live.ranking.addresses import ladder_name
from live.ranking.board import Board
from live.ranking.commands import Command, Copy, DropCopy
from live.record import boards
from live.record.rankings import surveys
from live.service.current.revision import PAUSE, Revision

_COPIES_AT_ONCE = 4


async def take_steps(revision: Revision) -> Revision:
    while (following := await _next_step(revision)) is not None:
        revision = await revision.revise(following)
    return revision


async def _next_step(revision: Revision) -> Board | None:
    board, now = revision.board, revision.backend.clock.now()
    if board.paused_until:
        return None if now < board.paused_until <= now + 2 * PAUSE else replace(board, paused_until=0)
    if board.resharding:
        return None
    if now < board.earliest_now:
        return updates.reopened(board, now)
    if board.copy == "dropping":
        await revision.repeat_until_done(DropCopy(await _stored_periods(revision)))
        return replace(board, copy="")
    if board.frozen_since:
        return None
    if not board.needs_copy(now):
        return replace(board, copy="dropping") if board.copy else None
    if not board.copy:
        return replace(board, copy="filling")
    if board.copy == "filling":
        await _fill_copy(revision)
        return replace(board, copy="full")
    if board.freezing or board.freezes_at <= now:
        await revision.settle()  # A host's action that is under way belongs before the freeze.
        return replace(board, copy="", freezing=False, frozen_since=revision.backend.clock.stamp())
    return None


async def _stored_periods(revision: Revision) -> list[str]:
    await revision.settle()
    board, stored = revision.board, await revision.recorded(boards.periods, revision.board.id)
    return [period.name for period in stored if not board.is_archived(board.calendar.named(period.name))]


async def _fill_copy(revision: Revision) -> None:
    """A period that gets its first score from now on is in the copy from the start."""
    periods = await _stored_periods(revision)
    if revision.board.generation.exact_top:  # In Redis too, a copy starts with the cut of its original.
        await revision.backend.record.write(surveys.copy_to_public, revision.board.id)
    ladders = [ladder_name(period, grouped, False) for period in periods for grouped in (False, True)]
    for shard in range(len(revision.shards)):
        unfinished, repeats = [*ladders, "names", "bans", "attempts"], 1
        while unfinished:
            began = time.monotonic()
            commands: list[Command] = [Copy(name) for name in unfinished for _ in range(repeats)]
            lasts = (await revision.send_to_shards({shard: commands}))[shard][repeats - 1 :: repeats]
            unfinished = [name for name, last in zip(unfinished, lasts) if last.status == "more"]
            repeats = 1 + _COPIES_AT_ONCE // max(1, len(unfinished))
            await asyncio.sleep(time.monotonic() - began)  # The tables keep up, and so need no large batch.
