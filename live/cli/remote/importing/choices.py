"""What the user has said about a file."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Choices:
    format: Literal["csv", "jsonl"]
    encoding: str
    columns: list[str]
    """Each FIELD=HEADING."""
    header: str | None
    decimal_mark: str | None
    dates: str | None
    timezone: str | None
    duplicates: Literal["best", "first", "last"] | None
