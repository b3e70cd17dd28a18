"""Shares out the record's threads, so that the slow work of one board leaves some for the others."""

import asyncio
from collections.abc import Callable, Hashable
from weakref import WeakValueDictionary


class Turns:
    """At most `count` turns at once, of which one owner gets half, rounded up."""

    def __init__(self, count: int) -> None:
        self._all = asyncio.Semaphore(count)
        self._share = (count + 1) // 2
        self._shares: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    async def take(self, owner: Hashable | None) -> Callable[[], None]:
        """Wait for a turn, and return the function that ends it. Work with no owner may have every turn."""
        if owner is None:
            await self._all.acquire()
            return self._all.release
        share = self._shares.setdefault(owner, asyncio.Semaphore(self._share))
        await share.acquire()
        try:
            await self._all.acquire()
        except BaseException:
            share.release()
            raise

        def end() -> None:
            self._all.release()
            share.release()

        return end
