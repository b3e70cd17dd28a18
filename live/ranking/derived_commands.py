"""What the recorder asks of a derived board's shards. The functions are in `store/lua/derived.lua`."""

from live.ranking.commands import Command


class Total(Command):
    """Make `result` stand in a period. An empty one removes the entry."""

    player: str
    period: str
    result: bytes


class TakeName(Command):
    """Give a player a source's name for them. One that a host gave is `pinned`, and outranks others."""

    player: str
    name: str
    pinned: bool
    replaces: bool
    """Whether it replaces a name of its own rank."""


class Forget(Command):
    """Drop what an update that was under way has left of an erased player."""

    frees_room = True
    player: str
