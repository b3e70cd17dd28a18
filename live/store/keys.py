"""The layout in Redis.

Keys lie in partitions, each under one hash tag, `live:{tag}:`. One script call serves every board of a
partition, so a single Redis has as few as will do, and a cluster has enough to spread over its nodes.

    head                hash   which record and epoch it belongs to, whether it is open, how far its log is
    log, tickets        lists  effects that are not recorded yet, and a random ticket for each entry
    receipts            list   the tickets recorded last
    boards, links, revoked, erasing, merging, families     hashes of documents
    fences              zset   for a while, the oldest reading of each family's roster that scores may rest on
    unfilled, wanted    hashes shard → its board, until it is loaded from the record; those that are asked for
    memo:<writer>       string the outcome of that writer's last flush

A board's shards lie on evenly spaced partitions, under `live:{tag}:<generation>.<index>:`.

    state               hash   the board's revision, the position of the news, its last entry in the log
    <ladder>:order       zset   rungs, all with the score 0
    <ladder>:results     hash   group prefix and player → the rung without those two
    names, bans, …      hashes by player: see `live/ranking/facts.py`
    seated              hash   period and tier → how many seats the shard has given out
    locks, jobs         hashes player → the action that is being planned for them, or carried out in steps
    held                hash   the ids of undecided submissions
    seen                zset   digests of submission ids, by expiry
    copied              hash   how far the public copy has been filled
    viewers             hash   worker → its watchers

`live/ranking/addresses.py` names the ladders.
"""

from binascii import crc_hqx
from itertools import count
from zlib import crc32

from live.ranking import facts
from live.ranking.addresses import ladder_name
from live.ranking.board import Generation

LAYOUT = 4
"""A partition with another layout is rebuilt from the record."""
PLACES = 256
"""Boards and shards hash to this many places, and a partition serves a run of them."""
RECORDED_KEYS = (*facts.hashes(recorded=True), "jobs", "held", "seated")
"""Those of a shard's keys, other than its ladders, that the record accounts for."""
OTHER_KEYS = (*facts.hashes(recorded=False), "seen", "locks", "copied", "viewers")
RECORDERS = "live:recorders"
OWNER = "live:record"


def _tags() -> list[str]:
    """One tag for each 256th of a cluster's slots, so that evenly spaced partitions spread over its nodes."""
    tags: dict[int, str] = {}
    for number in count():
        tags.setdefault(crc_hqx(b"%d" % number, 0) % 16384 * PLACES // 16384, str(number))
        if len(tags) == PLACES:
            break
    return [tags[place] for place in range(PLACES)]


class Partition:
    def __init__(self, number: int, tag: str) -> None:
        self.number = number
        """The first of its places."""
        self.prefix = f"live:{{{tag}}}:"
        self.head = self.prefix + "head"
        self.receipts = self.prefix + "receipts"
        """Also the channel on which they are announced."""
        self.wake = self.prefix + "log"
        """The channel that tells the recorder of a new entry, or of a reader who waits for the tables."""
        self.log_keys = (self.head, self.prefix + "log", self.prefix + "tickets")
        self.unfilled, self.wanted = self.prefix + "unfilled", self.prefix + "wanted"
        self.fences = self.prefix + "fences"
        self.absent = self.prefix + "absent"
        """The key that never exists: see `partition.lua`."""


EVERY_PARTITION = [Partition(number, tag) for number, tag in enumerate(_tags())]
_by_prefix = {partition.prefix: partition for partition in EVERY_PARTITION}
CONTROL = EVERY_PARTITION[0]
"""Holds the documents that belong to no board."""


def partition_of(key: str) -> Partition | None:
    return _by_prefix.get(key[: key.find("}:") + 2])


def shard_prefix(key: str) -> str:
    """Of a key that belongs to a shard."""
    return key[: key.find(":", key.find("}:") + 2) + 1]


def partitions_for(clustered: bool, postgres: bool) -> int:
    """SQLite takes one writer at a time. PostgreSQL lets two recorders share the work of one Redis."""
    return PLACES if clustered else 2 if postgres else 1


def home_place(board_name: str) -> int:
    return crc32(board_name.encode()) % PLACES


class Shard:
    __slots__ = ("index", "partition", "prefix")

    def __init__(self, partition: Partition, generation: Generation, index: int) -> None:
        self.index = index
        self.partition = partition
        self.prefix = f"{partition.prefix}{generation.id:x}.{index}:"

    @property
    def state(self) -> str:
        return self.prefix + "state"

    @property
    def news_channel(self) -> str:
        return self.prefix + "news"

    @property
    def viewers(self) -> str:
        return self.prefix + "viewers"

    def ladder(self, name: str) -> tuple[str, str]:
        return f"{self.prefix}{name}:order", f"{self.prefix}{name}:results"

    def ladders(self, period: str) -> list[str]:
        """The keys of a period, with those of its groups and of the public copy."""
        names = (
            ladder_name(period, grouped, public) for grouped in (False, True) for public in (False, True)
        )
        return [key for name in names for key in self.ladder(name)]


class Keyspace:
    """The partitions in use, and where a board lies among them."""

    def __init__(self, partitions: int) -> None:
        self.stride = PLACES // partitions
        self.partitions = EVERY_PARTITION[:: self.stride]
        self.layout = f"{LAYOUT}/{partitions}"

    def home(self, board_name: str) -> Partition:
        """The partition of a board's document and of its first shard."""
        return self.partitions[home_place(board_name) // self.stride]

    def shards(self, board_name: str, generation: Generation) -> tuple[Shard, ...]:
        home, shards = home_place(board_name), generation.shards
        places = ((home + index * PLACES // shards) % PLACES for index in range(shards))
        return tuple(
            Shard(self.partitions[place // self.stride], generation, index)
            for index, place in enumerate(places)
        )
