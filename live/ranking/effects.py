"""What commands have done, as the log carries it to the record and the news to the views.

An effect says what now stands, and effects apply in order. The scripts write each as its name and then
its fields, in the order given here. A journal may still hold them after an upgrade, so they are part
of the record's format.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from live.ranking.commands import HeldSubmission, Line, Trace


class Origin(Struct, array_like=True, frozen=True, omit_defaults=True):
    """The board that a run of effects belongs to, as it was set at the time."""

    board: int
    columns: Sequence[Sequence[int]]
    frozen_since: int
    history: bool
    has_past_orders: bool = False
    """Whether some final period was ranked in the other order, so that `columns` do not hold there."""


class Effect(Struct, array_like=True, tag=True, gc=False):
    pass


class NewValue(NamedTuple):
    player: str
    value: object
    public: bool = False


class OfFact(Effect):
    """An effect on one column of `facts.py`."""

    def values(self) -> Iterable[NewValue]:
        raise NotImplementedError


class Changed(Effect):
    """Rungs of one ladder, before and after. An empty rung is no entry."""

    ladder: str
    players: Sequence[bytes]
    olds: Sequence[bytes]
    news: Sequence[bytes]
    attempts: Sequence[int] = ()
    """The number of the unlogged attempt behind each, counting from 1 on each shard in each flush, or 0."""
    sent: bytes = b""
    """How those came: an `attempts.Sent`."""


class Described(Effect):
    """An unlogged attempt that its changes do not tell all about. It may have made none."""

    player: str
    attempt: int
    sent: str
    at: int
    score: int
    subscores: Sequence[int]
    groups: bytes
    """As in `Enrolled`."""
    meta: bytes


class Unkept(Effect):
    """These periods have had a score that changed nothing, and that no other effect tells of."""

    periods: Sequence[str]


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


class Sequenced(OfFact):
    """How far each of the player's sources has got, packed as `duplicates.lua` says."""

    players: Sequence[bytes]
    sequences: Sequence[bytes]

    def values(self) -> Iterable[NewValue]:
        return map(NewValue, map(bytes.decode, self.players), self.sequences)


class Enrolled(OfFact):
    """Each player's lasting groups, with a NUL after each."""

    players: Sequence[str]
    groups: Sequence[bytes]

    def values(self) -> Iterable[NewValue]:
        return (NewValue(player, groups or None) for player, groups in zip(self.players, self.groups))


class Seated(Effect):
    """Each player's latest seat, as `leagues.Seat` reads it. An empty one drops all that they have had."""

    players: Sequence[str]
    seats: Sequence[str]


class Counted(Effect):
    """How many seats the shard that `route` belongs to has given out in one period and tier."""

    route: str
    counter: str
    taken: int


class Pinned(OfFact):
    player: str
    pinned: bool

    def values(self) -> Iterable[NewValue]:
        return [NewValue(self.player, int(self.pinned))]


class Used(OfFact):
    """Of `max_attempts`, as `allowance.py` reads it."""

    public: bool
    player: str
    used: str

    def values(self) -> Iterable[NewValue]:
        return [NewValue(self.player, self.used or None, self.public)]


class Attempted(Effect):
    """One count for all periods. It is only in journals that version 0.2 has left."""

    public: bool
    player: str
    attempts: int


class Placed(OfFact):
    """Each player's `leagues.Placement`. An empty one is none."""

    players: Sequence[str]
    placements: Sequence[str]

    def values(self) -> Iterable[NewValue]:
        return (NewValue(player, text or None) for player, text in zip(self.players, self.placements))


class Banned(OfFact):
    public: bool
    player: str
    banned: bool

    def values(self) -> Iterable[NewValue]:
        return [NewValue(self.player, int(self.banned), self.public)]


class Held(Effect):
    player: str
    reason: str
    hold: HeldSubmission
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
    """Nothing follows from it. It is only in journals that version 0.2 has left."""

    player: str


class Amended(Effect):
    """A player's rung in a final period, before and after."""

    player: str
    period: str
    group: str
    old: bytes
    new: bytes
    archived: bool = False
    is_revised_later: bool = False
    """Whether a `Revised` follows. In a journal that version 0.2 has left, none does."""


ERASURE = "erase"
"""The cause of a revision in which a stand-in has taken a player's place. Others are named as in the log."""
REOPENED = "reopened"
"""The cause where a period has become final for the second time, since `closes_at` was moved."""


class Revised(Effect):
    """One action has made all its amendments to a final period."""

    period: str
    players: Sequence[str]
    """Those whose entries it has changed."""
    cause: str
    about: str
    """The player whom a host acted on, unless that was an erasure."""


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


class Revealed(Effect):
    player: str


class Listing(Effect):
    """The shard's effects from here on come from one array, and its events tell only what it does in all."""

    list: int


class Listed(Effect):
    """That piece of the array ends."""

    shards: int
    """If it was the last on this shard, how many shards the array has gone to. Otherwise 0."""


class CopyDropped(Effect):
    pass


class BoardChanged(Effect):
    document: bytes
    home: int
    due: int
    """When the janitor should next look at it."""
    afresh: bool
    """Whether its past goes, as it does when an empty board's ranking rules change."""
    replaced: bytes = b""
    """The document before. Version 0.2 left it out."""


class BoardDeleted(Effect):
    board: int
    name: str = ""


class Touched(Effect):
    """A shard has got a new revision, or has lost keys. Only the repair of a Redis needs to know."""

    board: int
    shard: str
    """The prefix of its keys."""
    loaded: bool = False
    """Whether it has been filled from the record."""


class DocumentChanged(Effect):
    """A named token, a revocation or an erasure under way. An empty document is none."""

    kind: str
    id: str
    document: str
    expires: int
