"""What commands have done, as the log carries it to the record and the feed to the views.

An effect says what now stands, and effects apply in order. The scripts write each as its name and then
its fields, in the order given here. A journal may still hold them after an upgrade, so they are part
of the record's format.
"""

from collections.abc import Sequence

from msgspec import Struct

from live.ranking.commands import Hold, Line, Trace


class Origin(Struct, array_like=True, frozen=True):
    """The board that a run of effects belongs to, as it was set at the time."""

    board: int
    columns: Sequence[Sequence[int]]
    frozen_since: int
    history: bool


class Effect(Struct, array_like=True, tag=True, gc=False):
    pass


class Changed(Effect):
    """Members of one table, before and after. An empty member is no entry."""

    table: str
    players: Sequence[bytes]
    olds: Sequence[bytes]
    news: Sequence[bytes]


class Named(Effect):
    public: bool
    players: Sequence[bytes]
    olds: Sequence[bytes]
    news: Sequence[bytes]


class Seen(Effect):
    """Digests of submission ids."""

    expires: int
    players: Sequence[bytes]
    digests: Sequence[bytes]


class Sequenced(Effect):
    """How far each of the player's sources has got, packed as `submit.lua` says."""

    players: Sequence[bytes]
    sequences: Sequence[bytes]


class Enrolled(Effect):
    """Each player's lasting groups, with a NUL after each."""

    players: Sequence[str]
    groups: Sequence[bytes]


class Seated(Effect):
    """Each player's latest seat, as `leagues.Seat` reads it. An empty one drops all that they have had."""

    players: Sequence[str]
    seats: Sequence[str]


class Counted(Effect):
    """How many seats the shard that `route` belongs to has given out in one period and tier."""

    route: str
    counter: str
    taken: int


class Pinned(Effect):
    player: str
    pinned: bool


class Attempted(Effect):
    public: bool
    player: str
    attempts: int


class Banned(Effect):
    public: bool
    player: str
    banned: bool


class Held(Effect):
    player: str
    reason: str
    hold: Hold
    digest: bytes
    lasting: bytes = b""
    """The player's lasting groups at the time, as in `Enrolled`."""


class Decided(Effect):
    held: str


class Noted(Effect):
    player: str
    line: Line
    traces: Sequence[Trace]
    held: bool


class Overtaken(Effect):
    """An unlogged score has left no trace, so the player's logged ones can no longer be undone exactly."""

    player: str


class Amended(Effect):
    """A player's member in a final period, before and after."""

    player: str
    period: str
    group: str
    old: bytes
    new: bytes


class Erased(Effect):
    player: str


class Begun(Effect):
    player: str
    lock: str
    plan: bytes


class Finished(Effect):
    player: str


class Announced(Effect):
    period: str
    group: str
    step: bytes


class CopyDropped(Effect):
    pass


class BoardChanged(Effect):
    document: bytes
    home: int
    due: int
    """When the janitor should next look at it."""
    afresh: bool
    """Whether its past goes, as it does when an empty board's ranking rules change."""


class BoardDeleted(Effect):
    board: int


class DocumentChanged(Effect):
    """A named token, a revocation or an erasure under way. An empty document is none."""

    kind: str
    id: str
    document: str
    expires: int
