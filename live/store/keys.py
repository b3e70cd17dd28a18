"""The layout in Redis.

There are 256 partitions, each under one hash tag, `live:{tag}:`.

    head                hash   which record and epoch it belongs to, whether it is open, how far its log is
    log, tokens         lists  changes that are not recorded yet, and a random token for each
    receipts            list   the tokens recorded last
    boards, links, revoked     hashes of documents

A board's shards lie on evenly spaced partitions, under `live:{tag}:<generation>:`.

    state               hash   the board's revision, the position of the feed, how often a host overruled
    <table>:order       zset   members, all with the score 0
    <table>:results     hash   group prefix and player → the member without those two
    names, ~names, bans, attempts, rates     hashes by player
    held                hash   the ids of undecided submissions
    seen                zset   digests of submission ids, by expiry
    viewers             hash   worker → its watchers
    memo:<worker>       string the outcome of that worker's last flush

A table is a period's name, with `+` after it for its groups and `~` before it for the public copy.
"""

from binascii import crc_hqx
from functools import lru_cache
from itertools import count
from zlib import crc32

from live.ranking.board import Board, Generation

LAYOUT = 1
"""A partition with another layout is rebuilt from the record."""
PARTITIONS = 256
FACTS = ("names", "~names", "bans", "attempts", "rates", "held", "seen")


def _tags() -> list[str]:
    """One tag for each 256th of a cluster's slots, so that evenly spaced partitions spread over its nodes."""
    tags: dict[int, str] = {}
    for number in count():
        tags.setdefault(crc_hqx(b"%d" % number, 0) % 16384 * PARTITIONS // 16384, str(number))
        if len(tags) == PARTITIONS:
            break
    return [tags[partition] for partition in range(PARTITIONS)]


class Partition:
    def __init__(self, number: int, tag: str) -> None:
        self.number = number
        self.prefix = f"live:{{{tag}}}:"
        self.head = self.prefix + "head"
        self.receipts = self.prefix + "receipts"
        """Also the channel on which they are announced."""
        self.wake = self.prefix + "log"
        """The channel that tells the recorder of a new entry."""
        self.log_keys = (self.head, self.prefix + "log", self.prefix + "tokens")


partitions = [Partition(number, tag) for number, tag in enumerate(_tags())]
_by_prefix = {partition.prefix: partition for partition in partitions}
CONTROL = partitions[0]
"""Holds the tokens' documents."""
RECORDERS = "live:recorders"
OWNER = "live:record"


def partition_of(key: str) -> Partition | None:
    return _by_prefix.get(key[: key.find("}:") + 2])


def home(board_name: str) -> Partition:
    """The partition of a board's document and of its first shard."""
    return partitions[crc32(board_name.encode()) % PARTITIONS]


def shard_of(player: bytes, shards: int) -> int:
    return crc32(player) % shards


class Shard:
    __slots__ = ("feed", "index", "partition", "prefix", "state")

    def __init__(self, board_name: str, generation: Generation, index: int) -> None:
        self.index = index
        self.partition = partitions[
            (home(board_name).number + index * PARTITIONS // generation.shards) % PARTITIONS
        ]
        self.prefix = f"{self.partition.prefix}{generation.id:x}:"
        self.state = self.prefix + "state"
        self.feed = f"{self.partition.prefix}feed:{generation.id:x}"

    @property
    def viewers(self) -> str:
        return self.prefix + "viewers"

    def table(self, name: str) -> tuple[str, str]:
        return f"{self.prefix}{name}:order", f"{self.prefix}{name}:results"

    def tables(self, period: str, public: bool) -> list[str]:
        name = "~" + period if public else period
        return [*self.table(name), *self.table(name + "+")]


@lru_cache(maxsize=65536)
def shards_in(board_name: str, generation: Generation) -> tuple[Shard, ...]:
    return tuple(Shard(board_name, generation, index) for index in range(generation.shards))


def shards(board: Board) -> tuple[Shard, ...]:
    return shards_in(board.name, board.generation)
