"""What the user has said about a file, and the questions that ask for more."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct

Mark = Literal["point", "comma"]


class Choices(Struct, frozen=True, kw_only=True):
    format: Literal["csv", "jsonl"] | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    hidden: Literal["include", "leave-out"] | None = None
    table: str | None = None
    header: str | None = None
    header_line: Annotated[int, Meta(ge=0)] | None = None
    """With 0, the file has no header."""
    rank_by: Literal["places", "score"] | None = None
    codes: Literal["ranked", "unranked"] | None = None
    summaries: Literal["leave-out", "players"] | None = None
    percent: Literal["as-shown", "fraction"] | None = None
    decimal_mark: Mark | None = None
    dates: Literal["day-first", "month-first"] | None = None
    clock: Literal["h:mm", "m:ss"] | None = None
    timezone: str | None = None
    duplicates: Literal["best", "first", "last", "sum"] | None = None
    commas: Literal["in-names", "between-players", "between-columns"] | None = None
    skip_bad: bool = False


class Question(Struct):
    """Answered by setting `option` to one of `values`. Each interface says how, so `message` does not."""

    message: str
    option: str
    values: list[str]
    field: str | None = None
    """The field whose column is wanted, if `option` is "columns". The value "" then means none."""


class Unanswered(Exception):
    """The file cannot be read any further until the questions in `args` are answered."""


class Some:
    """Texts, such as what is wrong with rows, that may be too many to show. Counts all, and keeps 20."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.total = 0
        self._kept: list[str] = []
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        self.total += 1
        if self.total <= 20:
            self._kept.append(text)

    def lines(self) -> list[str]:
        left_out = self.total - len(self._kept)
        return [*self._kept, f"and {left_out:,} more"] if left_out else [*self._kept]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
