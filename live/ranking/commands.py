"""What can be asked of a shard: scores and upkeep here, and in `player_commands.py` the rest.

Each command has a Lua function of the same name in `live/store/lua`.
Scores are signed as in a rung, so lower is better. A `result` is a rung without its group and player.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct, field, to_builtins


class Line(Struct, array_like=True):
    """A line of the audit log."""

    id: str
    action: str
    credential: str
    actor: str
    detail: str
    """JSON."""
    score: bytes = b""
    """The one that it makes count, packed: its time, its score, and a map with its subscores and meta."""
    undoes: Sequence[str] = ()
    restores: Sequence[str] = ()
    """The lines that no longer count as undone."""
    attempts: bytes = b""
    """Those that it adds or changes, packed, as they stand after it."""
    spreads: bool = False
    """Whether it is in a family's log, and the family's boards have to follow it."""


class HeldSubmission(Struct, array_like=True):
    """What is recorded of a submission if it turns out to break a limit."""

    id: str
    submission: str
    """JSON."""
    periods: str
    sender: str = ""


class Trace(Struct, array_like=True):
    """What an action did to one ranking. An empty result is no entry."""

    ladder: str
    prefix: bytes
    old: bytes
    new: bytes


class LeaguePeriod(Struct, array_like=True, frozen=True):
    """A period of a board's league."""

    period: str
    start: int


class Span(NamedTuple):
    start: int
    end: int


class Reading(NamedTuple):
    """How far a family's roster had got when it was read. `Documents.fence` shuts out older readings."""

    roster: str
    """Its id, and the term of its partition."""
    logged: int


class Command(Struct, tag_field="command", tag=True, omit_defaults=True, gc=False):
    frees_room: ClassVar[bool] = False
    """Whether a full Redis carries it out all the same."""

    @property
    def cost(self) -> int:
        """About how many entries it writes."""
        return 1

    @property
    def size(self) -> int:
        """How many results it can have."""
        return 1


class ListMark(Command):
    """Is only logged: with `list` as the effect `Listing`, and without as `Listed`."""

    list: int = 0
    shards: int = 0

    @property
    def size(self) -> int:
        return 0


class Manner(Struct, frozen=True, omit_defaults=True, gc=False):
    """What the scores of one command have in common."""

    periods: tuple[str, ...]
    sent: str = ""
    """An `attempts.Sent`, which the effects pass on to the trail."""
    league_period: LeaguePeriod | None = None
    """The one of `periods` in which players have seats, if there is one."""
    shown: str = ""
    """The period whose entries the answers show, if answers are wanted."""
    own: bool = False
    """A name does not replace one that a host gave, as when players send their own scores."""
    guest: bool = False
    gain_over: str = ""
    """The ladder whose scores `max_gain` is measured from."""
    discreet: bool = False
    """The sender must not learn a frozen total, so an overflow is held and answered as if it had counted."""
    sets: bool = False
    """Each score replaces the result that stands, and is not folded into it."""
    group: str = ""
    """With `sets`, the group that takes the place of the whole board and the lasting groups."""
    debounced: bool = False
    """Only each player's best is sent, and the shard's version is wanted: see `store/best_cache.py`."""
    assumed: bytes = b""
    """If some were left out as known to be beaten, the version under which that was known."""
    thinned: bool = False
    """Whether any were left out."""
    attempts_in: Span | None = None
    """On a board with `max_attempts`, the period that these count against."""
    readings: tuple[Reading, ...] = ()
    rostered: bool = False
    """Only players who have a name on the board or in its families may submit."""


class Extras(Struct, omit_defaults=True, gc=False):
    """What few scores have."""

    subscores: Sequence[int] = ()
    groups: Sequence[str] = ()
    meta: bytes = b""
    timed: bool = False
    """Whether the sender gave the time."""
    refuse: str = ""
    """A code to refuse it with, unless it is a duplicate."""
    line: Line | None = None
    source: bytes = b""
    """A digest of a sender whose `sequence` only rises."""
    sequence: int = 0
    hold: HeldSubmission | None = None
    """Set where the board's limits apply."""
    breaks: str = ""
    """The limit that it is already known to break."""
    approves: str = ""
    """The id of the held submission that this is."""
    default_name: str = ""
    """From the board's families, for a player who has no name on the board."""
    default_is_pinned: bool = False
    default_groups: bytes = b""
    """Likewise their lasting groups, as those are stored."""
    refused_name: str = ""
    """One that the board does not allow, and that has been left out."""
    refused_default: str = ""
    """Likewise one that would have been the `default_name`."""


NO_EXTRAS = Extras()


class Score(Struct, gc=False):
    player: str
    score: int
    at: int
    name: str = ""
    id: bytes = b""
    """A digest of the player and the submission's id."""
    extras: Extras = field(default_factory=lambda: NO_EXTRAS)

    def own_extras(self) -> Extras:
        """Extras that may be changed."""
        if self.extras is NO_EXTRAS:
            self.extras = Extras()
        return self.extras


ROW = len(Score.__struct_fields__)
_BYTES_A_COST = 300
"""So much `meta` takes about as long to write as an entry without any."""


class Scores(Command):
    """Fold scores into the whole board and each of their groups, named or lasting, in each period.

    A table for each score would cost Lua more than writing it does. So `rows` has the fields of one `Score`
    after another, with False for those that are empty.
    """

    manner: Manner
    rows: list[Any] = field(default_factory=list)
    entries: int = 0

    @classmethod
    def bare(cls, manner: Manner, players: list[str], scores: list[int], times: list[int]) -> "Scores":
        rows: list[Any] = [False] * (ROW * len(players))
        rows[0::ROW], rows[1::ROW], rows[2::ROW] = players, scores, times
        return cls(manner, rows, len(players) * len(manner.periods))

    def add(self, score: Score) -> None:
        extras, entries = False, len(self.manner.periods) or 1
        if score.extras is not NO_EXTRAS:
            extras = to_builtins(score.extras, builtin_types=(bytes,))
            entries *= (1 + len(score.extras.groups)) * (1 + len(score.extras.meta) // _BYTES_A_COST)
        self.rows += score.player, score.score, score.at, score.name or False, score.id or False, extras
        self.entries += entries

    def split(self, count: int) -> list["Scores"]:
        """The first `count` scores, and the others."""
        first, entries = self.rows[: ROW * count], self.entries * count // self.size
        return [
            Scores(self.manner, first, entries),
            Scores(self.manner, self.rows[len(first) :], self.entries - entries),
        ]

    @property
    def cost(self) -> int:
        return self.entries or 1

    @property
    def size(self) -> int:
        return len(self.rows) // ROW or 1


class Close(Command):
    """Give the players of an archived cohort their places, unless they have them."""

    period: str
    players: Sequence[str]
    places: Sequence[str]
    """As a seat holds them."""

    @property
    def cost(self) -> int:
        return len(self.players)


class Copy(Command):
    """Copy some more of a ladder, or of `names`, `bans` or `attempts`, into the public copy."""

    name: str

    @property
    def cost(self) -> int:
        return 300


class DropCopy(Command):
    frees_room = True
    periods: Sequence[str]


class Trim(Command):
    """Drop some of the submission ids that have run out."""

    frees_room = True

    @property
    def cost(self) -> int:
        return 120


class Result(Struct, gc=False):
    """What became of a command or a score. One that went through and has nothing to report gets none.

    The other fields say where it left its player, if that was asked for and they have an entry. Counts are
    of this shard, as it stood after the whole flush.
    """

    status: str
    rung: bytes = b""
    name: bytes = b""
    ahead: int = 0
    latest: bytes = b""
    """A later score of the same flush may have moved the player again."""
    before: bytes = b""
    ahead_of_before: int = 0
    cohort: tuple[bytes, int, bytes] | None = None
    """The player's cohort if it is still open, how many are ahead of them there, and their result there."""


AGAIN = Result("again")
"""The command was not carried out, since its board has changed or its player is locked: plan it again."""
UNCLOSED = "unclosed"
"""The status of scores that were not carried out, since a player's last cohort needs a `Close` first."""
OUTDATED = "outdated"
"""The status of the first score of a command that assumed an old version, and so was not carried out."""
