"""Gathers what is wrong with a file, so that one run can tell it all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from live.cli.remote.applying.file import heading
from live.client import LiveError
from live.errors import Invalid, Refusal

_MOST_SHOWN = 20
_OF_ONE_TABLE = {403, 409, 413, 422}
"""Any other status, such as 401 or 503, would be the answer for every table."""


class Problems:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: list[str] = []
        self._of_followers = False

    def add(self, section: str, name: str, message: str, follows: str | None = None) -> None:
        where = f"{heading(section, follows)}, carried to {name}" if follows else heading(section, name)
        self._lines.append(f"{where}: {message}")
        self._of_followers |= bool(follows)

    @contextmanager
    def noting(self, section: str, name: str, follows: str | None = None) -> Iterator[None]:
        try:
            yield
        except (Refusal, LiveError) as error:
            if error.status not in _OF_ONE_TABLE:
                raise
            self.add(section, name, error.message, follows)

    def stop_if_any(self, outcome: str = "Nothing was changed.") -> None:
        if not self._lines:
            return
        lines = [f"  {line}" for line in sorted(self._lines)[:_MOST_SHOWN]]
        if (more := len(self._lines) - _MOST_SHOWN) > 0:
            lines.append(f"  and {more:,} more")
        if self._of_followers:
            lines.append("To leave a family's boards as they are, add --no-carry.")
        raise Invalid("\n".join([f"{self._path} cannot be applied:", *lines, outcome]))
