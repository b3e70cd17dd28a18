"""The anonymous ids that keep an erased player's places in final periods.

One erasure has one stand-in, so that a board made from several others still adds its results up.
"""

import re
import secrets
from hashlib import blake2b
from itertools import count

from live.ranking.addresses import shard_of
from live.wire import ERASED

_ON_A_SHARD = re.compile(rf"({ERASED}[0-9a-f]{{16}})-[0-9]+")


def new() -> str:
    return ERASED + secrets.token_hex(8)


def on_shard_of(stand_in: str, player: str, shards: int) -> str:
    """With a number after it if need be, so that one script can swap the two rows."""
    wanted = shard_of(player.encode(), shards)
    spellings = (f"{stand_in}-{number}" if number else stand_in for number in count())
    return next(spelling for spelling in spellings if shard_of(spelling.encode(), shards) == wanted)


def of_a_ban(player: str, key: str) -> str:
    """The id under which a player's ban outlasts their erasure."""
    return ERASED + blake2b(player.encode(), digest_size=16, key=key.encode()).hexdigest()


def across_boards(player: str) -> str:
    """The id that is the same on every board: a stand-in's without its number, and any other as it is."""
    numbered = _ON_A_SHARD.fullmatch(player)
    return numbered[1] if numbered else player
