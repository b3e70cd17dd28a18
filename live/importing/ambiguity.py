"""Spellings that can be read two ways, and how the rest of a file settles them."""

from live.errors import quoted
from live.importing.choices import Question

_WAYS = {
    "decimal_mark": ["point", "comma"],
    "dates": ["day-first", "month-first"],
    "clock": ["h:mm", "m:ss"],
    "percent": ["as-shown", "fraction"],
}
"""By option. The first way is assumed until the file or the user says otherwise."""
_DOUBTS = {
    "decimal_mark": "whose mark could set off decimals or thousands. Which marks decimals?",
    "dates": "where the day or the month could come first. Which does?",
    "clock": "but a spreadsheet also makes that of minutes and seconds. Which was typed?",
    "percent": "a percentage. Is the score the number that is shown, or that fraction of 1?",
}


class Convention:
    """One of two ways to read a spelling, such as day or month first, that a whole file shares.

    Values that can be read only one way add it to `shown`. The others `ask`, and are read by `choice`
    until the end of the file tells whether that was right.
    """

    def __init__(self, option: str, stated: str | None = None) -> None:
        self._option = option
        self.choice = stated or _WAYS[option][0]
        self.stated = bool(stated)
        self.shown: set[str] = set()
        self._first = self._first_doubtful = ""

    def ask(self, field: str, text: str, plain: bool = False) -> str:
        """`plain` means that `choice` is the obvious reading unless the file shows otherwise."""
        self._first = self._first or f"{field} is {quoted(text)}"
        if not (plain or self._first_doubtful):
            self._first_doubtful = f"{field} is {quoted(text)}"
        return self.choice

    def settle(self) -> bool:
        """Adopt what the file showed. True if some values were read the other way."""
        if self.stated or not self._first or len(self.shown) != 1 or self.choice in self.shown:
            return False
        (self.choice,) = self.shown
        self.stated = True
        return True

    def questions(self) -> list[Question]:
        """What only the user can answer, once the whole file is read."""
        example = self._first if self.shown else self._first_doubtful
        if self.stated or len(self.shown) == 1 or not example:
            return []
        return [Question(f"{example}, {_DOUBTS[self._option]}", self._option, _WAYS[self._option])]
