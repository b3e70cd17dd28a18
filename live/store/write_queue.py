"""Commands that wait for one partition, and which of them go into the next flush.

A shard's commands keep their order. Shards with a small write go first, and the others take turns, so a
flood on one board delays another board's score by about one flush.
"""

import asyncio
from collections import deque
from collections.abc import Iterator, Sequence

from live.batching import fail, resolve
from live.ranking.commands import Command, Result
from live.store.terms import Terms

FLUSH_COST = 300
"""Keeps a script to about 4 ms when every command changes something."""
SMALL_WRITE = 50


class Part:
    """Commands for one shard, to be carried out in order."""

    __slots__ = ("commands", "results", "sent", "term", "terms", "write")
    write: "Write"

    def __init__(self, terms: Terms, commands: Sequence[Command]) -> None:
        self.terms = terms
        self.commands = commands
        self.results: dict[int, Result] = {}
        """By the command's index."""
        self.sent = 0
        self.term = 0
        """The partition's term when the first of the commands were carried out."""


class Write:
    """The parts of one request. It is answered when all of them are recorded."""

    __slots__ = ("future", "outstanding")

    def __init__(self, parts: int) -> None:
        self.future: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.outstanding = parts
        """Parts that have not been sent whole, and receipts that have not come."""

    def count_down(self, error: Exception | None = None) -> None:
        self.outstanding -= 1
        if error:
            fail([self.future], error)
        elif not self.outstanding:
            resolve(self.future, None)


class Slice:
    """The commands of one shard in one flush, with the part and the index that each comes from."""

    __slots__ = ("commands", "parts", "sources", "terms")

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.commands: list[Command] = []
        self.sources: list[tuple[Part, int]] = []
        self.parts: list[Part] = []


class WriteQueue:
    def __init__(self) -> None:
        self._by_shard: dict[str, deque[Part]] = {}
        self._first: deque[str] = deque()
        self._in_turn: deque[str] = deque()

    def __bool__(self) -> bool:
        return bool(self._by_shard)

    @property
    def has_small_writes(self) -> bool:
        return bool(self._first)

    def add(self, part: Part, small: bool) -> None:
        shard = part.terms.shard.prefix
        if shard in self._by_shard:
            self._by_shard[shard].append(part)
        else:
            self._by_shard[shard] = deque([part])
            (self._first if small else self._in_turn).append(shard)

    def take(self, only_small: bool) -> list[Slice]:
        slices: list[Slice] = []
        unfinished: list[str] = []
        room = FLUSH_COST
        for line in (self._first,) if only_small else (self._first, self._in_turn):
            room = max(room, FLUSH_COST // 4)  # Small writes never shut the others out.
            while line and room > 0:
                shard = line.popleft()
                parts = self._by_shard[shard]
                taken = Slice(parts[0].terms)
                room = _fill(taken, parts, room) - 1  # Opening a shard costs about as much as an entry.
                if taken.commands:
                    slices.append(taken)
                if parts:
                    unfinished.append(shard)
                else:
                    del self._by_shard[shard]
        self._in_turn += unfinished
        return slices

    def parts(self) -> Iterator[Part]:
        for parts in self._by_shard.values():
            yield from parts


def _fill(taken: Slice, parts: deque[Part], room: int) -> int:
    """Returns the room that is left. A part that has failed, or is to be planned again, is dropped."""
    while parts and room > 0 and parts[0].terms is taken.terms:
        part = parts[0]
        commands, index = part.commands, part.sent
        if index < len(commands) and not part.write.future.done():
            while index < len(commands) and room > 0:
                room -= commands[index].cost
                taken.commands.append(commands[index])
                taken.sources.append((part, index))
                index += 1
            part.sent = index
            taken.parts.append(part)
            if index < len(commands):
                break
        parts.popleft()
    return room
