"""Moves events into the feed, each board's in order.

Two kinds must wait until every shard has heard of the board's new revision: one about a final period,
whose standings are read then, and a thaw, which lets out what the freeze held back.
"""

import asyncio
from collections.abc import Awaitable, Callable, Container, Sequence
from itertools import groupby
from operator import attrgetter
from typing import TypeVar

from live.auth.callers import OWNER
from live.batching import in_parts
from live.events.notices import WITH_PODIUM
from live.events.tables import feed_rows, notes
from live.events.tables.feed_rows import Podium, Unpublished
from live.runner import Turn
from live.service.backend import Backend
from live.service.current.access import Access
from live.service.current.revision import Revision
from live.service.reads import pages
from live.wire import Page

A = TypeVar("A")
T = TypeVar("T")

_AT_ONCE = 500
_BOARDS_AT_ONCE = 25


async def publish(
    backend: Backend, homes: range, waiting: bool, on_published: Callable[[], None], turn: Turn
) -> None:
    """Gives each board one turn, for the events that have to wait or for the others.

    A board that fails is passed over, so that it holds nobody up, and its error is raised at the end.
    """
    record, after, errors = backend.record, 0, list[Exception]()
    while True:
        events, after = await record.read(feed_rows.unpublished, homes, waiting, after, _AT_ONCE)
        ready, podiums = await _prepare(backend, events, errors) if waiting else (events, {})
        if ready:
            await record.write(feed_rows.publish, [event.id for event in ready], podiums, backend.clock.now())
        if not after:
            break
        on_published()
        await turn.again()
    if errors:
        raise errors[0]
    if not events:  # What is left waits behind events of the other sort.
        await turn.again(0.02)


async def _prepare(
    backend: Backend, events: Sequence[Unpublished], errors: list[Exception]
) -> tuple[list[Unpublished], dict[str, Podium]]:
    """Returns those that can be published now, and the standings of the final periods among them."""

    async def unless_failed(work: Callable[[Backend, A], Awaitable[T]], item: A) -> T | None:
        try:
            return await work(backend, item)
        except Exception as error:
            errors.append(error)
            return None

    async def on_each(work: Callable[[Backend, A], Awaitable[T]], items: Sequence[A]) -> list[T | None]:
        done = []
        for some in in_parts(items, _BOARDS_AT_ONCE):
            done += await asyncio.gather(*(unless_failed(work, item) for item in some))
        return done

    by_board = [[*own] for _, own in groupby(events, attrgetter("board.id"))]
    busy = await backend.record.read(feed_rows.boards_with_jobs)
    unsettled = [own for own in by_board if _must_settle(own, busy)]
    waiting = {
        own[0].board.id for own, is_ready in zip(unsettled, await on_each(_settle, unsettled)) if not is_ready
    }
    ready = [event for event in events if event.board.id not in waiting]
    finals = [event for event in ready if event.type in WITH_PODIUM]
    podiums, versions = await backend.record.read(feed_rows.of_few_entries, finals)
    others = [event for event in finals if event.id in versions]
    for event, top in zip(others, await on_each(_top, others)):
        if top:
            podiums[event.id] = feed_rows.podium(event.board, versions[event.id], top.total, top.entries)
    return ready, podiums


def _must_settle(own: Sequence[Unpublished], busy: Container[int]) -> bool:
    """The only shard of a board has its revision, and its earlier writes were recorded before that."""
    board = own[0].board
    return (
        board.generation.shards > 1 or board.id in busy or any(event.type == "board.thawed" for event in own)
    )


async def _settle(backend: Backend, own: Sequence[Unpublished]) -> bool:
    """Returns whether one board's events can be published as they were read."""
    board, thaws = own[0].board, [event for event in own if event.type == "board.thawed" and event.data]

    async def settle(revision: Revision) -> bool:
        """Returns whether the name still stands for that board."""
        if revision.board.id != board.id:
            return False
        await revision.settle()
        await revision.wait_for_tables()
        for thaw in thaws[:1]:
            await backend.record.write(notes.tell_open_list, board.id)
            await backend.record.write(feed_rows.release, thaw)
        return True

    if await backend.catalog.use_if_there(board.name, settle):
        return not thaws
    await backend.tables.wait_for_all()  # The board is deleted, and publishing then drops its events.
    return True


async def _top(backend: Backend, final: Unpublished) -> Page | None:
    async def read(revision: Revision) -> Page | None:
        query = pages.TopQuery(period=final.data["period"], limit=feed_rows.PODIUM, audience="public")
        return (
            await pages.top(Access(OWNER, revision), query) if revision.board.id == final.board.id else None
        )

    return await backend.catalog.use_if_there(final.board.name, read, trust_cache=True)
