"""Running one operation on each of several boards."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import TypeVar

from live.auth.callers import Caller
from live.batching import all_of
from live.errors import Refusal
from live.service.backend import Backend
from live.service.current.access import Access

T = TypeVar("T")


async def on_each(
    backend: Backend,
    caller: Caller,
    names: Iterable[str],
    job: Callable[[Access], Awaitable[T]],
    *,
    needed: Collection[str] = (),
    trust_cache: bool = False,
    at_once: int = 16,
) -> dict[str, T]:
    """A board that has gone, or that the caller may not read, is left out unless it is `needed`."""
    names, done, room = [*names], dict[str, T](), asyncio.Semaphore(at_once)

    async def on(name: str) -> None:
        try:
            async with room:
                done[name] = await backend.catalog.use(
                    name, lambda revision: job(Access(caller, revision)), trust_cache
                )
        except Refusal as error:
            if error.code != "unknown_board" or name in needed:
                raise

    await all_of(map(on, names))
    return {name: done[name] for name in names if name in done}
