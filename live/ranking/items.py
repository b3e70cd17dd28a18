"""What a flush carries to the write script: items, each aimed at some of a board's rankings."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Address(NamedTuple):
    """One ranking of a board. `public` picks the copy that spectators see during a freeze."""

    period: str
    group: str = ""
    public: bool = False

    @property
    def table(self) -> str:
        """All the groups of a period share one table, so their number costs nothing."""
        return ("~" if self.public else "") + self.period + ("+" if self.group else "")

    @classmethod
    def parse(cls, table: str, prefix: bytes = b"") -> "Address":
        return cls(table.strip("~+"), prefix[:-1].decode(), table.startswith("~"))


class Target:
    """The rankings that an item changes, and the one its answer is read from. Compared by identity."""

    __slots__ = ("addresses", "shown")

    def __init__(self, addresses: Iterable[Address], shown: Address | None = None) -> None:
        self.addresses = tuple(addresses)
        self.shown = shown


NOWHERE = Target(())

Item = tuple[str, Target, int, int, dict[str, Any] | None]
"""Player, target, time, score (signed as in a member) and the extras that `write.lua` lists."""


def order(player: str, target: Target = NOWHERE, **extras: Any) -> Item:
    """An item that is no submission: an edit, a rename, a ban."""
    return player, target, 0, 0, {"edits": (), **extras}


def debounce(items: Iterable[Item]) -> list[Item]:
    """Each player's best, and of equals the first. For bare submissions to one target, keeping `best`."""
    best: dict[str, Item] = {}
    keep = best.setdefault
    for item in items:
        if item[3] < keep(item[0], item)[3]:
            best[item[0]] = item
    return list(best.values())
