"""Where a feature that only follows the core meets it. `live/features.py` lists those that do."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from live.auth.callers import Caller
from live.ranking.board import Board
from live.record.writing.applying import NoteTaker
from live.runner import Duty
from live.service.current.revision import Revision
from live.wire import Rules, Window

if TYPE_CHECKING:
    from live.service.backend import Backend
    from live.service.current.access import Access


class Feature:
    """Each method does nothing unless a feature has its own."""

    notes: NoteTaker
    """What it notes down of effects, in the transaction that applies them to the tables."""
    duty: Callable[["Backend"], Duty]
    """Its background work in a recorder, which is wanted whenever something has been noted."""
    hurries_tables = False
    """Whether the tables should not gather large batches while it has things to note."""
    lua: Sequence[Path] = ()
    """Files that add commands to the write script."""

    async def fit(
        self,
        backend: "Backend",
        caller: Caller,
        old: Board | None,
        board: Board,
        afresh: bool,
        together: Mapping[str, Rules],
    ) -> Board:
        """The board to store, unless it raises. `afresh` means that its periods start anew.

        The boards and families in `together` are about to get those rules.
        """
        return board

    async def check_family(self, backend: "Backend", caller: Caller, family: str, rules: Rules) -> None:
        """Raises if a family must not have these rules."""

    async def fed_by(self, backend: "Backend", sources: Sequence[Board]) -> list[Board]:
        """The boards that are made from these, directly or through others."""
        return []

    async def catch_up(self, revision: Revision) -> None:
        """Before a freeze or a reveal: wait until the board shows all that it is owed."""

    async def sealable(self, revision: Revision, due: dict[Window, int]) -> dict[Window, int]:
        """How far periods may become final, which is no further than `due`."""
        return due

    async def merge(self, access: "Access", giver: str, taker: str) -> bool:
        """Pass on what a board that takes no scores holds of a player. Returns whether there was any."""
        return False

    async def before_deleting(self, revision: Revision) -> None:
        """Drop what would otherwise reach the next board of this name."""

    async def before_erasing(self, revision: Revision) -> None:
        """Called for each of a player's boards before any erases them. The rest follows from `notes`."""

    async def after_erasing(
        self, backend: "Backend", player: str, boards: Sequence[Board], deadline: float
    ) -> None:
        """Wait until nothing is left of a player whom these boards have erased."""


class Features(tuple[Feature, ...]):
    """Those that a process runs with. Each has its say in turn."""

    async def fit(
        self,
        backend: "Backend",
        caller: Caller,
        old: Board | None,
        board: Board,
        afresh: bool,
        together: Mapping[str, Rules],
    ) -> Board:
        for feature in self:
            board = await feature.fit(backend, caller, old, board, afresh, together)
        return board

    async def sealable(self, revision: Revision, due: dict[Window, int]) -> dict[Window, int]:
        for feature in self:
            due = await feature.sealable(revision, due)
        return due

    async def catch_up(self, revision: Revision) -> None:
        for feature in self:
            await feature.catch_up(revision)
