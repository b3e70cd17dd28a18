"""Flushes items to shards. Writes gather while a flush is in flight, and are answered once it is recorded."""

import asyncio
import os
import time
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import chain, count
from typing import Any, NamedTuple

from live import metrics
from live.batching import Lanes, fail, resolve
from live.clock import Clock
from live.errors import Unavailable
from live.ranking.board import Board
from live.ranking.items import Address, Item, debounce
from live.ranking.members import group_prefix
from live.ranking.submissions import limits_in_units
from live.ranking.times import Duration
from live.store.best_cache import Bests
from live.store.connection import Script, Stale, Store, Unanswered, pack, unpack
from live.store.keys import FACTS, Partition, Shard
from live.store.receipts import TOKEN, Receipts

_WRITE = Script("write", "fold")
_ENTRIES_PER_FLUSH = 500
"""Keeps a script to about 5 ms when every item changes something."""
_ITEMS_PER_RUN = 1500
_MOST_QUEUED = 1_000_000


class Result(NamedTuple):
    """What the script made of an item. Only items that ask for an answer get more than a status."""

    status: str
    member: bytes = b""
    name: bytes = b""
    ahead: int = 0
    """How many on this shard rank higher than `member` after the flush."""
    latest: bytes = b""
    """The player's member after the flush."""


STALE = Result("stale")
"""The board has changed. The item was not applied and must be planned again."""

Results = dict[int, Result]
"""By the item's index. One that went through and asked for no answer is left out."""


class Terms:
    """What the write script and the recorder need to know of one revision of a board."""

    def __init__(self, board: Board) -> None:
        rules, layout = board.rules, board.layout
        self.for_record = pack((board.id, layout.columns, board.frozen_since))
        self.for_script = _pack_each(
            board.revision,
            rules.keep,
            layout.sign,
            layout.head,
            board.shared,
            Duration.parse(rules.dedupe_for, "dedupe_for").length,
            rules.max_attempts or 0,
            limits_in_units(rules)[2],
            rules.limits.per_minute or 0,
        )


class _Write(NamedTuple):
    terms: Terms
    debounced: Hashable
    """If the items are, the ranking under which `Bests` knows their target."""
    items: list[Item]
    assumed: object
    news: list[Item]
    """What `Bests` has left of them."""
    results: Results
    future: asyncio.Future[Results]


class Writer:
    def __init__(self, store: Store, receipts: Receipts, clock: Clock, linger: float) -> None:
        self._store = store
        self._receipts = receipts
        self._clock = clock
        self._lanes = Lanes(self._flush_all, store.tasks, linger)
        self._memo = "memo:" + os.urandom(6).hex()
        self._numbers = count(1)
        self._epochs: dict[Partition, bytes] = {}
        self._bests = Bests()
        self._queued = 0

    def write(
        self, terms: Terms, shard: Shard, items: list[Item], debounced: bool = False
    ) -> asyncio.Future[Results]:
        """Items apply in order. If `debounced`, they are bare submissions to one target of a `best` board."""
        future: asyncio.Future[Results] = asyncio.get_running_loop().create_future()
        if self._queued > _MOST_QUEUED:
            fail([future], Unavailable("Too many submissions are waiting"))
        else:
            self._queued += len(items)
            ranking = (terms, shard, items[0][1].addresses) if debounced else None
            assumed, news = self._bests.news(ranking, items) if debounced else (None, items)
            self._lanes.add(shard, _Write(terms, ranking, items, assumed, news, {}, future))
        return future

    async def _flush_all(self, shard: Shard, writes: list[_Write]) -> None:
        taken = sum(len(write.items) for write in writes)
        metrics.SUBMISSIONS.inc(taken)
        try:
            await self._receipts.listen(shard.partition)
            for run in _runs(writes):
                # Each flush has a token of its own, since Redis may go back in time between two of them.
                tokens: set[bytes] = set()
                await (self._flush_bests if run[0].debounced else self._flush_each)(shard, run, tokens)
                tokens = tokens or {b""}
                for token in list(tokens):
                    self._receipts.when_recorded(shard.partition, token, partial(_answer, run, tokens, token))
        except Exception as error:
            fail((write.future for write in writes), error)
        finally:
            self._queued -= taken

    async def _flush_each(self, shard: Shard, writes: list[_Write], tokens: set[bytes]) -> None:
        items = [item for write in writes for item in write.items]
        results, _ = await self._flush_items(writes[0].terms, shard, items, tokens)
        if results:
            owners = [(write.results, index) for write in writes for index in range(len(write.items))]
            for index, result in results.items():
                owner, own_index = owners[index]
                owner[own_index] = result

    async def _flush_bests(self, shard: Shard, writes: list[_Write], tokens: set[bytes]) -> None:
        terms, ranking = writes[0].terms, writes[0].debounced
        items = debounce(chain.from_iterable(write.news for write in writes))
        results, marks = await self._flush_items(terms, shard, items, tokens)
        if any(write.assumed is not None and {write.assumed} != marks for write in writes):
            items = debounce(chain.from_iterable(write.items for write in writes))
            results, marks = await self._flush_items(terms, shard, items, tokens)
        if len(marks) == 1:
            accepted = [item for index, item in enumerate(items) if index not in results]
            self._bests.learn(ranking, marks.pop(), accepted)
        if results:
            by_player = {items[index][0]: result for index, result in results.items()}
            for write in writes:
                write.results.update(
                    (n, by_player[i[0]]) for n, i in enumerate(write.items) if i[0] in by_player
                )

    async def _flush_items(
        self, terms: Terms, shard: Shard, items: list[Item], tokens: set[bytes]
    ) -> tuple[Results, set[object]]:
        """Flushes at least once. Also returns the marks of `bests.py`."""
        results: Results = {}
        marks = set()
        for start, stop in _chunks(items):
            try:
                token, (outcomes, mark) = await self._flush(terms, shard, items[start:stop])
            except Stale:
                results |= dict.fromkeys(range(start, len(items)), STALE)
                break
            tokens.add(token)
            marks.add(mark)
            for index, status, *answer in outcomes:
                results[start + index] = Result(status.decode(), *answer)
        return results, marks

    async def _flush(self, terms: Terms, shard: Shard, items: list[Item]) -> tuple[bytes, Any]:
        tables, body = _encode(items, self._clock.now())
        partition, prefix = shard.partition, shard.prefix
        keys = [*partition.log_keys, shard.state, prefix + self._memo, *[prefix + fact for fact in FACTS]]
        for table in tables:
            keys += shard.table(table)
        number, arguments = next(self._numbers), (shard.feed, terms.for_record, terms.for_script, body)
        epoch, began, doubt = self._epochs.get(partition, b""), time.perf_counter(), None
        for _ in range(4):
            try:
                epoch, *reply = await self._store.run(
                    _WRITE, keys, epoch, number, os.urandom(TOKEN), *arguments
                )
            except Stale as stale:
                raise doubt or stale from None
            except Unanswered as error:
                if time.perf_counter() - began > 5:
                    raise
                doubt = error
                continue
            if reply:
                metrics.FLUSH_TIME.observe(time.perf_counter() - began)
                metrics.FLUSHED.inc(len(items))
                return reply[0], unpack(reply[1])
            self._epochs[partition] = epoch
            if doubt:  # A rebuild keeps a flush that was recorded, but not the memo that says so.
                break
        raise doubt or Unavailable("Redis is being rebuilt from the record")


def _runs(writes: list[_Write]) -> Iterator[list[_Write]]:
    """Writes that are flushed and answered together. Short runs keep Redis and the recorder both at work."""
    run: list[_Write] = []
    size = 0
    for write in writes:
        if run and (size >= _ITEMS_PER_RUN or write[:2] != run[0][:2]):
            yield run
            run, size = [], 0
        run.append(write)
        size += len(write.news)
    yield run


def _answer(writes: list[_Write], tokens: set[bytes], token: bytes, error: Unavailable | None) -> None:
    tokens.remove(token)
    if error:
        fail((write.future for write in writes), error)
    elif not tokens:
        for write in writes:
            resolve(write.future, write.results)


def _chunks(items: Sequence[Item]) -> Iterator[tuple[int, int]]:
    start = 0
    while start < max(1, len(items)):
        targets = {item[1] for item in items[start : start + _ENTRIES_PER_FLUSH]}
        widest = max((len(target.addresses) for target in targets), default=1)
        stop = start + max(1, _ENTRIES_PER_FLUSH // max(1, widest))
        yield start, stop
        start = stop


def _encode(items: list[Item], now: int) -> tuple[list[str], bytes]:
    tables: dict[str, int] = {}

    def ranking(address: Address) -> tuple[int, bytes]:
        return tables.setdefault(address.table, len(tables) + 1), group_prefix(address.group)

    players, aims, *columns = zip(*items) if items else [()] * 5
    numbers = {target: number for number, target in enumerate(dict.fromkeys(aims), 1)}
    targets = [([*map(ranking, aim.addresses)], aim.shown and ranking(aim.shown)) for aim in numbers]
    return list(tables), _pack_each(now, list(tables), targets, [*map(numbers.get, aims)], players, *columns)


def _pack_each(*values: Any) -> bytes:
    return b"".join(map(pack, values))
