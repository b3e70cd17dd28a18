"""Commands that wait for one partition, and which of them go into the next flush.

A shard's commands keep their order. Shards with a small write go first, and the others take turns, so a
flood on one board delays another board's score by about one flush.
"""

import asyncio
import secrets
from collections import deque
from collections.abc import Iterator, Sequence

from msgspec import Struct

from live.batching import fail, resolve
from live.ranking.commands import AGAIN, Command, ListMark, Result, Scores
from live.store.shard_rules import ShardRules

FLUSH_COST = 300
"""Keeps a script to about 4 ms when every command changes something."""
SMALL_WRITE = 50


class Write(Struct, gc=False):
    """What one caller waits for: that some writes to shards are all recorded."""

    future: asyncio.Future[None]
    outstanding: int
    """Those that have not been sent whole, and receipts that have not come."""

    def count_down(self, error: Exception | None = None) -> None:
        self.outstanding -= 1
        if error:
            fail([self.future], error)
        elif not self.outstanding:
            resolve(self.future, None)


class ShardWrite(Struct, gc=False):
    """Commands for one shard, to be carried out in order."""

    shard_rules: ShardRules
    commands: Sequence[Command]
    results: dict[int, Result] = {}
    """By number. Commands are numbered from 0, and `Scores` takes a number for each score."""
    version: bytes = b""
    """Of the shard's best scores, if they were asked for."""
    sent: int = 0
    """Commands."""
    numbered: int = 0
    term: int = 0
    """The partition's term when the first of the commands were carried out."""
    listed: ListMark | None = None
    """See `mark_as_list`."""

    def rewind(self, number: int) -> None:
        """What was sent from this number on has not been carried out, and is to be sent again."""
        self.commands = commands = [*self.commands]
        self.sent = self.numbered = 0
        while self.numbered < number:
            if isinstance(command := commands[self.sent], Scores) and self.numbered + command.size > number:
                commands[self.sent : self.sent + 1] = command.split(number - self.numbered)
            self.sent, self.numbered = self.sent + 1, self.numbered + commands[self.sent].size

    def turn_back_the_rest(self) -> None:
        unsent = sum(command.size for command in self.commands[self.sent :])
        self.results |= dict.fromkeys(range(self.numbered, self.numbered + unsent), AGAIN)
        self.sent = len(self.commands)


def mark_as_list(writes: Sequence[ShardWrite], list_id: int = 0, goes_on: bool = False) -> None:
    """Has the log tell that these writes to one board belong together, and with others of that `list_id`."""
    mark = ListMark(list_id or 1 + secrets.randbits(48), 0 if goes_on else len(writes))
    for own in writes:
        own.listed = mark


class Piece(Struct, gc=False):
    """What a flush has of one write to a shard."""

    write: Write
    shard_write: ShardWrite
    first: int
    size: int


class Flush(Struct):
    commands: dict[ShardRules, list[Command]] = {}
    pieces: list[Piece] = []


class WriteQueue:
    def __init__(self) -> None:
        self._by_shard: dict[str, deque[tuple[Write, ShardWrite]]] = {}
        self._first: deque[str] = deque()
        self._in_turn: deque[str] = deque()

    def __bool__(self) -> bool:
        return bool(self._by_shard)

    @property
    def has_small_writes(self) -> bool:
        return bool(self._first)

    @property
    def has_backlog(self) -> bool:
        return bool(self._in_turn)

    def add(self, write: Write, shard_write: ShardWrite, small: bool) -> None:
        shard = shard_write.shard_rules.shard.prefix
        if shard in self._by_shard:
            self._by_shard[shard].append((write, shard_write))
        else:
            self._by_shard[shard] = deque([(write, shard_write)])
            (self._first if small else self._in_turn).append(shard)

    def take(self, only_small: bool) -> Flush:
        flush, unfinished, room = Flush(), list[str](), FLUSH_COST
        for line in (self._first,) if only_small else (self._first, self._in_turn):
            room = max(room, FLUSH_COST // 4)  # Small writes never shut the others out.
            while line and room > 0:
                shard = line.popleft()
                waiting = self._by_shard[shard]
                room = _fill(flush, waiting, room) - 1  # Opening a shard costs about as much as an entry.
                if waiting:
                    unfinished.append(shard)
                else:
                    del self._by_shard[shard]
        self._in_turn += unfinished
        return flush

    def put_back(self, pieces: Sequence[Piece]) -> None:
        """These have been rewound. Their shards take their turns after the others."""
        for piece in reversed(pieces):
            shard = piece.shard_write.shard_rules.shard.prefix
            if shard not in self._by_shard:
                self._in_turn.append(shard)
            waiting = self._by_shard.setdefault(shard, deque())
            if not (waiting and waiting[0][1] is piece.shard_write):
                waiting.appendleft((piece.write, piece.shard_write))

    def writes(self) -> Iterator[Write]:
        return (write for waiting in self._by_shard.values() for write, _ in waiting)


def _fill(flush: Flush, waiting: deque[tuple[Write, ShardWrite]], room: int) -> int:
    """Returns the room that is left. What has failed, or is to be planned again, is dropped."""
    rules, taken = waiting[0][1].shard_rules, list[Command]()
    while waiting and room > 0 and waiting[0][1].shard_rules is rules:
        write, own = waiting[0]
        commands, first = own.commands, own.numbered
        if own.sent < len(commands) and not write.future.done():
            if own.listed:
                taken.append(ListMark(own.listed.list))
            while own.sent < len(commands) and room > 0:
                taken.append(command := commands[own.sent])
                room, own.sent, own.numbered = room - command.cost, own.sent + 1, own.numbered + command.size
            if own.listed:
                taken.append(ListMark(shards=own.listed.shards if own.sent == len(commands) else 0))
            flush.pieces.append(Piece(write, own, first, own.numbered - first))
            if own.sent < len(commands):
                break
        waiting.popleft()
    if taken:
        flush.commands[rules] = taken
    return room
