"""What a file can say of one board or family, and the difference between two such."""

from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct

from live import codec
from live.ranking import checks
from live.ranking.times import micros
from live.wire import Rules

Table = dict[str, Any]
"""Fields under the names that they have in a file and on the wire."""

STARTED = datetime.now(UTC).replace(microsecond=0)
"""One time for the whole command, so that seasons which start now all start together."""


def plain(value: object) -> Any:
    return msgspec.to_builtins(value, builtin_types=[datetime])


DEFAULTS: Table = plain(Rules())


class Settings(Struct, frozen=True):
    rules: Rules = Rules()
    most: int | None = None
    """Only a family has it."""

    def table(self) -> Table:
        return {"most": self.most, **plain(self.rules)}

    def patched(self, patch: Table) -> "Settings":
        """What a PUT would make of these. Raises Invalid where the server would."""
        of_rules = {field: value for field, value in patch.items() if field != "most"}
        most = codec.tidy(patch.get("most", self.most))
        return Settings(checks.patched(self.rules, of_rules, micros(STARTED)), most)

    def without_past_freeze(self) -> "Settings":
        """A thaw clears `freeze_at`, and to set it again would freeze the board again."""
        if self.rules.freeze_at and self.rules.freeze_at <= STARTED:
            return Settings(msgspec.structs.replace(self.rules, freeze_at=None), self.most)
        return self


def differing(table: Table, base: Table) -> Table:
    return {field: value for field, value in table.items() if value != base.get(field)}


class Change(Struct, frozen=True):
    name: str
    old: Settings | None
    new: Settings
    follows: str | None = None
    """The family whose change this is, for a board that has no table of its own."""
    along: dict[str, Table] = {}
    """What a total's PUT carries to other boards and families."""

    @property
    def patch(self) -> Table:
        return differing(self.new.table(), (self.old or Settings()).table())
