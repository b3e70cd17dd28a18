"""All that can be asked of a shard. Each command has a Lua function of the same name in `live/store/lua`.

Scores are signed as in a member, so lower is better. A `result` is a member without its group and player.
"""

from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct


class Line(Struct, array_like=True):
    """A line of the audit log."""

    id: str
    action: str
    credential: str
    actor: str
    detail: str
    """JSON."""
    replay: bytes = b""
    """A score as `Undo` folds it again."""
    undoes: Sequence[str] = ()


class Hold(Struct, array_like=True):
    """What is recorded of a submission if it turns out to break a limit."""

    id: str
    submission: str
    """JSON."""
    periods: str


class Trace(Struct, array_like=True):
    """What an action did to one ranking. An empty result is no entry."""

    table: str
    prefix: bytes
    old: bytes
    new: bytes


class Round(Struct, array_like=True, frozen=True):
    """A period of a board's league."""

    period: str
    start: int


class Command(Struct, tag_field="command", tag=True, omit_defaults=True, gc=False):
    frees_room: ClassVar[bool] = False
    """Whether a full Redis carries it out all the same."""

    @property
    def cost(self) -> int:
        """About how many entries it writes."""
        return 1


_BYTES_A_COST = 300
"""So much `meta` takes about as long to write as an entry without any."""


class Scores(Command):
    """Submissions that are only a player and a score, as columns. Each has the time `at` plus its offset."""

    periods: Sequence[str]
    at: int
    offsets: Sequence[int]
    players: Sequence[str]
    scores: Sequence[int]
    assumed: bytes = b""
    """If some were left out as known to be beaten, the `Result.version` under which that was known."""
    round: Round | None = None
    """The one of `periods` in which players have seats, if there is one."""

    @property
    def cost(self) -> int:
        return 1 + len(self.players) * len(self.periods)


class Score(Command):
    """What `Submit` and `Set` have in common."""

    player: str
    at: int
    score: int
    periods: Sequence[str] = ()
    groups: Sequence[str] = ()
    subscores: Sequence[int] = ()
    meta: bytes = b""
    name: str = ""
    id: bytes = b""
    """A digest of the player and the submission's id."""
    timed: bool = False
    """Whether the sender gave `at`."""
    refuse: str = ""
    """A code to refuse it with, unless it is a duplicate."""
    shown: str = ""
    """The period whose entry the answer shows, if an answer is wanted."""
    line: Line | None = None
    round: Round | None = None
    """The one of `periods` in which the player has a seat, if there is one."""


class Submit(Score):
    """Fold a score into the whole board and each group, named or lasting, in each period."""

    source: bytes = b""
    """A digest of a sender whose `sequence` only rises."""
    sequence: int = 0
    own: bool = False
    """Sent by the player, whose name does not replace one that a host gave."""
    guest: bool = False
    hold: Hold | None = None
    """Set where the board's limits apply."""
    breaks: str = ""
    """The limit that it is already known to break."""
    gain_over: str = ""
    """The table whose score `max_gain` is measured from."""
    approves: str = ""
    """The id of the held submission that this is."""

    @property
    def cost(self) -> int:
        return (len(self.periods) * (1 + len(self.groups)) or 1) * (1 + len(self.meta) // _BYTES_A_COST)


class Set(Score):
    """Replace the result in each of `groups`, where "" is the whole board and the lasting groups."""

    shown_group: str = ""
    keep_name: bool = False
    """Leave a name that a host gave as it is."""

    @property
    def cost(self) -> int:
        return len(self.groups) * (1 + len(self.meta) // _BYTES_A_COST)


class Rename(Command):
    player: str
    name: str
    pin: bool | None = None
    """Whether the player is kept from changing it from now on. None leaves that as it is."""
    own: bool = False
    line: Line | None = None
    hidden: bool = False
    """Leave the name in a frozen board's public copy as it is."""


class Enrol(Command):
    """Replace a player's lasting groups."""

    player: str
    groups: Sequence[str]
    among: Sequence[str] | None = None
    """If given, the player stays in every group that is not one of these."""
    guest: bool = False


class Close(Command):
    """Give the players of an archived cohort their places, unless they have them."""

    period: str
    players: Sequence[str]
    places: Sequence[int]

    @property
    def cost(self) -> int:
        return len(self.players)


class Reject(Command):
    """Drop a held submission."""

    frees_room = True
    player: str
    held: str
    line: Line | None = None


class Put(Command):
    """Make `result` stand in one ranking. An empty one removes the entry."""

    player: str
    table: str
    prefix: bytes
    result: bytes


class Amend(Command):
    """Tell the record of a change to a final period, which may have left Redis."""

    player: str
    period: str
    group: str
    old: bytes
    new: bytes


class Refold(Struct, omit_defaults=True):
    table: str
    prefix: bytes
    start: bytes
    replays: Sequence[bytes]


class Undo(Command):
    """Fold the logged scores that remain into the results that stood before them, and refund an attempt."""

    player: str
    refolds: Sequence[Refold]
    line: Line


class Ban(Command):
    player: str


class Unban(Command):
    player: str


class Unlist(Command):
    """Take a player's name, lasting groups and attempts off the roster."""

    player: str


class TakeSeat(Command):
    """Make a player's result on the whole board that in their cohort too, seating them if need be."""

    player: str
    round: Round


class Unseat(Command):
    """Forget a player's seats, and so their tier."""

    player: str


class Erase(Command):
    """Drop all that is known of a player who has no entries left."""

    player: str


class Note(Command):
    """Add a line to the audit log."""

    player: str
    line: Line
    traces: Sequence[Trace] = ()


Step = Put | Amend | Undo | Ban | Unban | Unlist | TakeSeat | Unseat | Erase | Reject | Note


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


class Copy(Command):
    """Copy some more of a table, or of `names`, `bans` or `attempts`, into the public copy."""

    part: str

    @property
    def cost(self) -> int:
        return 120


class DropCopy(Command):
    frees_room = True
    periods: Sequence[str]


class Reveal(Command):
    """Make a player's public name, and their public entries in these rankings, the true ones."""

    player: str
    tables: Sequence[str]
    prefixes: Sequence[bytes]

    @property
    def cost(self) -> int:
        return 1 + len(self.tables)


class Announce(Command):
    """Tell those who watch a ranking of a step of the reveal."""

    player: str
    period: str
    group: str
    step: bytes


class Trim(Command):
    """Drop some of the submission ids that have run out."""

    frees_room = True

    @property
    def cost(self) -> int:
        return 120


class Placing(Struct, array_like=True, gc=False):
    """Where a command left its player. Counts are of this shard, as it stood after the whole flush."""

    member: bytes
    name: bytes
    ahead: int
    latest: bytes
    """A later command of the same flush may have moved the player again."""
    before: bytes
    ahead_of_before: int
    cohort: bytes = b""
    """In a league, the player's cohort if it is still open."""
    ahead_in_cohort: int = 0


class Refused(Struct, array_like=True):
    index: int
    status: str


class Result(Struct, array_like=True, gc=False):
    """What became of a command. One that went through and has nothing to report gets none."""

    status: str
    placing: Placing | None = None
    version: bytes = b""
    """Of `Scores`: it changes whenever a result on the shard may have got worse."""
    refused: Sequence[Refused] = ()
    """Of `Scores`."""


AGAIN = Result("again")
"""The command was not carried out, since its board has changed or its player is locked: plan it again."""
UNCLOSED = "unclosed"
"""The status of scores that were not carried out, since a player's last cohort needs a `Close` first."""
