"""All about a derived board on which every one of its entries depends."""

from msgspec import Struct, json
from msgspec.structs import replace

from live.ranking.board import Board
from live.ranking.rungs import Layout, layout_of
from live.ranking.sources import tiebreaks_of
from live.ranking.times import NEVER
from live.wire import MAX_PARTS, Missing, Points, Sources, Tiebreak, Window


class Recipe(Struct, array_like=True, frozen=True):
    """The record has the one that the board's rows were made by, so its fields only grow at the end."""

    points: Points
    best: int | None
    by: str
    windows: tuple[Window, ...]
    columns: tuple[tuple[int, ...], ...]
    shows_parts: bool
    drop: int = 0
    missing: Missing = None
    split: bool = False
    tiebreak: tuple[Tiebreak, ...] | None = None
    groups: tuple[str, ...] = ()
    last: int | None = None
    boards: tuple[str, ...] = ()
    """Only where the order of the sources decides ties."""
    closes: int = NEVER
    eras: int = 0
    """Only on a board that closes, as that takes in a season no sooner than it begins there."""

    @classmethod
    def of(cls, board: Board) -> "Recipe":
        rule = board.rules.from_
        assert rule
        return cls(
            windows=board.rules.windows,
            columns=tuple(map(tuple, board.layout.columns)),
            shows_parts=len(board.sources) <= MAX_PARTS,
            boards=rule.boards if "latest" in tiebreaks_of(rule) else (),
            closes=board.closes,
            eras=len(board.eras) if board.closes < NEVER else 0,
            **{field: getattr(rule, field) for field in _OF_THE_RULE},
        )

    @property
    def layout(self) -> Layout:
        return layout_of(self.columns)

    @property
    def kind(self) -> object:
        """This changes only along with all the board's entries, and never once a period is final with any."""
        return self.by, bool(self.points), bool(self.last), [sign for sign, _ in self.columns]

    def as_rule(self, now: Sources) -> Sources:
        kept = {field: getattr(self, field) for field in _OF_THE_RULE}
        return replace(now, boards=self.boards or now.boards, **kept)


_OF_THE_RULE = [field for field in Sources.__struct_fields__ if field != "boards"]
_decode = json.Decoder(Recipe).decode


def encode(recipe: Recipe | None) -> str:
    return json.encode(recipe).decode() if recipe else ""


def decode(stored: str | None) -> Recipe | None:
    """None before the board's first review."""
    return _decode(stored) if stored else None
