"""What an import asks the server besides setting results, and what it is told."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from live.wire import Id, Number, Request

AT_ONCE = 500
"""Players whose attempts one request edits."""
ImportId = Annotated[int, Meta(ge=1, lt=2**53)]
"""The `part_of` of the import's results."""


class Known(Struct, omit_defaults=True):
    """A player whom the board has, with their entry in one ranking if there is one."""

    player: str
    name: str = ""
    banned: bool = False
    score: Number | None = None
    subscores: list[Number | None] | None = None
    groups: list[str] = []
    """Those in which they have an entry in that period."""
    lasting: list[str] = []


class KnownPlayers(Struct):
    players: list[Known]


class ImportedPlayers(Struct):
    players: list[str]
    next: str | None


class Withdrawal(Request):
    results: Annotated[int, Meta(ge=0, lt=2**53)] = 0
    """How many the import sets."""
    unranked: Annotated[list[Id], Meta(max_length=AT_ONCE)] = []  # noqa: RUF012
    """They lose every attempt that counts in the ranking."""
    replaced: Annotated[list[Id], Meta(max_length=AT_ONCE)] = []  # noqa: RUF012
    """They lose what earlier imports into it gave them."""
    regrouped: Annotated[dict[Id, list[Id]], Meta(max_length=AT_ONCE)] = {}  # noqa: RUF012
    """With the groups that each has left. They lose what earlier imports gave them in those."""
    more: bool = False
    """Whether withdrawals or results follow. Events tell only what they all do together."""


class Change(Struct, omit_defaults=True):
    player: str
    name: str = ""
    was: Number | None = None
    score: Number | None = None
    for_good: bool = False
    """Whether the result is removed and cannot be restored, since its attempts are not kept."""


class Withdrawn(Struct):
    changes: list[Change]


class ImportInfo(Struct):
    id: int
    period: str
    group: str | None
    results: int
    by: str
    at: datetime
    undone: bool


class Imports(Struct):
    imports: list[ImportInfo]


class Undone(Struct):
    players: int
    """How many this request has put back."""
    next: str | None
