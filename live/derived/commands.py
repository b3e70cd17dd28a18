"""What the recorder asks of a derived board's shards. The functions are in `commands.lua`."""

from live.ranking.commands import Command


class Total(Command):
    """Make `result` stand in a ranking. An empty one removes the entry."""

    player: str
    period: str
    result: bytes
    group: str = ""

    @property
    def cost(self) -> int:
        """A submission waits for several scripts in a row, so background work keeps its own short."""
        return 3


class Restate(Command):
    """Change an entry in a frozen board's public copy.

    If that is none of those that the `results` were worked out from, it is taken off until it is revealed.
    """

    player: str
    period: str
    group: str
    frozen_since: int
    replaces: list[bytes]
    """What the entry may be now, of which the columns and the time are compared."""
    results: list[bytes]
    """What becomes of it in each case."""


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
