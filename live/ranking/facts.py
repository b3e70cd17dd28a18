"""All that a board holds on a player apart from their entries.

Redis' keys, rebuilding and verifying them, the record's rows, the player's export and their erasure all
follow this one list. A feature's own tables follow the effect `Erased`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from live.ranking import effects, fields
from live.ranking.leagues import Placement


class Fact(NamedTuple):
    hash: str = ""
    """The shard's hash that has it by player. Redis does without it if there is none."""
    table: str = ""
    """The record's table that has it by board and player. It is not recorded if there is none."""
    column: str = ""
    """If it is one value, its column. A player for whom that is `unset` is not in the hash."""
    unset: str | int | None = None
    effect: type[effects.OfFact] | None = None
    """What tells the record of a new value."""
    is_copied: bool = False
    """Whether a frozen board's public copy has a hash of its own, with `~` in front."""
    exported: tuple[str, Callable[[Any], object]] | None = None
    """Its field in the player's export, and how the value is shown there."""


def _tier(placement: str | None) -> str | None:
    return placement and Placement.parse(placement).tier


FACTS = (
    Fact("names", "players", "name", "", is_copied=True, exported=("name", lambda name: name or None)),
    Fact("pinned", "players", "pinned", 0, effects.Pinned),  # Whether a host gave the name.
    Fact("bans", "players", "banned", 0, effects.Banned, exported=("banned", bool)),
    Fact("attempts", "players", "used", None, effects.Used),  # Of `max_attempts`.
    Fact("sequences", "players", "sequences", None, effects.Sequenced),  # How far each source has got.
    Fact("members", "players", "lasting", None, effects.Enrolled, exported=("groups", fields.stored_groups)),
    Fact("tiers", "players", "placement", None, effects.Placed, exported=("next_tier", _tier)),
    Fact("seats", "seats"),  # Redis has only the latest seat in the league.
    Fact(table="actions"),
    Fact(table="held"),
    Fact(table="trail"),
    Fact(table="lasting_trail"),
    Fact(table="replays"),
    Fact(table="last_steps"),
    Fact(table="counted_down"),
    Fact("rates"),  # Submissions in the running minute.
)

COLUMNS = tuple(fact for fact in FACTS if fact.column)
TABLES = tuple(dict.fromkeys(fact.table for fact in FACTS if fact.table))


def hashes(recorded: bool) -> list[str]:
    """Those that are rebuilt from the record, or the others."""
    own = [fact for fact in FACTS if fact.hash and bool(fact.table) == recorded]
    return [fact.hash for fact in own] + [f"~{fact.hash}" for fact in own if fact.is_copied]
