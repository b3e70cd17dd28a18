"""An attempt: a score that a board has accepted, and that a host can withdraw, restore or change later."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from msgspec import Struct, json

from live.errors import Refusal, quoted
from live.ranking.addresses import Address
from live.ranking.periods import window_of
from live.wire import ROLES, Window

Kind = Literal["score", "result", "correction"]
"""A score was submitted. A result replaces whatever stood. A correction is a score that a host has added."""

_WINDOWS: tuple[Window, ...] = get_args(Window)
PASSING, LASTING, RESULT = range(3)


class Transition(NamedTuple):
    """The result in one ranking before and after something happened. An empty one is no entry."""

    address: Address
    old: bytes
    new: bytes


class Attempt(Struct, eq=False, omit_defaults=True):
    """A line of the log holds those that it has added or changed, so this is part of the record's format."""

    id: str
    """One player's attempts on a board have different ones."""
    serial: int
    """Where it comes among all that has happened to the player. With 0, it comes where its line does."""
    kind: Kind
    at: int
    columns: Sequence[int]
    """The score and the subscores, signed as in a rung."""
    meta: bytes | None
    """None while that has yet to be found in what came after."""
    sender: str
    rankings: list[Address]
    """Those that it was sent to."""
    transitions: Sequence[Transition] = ()
    """What it did when it came."""
    lines: Sequence[str] = ()
    """Of the log, where they tell of it."""
    withdrawn: bool = False
    part_of: int = 0
    """The import that set it, if one did."""
    withdrawn_by: int = 0
    """The import that has withdrawn it, if one has. Undoing that import restores it."""


class Sent(Struct, array_like=True, frozen=True):
    """What the trail notes of how a score came. It is in each of the score's rows, and so is kept short."""

    windows: int
    """A bit for each window that it counted in."""
    sender: int | str
    """A token's name, or else the level of its role."""
    keeping: int = PASSING
    """Whether it expires with the history, lasts as long as its board, or is a result, which lasts too."""
    part_of: int = 0
    """The import that a result came in."""

    def counted_in(self) -> list[Window]:
        return [window for bit, window in enumerate(_WINDOWS) if self.windows >> bit & 1]


@lru_cache(1024)
def sent_as_text(periods: tuple[str, ...], sender: int | str, keeping: int, part_of: int = 0) -> str:
    windows = sum(1 << _WINDOWS.index(window_of(period)) for period in periods)
    return json.encode((windows, sender, *filter(None, (keeping, part_of)))).decode()


read_sent = lru_cache(1024)(json.Decoder(Sent).decode)


def sender_name(sender: int | str) -> str:
    return sender if isinstance(sender, str) else ROLES[sender]


def rankings_of(periods: Iterable[str], groups: Sequence[str]) -> list[Address]:
    return [Address(period, group) for period in periods for group in ("", *groups)]


class PublicId(NamedTuple):
    """Attempts are stored by board and player, so the id that the API gives has both in it."""

    board: str
    player: str
    attempt: str

    def __str__(self) -> str:
        return f"{self.attempt}.{urlsafe_b64encode(self.player.encode()).decode().rstrip('=')}.{self.board}"

    @classmethod
    def parse(cls, given: str) -> "PublicId":
        try:
            attempt, spelled, board = given.split(".", 2)
            parsed = cls(board, urlsafe_b64decode(spelled + "==").decode(), attempt)
        except ValueError:
            raise no_such(given) from None
        if not all(parsed) or "\0" in "".join(parsed):
            raise no_such(given)
        return parsed


def no_such(given: str) -> Refusal:
    return Refusal("not_found", f"id is {quoted(given)}: there is no such attempt, or it has expired")


def replay_key(at: int) -> str:
    """A replay belongs to the attempt that its player made at this time."""
    return f"{at:x}"
