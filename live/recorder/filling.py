"""Loads the shards that a rebuild or a repair has left closed, and opens each board as soon as it is whole.

Boards that are being asked for go first. Small ones go many at a time, and never wait for a large one.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import islice

from live.record import boards
from live.record.upkeep.contents import sizes
from live.record.writing.journal import later_than
from live.recorder import contents
from live.service.backend import Backend
from live.store.keys import Partition
from live.store.loading import Contents, Loader
from live.store.log import Log

logger = logging.getLogger(__name__)

_LARGE = 20_000
"""Entries that take about a tenth of a second to load."""
_BOARDS_AT_ONCE = 400
_LARGE_AT_ONCE = 3
"""Of those that are being asked for. The others take turns."""
_TELL_EVERY = 5.0


class Filler:
    def __init__(
        self,
        backend: Backend,
        log: Log,
        complain: Callable[[Exception], None],
        look_again: Callable[[], None],
    ) -> None:
        """`look_again` must lead to `notice` for each partition that still has shards to load."""
        self._backend = backend
        self._log = log
        self._complain = complain
        self._look_again = look_again
        self.fillings = 0
        """How many have ended."""
        self._noticed: list[Partition] = []
        self._busy: set[Partition] = set()

    def notice(self, partition: Partition) -> None:
        if partition not in self._busy:
            if not self._noticed:
                self._backend.tasks.spawn(self._fill())
            self._busy.add(partition)
            self._noticed.append(partition)

    async def _fill(self) -> None:
        await asyncio.sleep(0.02)  # Partitions that opened together are filled together.
        partitions, self._noticed = self._noticed, []
        try:
            await _Filling(self._backend, partitions).run(self._log)
            self.fillings += 1
        except* Exception as errors:
            self._complain(errors.exceptions[0])
            await asyncio.sleep(0.25)
        finally:
            self._busy.difference_update(partitions)
            self._look_again()


class _Filling:
    def __init__(self, backend: Backend, partitions: Sequence[Partition]) -> None:
        self._backend = backend
        self._partitions = partitions
        self._board_of: dict[str, int] = {}
        """By the prefix of each shard that was waiting."""
        self._shards_of: defaultdict[int, list[str]] = defaultdict(list)
        self._sizes: dict[int, int] = {}

    async def run(self, log: Log) -> None:
        began, term = time.monotonic(), later_than(0)
        terms = await asyncio.gather(*(log.take_over(partition, term) for partition in self._partitions))
        for waiting in await asyncio.gather(*map(log.unfilled, self._partitions)):
            self._board_of |= waiting
        for prefix, board in self._board_of.items():
            self._shards_of[board].append(prefix)
        self._loader = Loader(self._backend.store, dict(zip(self._partitions, terms)), only=self._board_of)
        await self._loader.clear_shards(self._board_of)
        await self._load_in_turn(log)
        told = {"boards": len(self._shards_of), "seconds": round(time.monotonic() - began, 2)}
        logger.info("loaded boards from the record", extra=told)

    async def _load_in_turn(self, log: Log) -> None:
        waiting, large = dict.fromkeys(self._shards_of), dict[int, None]()
        loading, told_at = set[asyncio.Task[None]](), time.monotonic()
        async with asyncio.TaskGroup() as jobs:
            while waiting or large or loading:
                wanted = await asyncio.gather(*map(log.wanted, self._partitions))
                asked = dict.fromkeys(self._board_of.get(prefix, 0) for own in wanted for prefix in own)
                first = [board for board in asked if board in waiting] or waiting
                small = await self._sort_out([*islice(first, _BOARDS_AT_ONCE)], waiting, large)
                for board in [*(board for board in asked if board in large), *islice(large, 1)]:
                    if board in large and len(loading) < (_LARGE_AT_ONCE if board in asked else 1):
                        del large[board]
                        loading.add(task := jobs.create_task(self._load([board])))
                        task.add_done_callback(loading.discard)
                if small:
                    await self._load(small)
                elif loading and not waiting:
                    await asyncio.wait(loading, timeout=0.2, return_when=asyncio.FIRST_COMPLETED)
                if time.monotonic() - told_at > _TELL_EVERY:
                    told_at, left = time.monotonic(), len(waiting) + len(large) + len(loading)
                    logger.info("loading boards from the record", extra={"boards_left": left})

    async def _sort_out(self, some: list[int], waiting: dict[int, None], large: dict[int, None]) -> list[int]:
        """Moves the large ones from `waiting` to `large`. Takes and returns the smallest of the others."""
        unknown = [board for board in some if board not in self._sizes]
        self._sizes |= await self._backend.record.read(sizes, unknown, _LARGE)
        small, room = [], _LARGE
        for board in sorted(some, key=self._sizes.__getitem__):
            if self._sizes[board] >= _LARGE:
                large[board] = waiting.pop(board)
            elif room > 0:
                room -= self._sizes[board]
                small.append(board)
                del waiting[board]
        return small

    async def _load(self, ids: Collection[int]) -> None:
        """A shard that its board no longer has stays empty."""
        backend, revisions = self._backend, dict[str, int]()
        found = (await backend.record.read(boards.by_ids, ids)).values()
        for generations in [(b, b.generation) for b in found], [(b, b.loading) for b in found if b.loading]:
            affected = {}
            for board, generation in generations:
                for shard in backend.keyspace.shards(board.name, generation):
                    if shard.prefix in self._board_of:
                        affected[board.id], revisions[shard.prefix] = (board, generation), board.revision
            await self._loader.load(await contents.of_surveys(backend, [*affected.values()]))
            await self._loader.load_all(contents.of_shards(backend, [*affected.values()]))
        opening = Contents()
        for prefix in (prefix for board in ids for prefix in self._shards_of[board]):
            opening.open_shard(prefix, revisions.get(prefix))
        await self._loader.load(opening)
