"""Spellings that can be read two ways, and how the rest of a file settles them."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Habit:
    """One of two ways to read a spelling, such as day or month first, that a whole file shares.

    Values that can be read only one way add it to `shown`. The others `ask`, and are read by `choice`
    until the end of the file tells whether that was right.
    """

    choice: str
    stated: bool = False
    where: Callable[[], str] = str
    """Names the place being read, to start a question with."""
    shown: set[str] = field(default_factory=set)
    _first: str = ""
    _first_doubtful: str = ""

    def ask(self, question: Callable[[], str], plain: bool = False) -> str:
        """`plain` means that `choice` is the obvious reading unless the file shows otherwise."""
        if not self._first:
            self._first = self.where() + question()
        if not (plain or self._first_doubtful):
            self._first_doubtful = self.where() + question()
        return self.choice

    def settle(self) -> bool:
        """Adopt what the file showed. True if some values were read the other way."""
        if self.stated or not self._first or len(self.shown) != 1 or self.choice in self.shown:
            return False
        (self.choice,) = self.shown
        self.stated = True
        return True

    @property
    def open_question(self) -> str:
        """What only the user can answer, once the whole file is read."""
        if self.stated or len(self.shown) == 1:
            return ""
        return self._first if self.shown else self._first_doubtful
