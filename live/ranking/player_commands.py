"""The commands that act on one player, which hosts' actions are made of.

The steps of a job are stored in the record, so their fields keep the names that they were stored under.
"""

from collections.abc import Sequence

from msgspec import field

from live.ranking.commands import Command, LeaguePeriod, Line, Span, Trace


class Rename(Command):
    player: str
    name: str
    pin: bool | None = None
    """Whether the player is kept from changing it from now on. None leaves that as it is."""
    own: bool = False
    line: Line | None = None
    hidden: bool = False
    """Leave the name in a frozen board's public copy as it is."""
    guest: bool = False
    """Refuse it if that would make more names than the board's `guest_limit`."""


class Enrol(Command):
    """Replace a player's lasting groups."""

    player: str
    groups: Sequence[str]
    among: Sequence[str] | None = None
    """If given, the player stays in every group that is not one of these."""
    guest: bool = False
    inherited: bytes = b""
    """Those that they have from the board's families. Being in none instead is stored as one NUL."""
    kept: bool = False
    """Whether these are the groups that the family gave before a change. They are stored after KEPT."""


KEPT = b"\0\0"


class Reject(Command):
    """Drop a held submission."""

    frees_room = True
    player: str
    held: str
    line: Line | None = None


class Put(Command):
    """Make `result` stand in one ranking. An empty one removes the entry."""

    player: str
    ladder: str = field(name="table")
    prefix: bytes
    result: bytes


class Amend(Command):
    """Tell the record of a change to a final period, which may have left Redis."""

    player: str
    period: str
    group: str
    old: bytes
    new: bytes
    archived: bool = False
    is_revised_later: bool = False


class Revise(Command):
    """Is only logged, as the effect `Revised`."""

    player: str
    period: str
    players: Sequence[str]
    cause: str
    about: str


class CountAttempts(Command):
    """Change how many of `max_attempts` the player has used."""

    player: str
    span: Span
    more: int


class Ban(Command):
    frees_room = True
    player: str


class Unban(Command):
    player: str


class Unlist(Command):
    """Take a player's name, lasting groups and attempts off the roster."""

    player: str


class TakeSeat(Command):
    """Make a player's result on the whole board that in their cohort too, seating them if need be."""

    player: str
    league_period: LeaguePeriod = field(name="round")


class Unseat(Command):
    """Forget a player's seats, and so their tier."""

    player: str


class GiveSeat(Command):
    """Pass an erased player's seat on to their stand-in."""

    player: str
    seat: str


class SetTier(Command):
    """Decide the tier of a player's next seat."""

    player: str
    placement: str
    """A `leagues.Placement`, or nothing to leave that to their results again."""


class Erase(Command):
    """Drop all that is known of a player who has no entries left."""

    player: str


class Note(Command):
    """Add a line to the audit log."""

    player: str
    line: Line
    traces: Sequence[Trace] = ()


Step = (
    Put
    | Amend
    | Revise
    | CountAttempts
    | Ban
    | Unban
    | Unlist
    | TakeSeat
    | Unseat
    | GiveSeat
    | SetTier
    | Erase
    | Reject
    | Note
    | Rename
    | Enrol
)


class Together(Command):
    """Take steps that need no planning from the record, all or none."""

    frees_room = True
    player: str
    steps: Sequence[Step]

    @property
    def cost(self) -> int:
        return len(self.steps)


class Lock(Command):
    """Keep all other writes away from a player, so that an action can be planned from the record."""

    frees_room = True
    player: str
    lock: str


class Begin(Command):
    """Record the plan of an action that is too wide for one script. Its lock then lasts until it is done."""

    frees_room = True
    player: str
    lock: str
    plan: bytes


class Act(Command):
    """Take some steps, if the lock still holds. Only the `last` steps of an action may not be repeated."""

    frees_room = True
    player: str
    lock: str
    steps: Sequence[Step] = ()
    last: bool = False
    shown: str = ""
    shown_group: str = ""

    @property
    def cost(self) -> int:
        return 1 + len(self.steps)


class Reveal(Command):
    """Make a player's public name, and their public entries in these rankings, the true ones."""

    player: str
    ladders: Sequence[str]
    prefixes: Sequence[bytes]

    @property
    def cost(self) -> int:
        return 1 + len(self.ladders)


class Announce(Command):
    """Tell those who watch a ranking of a step of the reveal."""

    player: str
    period: str
    group: str
    step: bytes
