"""Players' names: what is kept of one, which ones a board allows, and how one is spelled plainly."""

import re
import unicodedata
from typing import Any

from live.errors import Refusal, quoted
from live.ranking import fields
from live.wire import MAX_NAME, Names

# Control characters, and the marks that override the direction of the text after them.
_DROPPED = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_BREAK = re.compile("[ \t-\r\x85\u2028\u2029]+")
_BLANK = re.compile("[\\s\xad\u115f\u1160\u200b-\u200f\u2060-\u2064\u2800\u3164\ufeff\uffa0]*")
# Letters whose stroke or ligature Unicode does not split off.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "ð": "d", "æ": "ae", "œ": "oe"})
_NOT_LETTERS = re.compile(r"[^\w\0]+")
_WITH_STROKE = re.compile(f"[{''.join(map(chr, _PLAIN))}]")


def cleaned(value: Any) -> str:
    """Empty if nothing of it would show."""
    name = "" if value is None else fields.text(value, "name", MAX_NAME)
    if name.isascii() and name.isprintable():
        return "" if name.isspace() else name
    name = _DROPPED.sub("", _BREAK.sub(_as_space, name))
    return "" if _BLANK.fullmatch(name) else name


def _as_space(gap: re.Match[str]) -> str:
    """A line break or a tab parts two words. Plain spaces stay as they were sent."""
    if not gap[0].strip(" "):
        return gap[0]
    return " " if gap.start() and gap.end() < len(gap.string) else ""


class NameRule:
    """A denied word is found whatever the case and accents, and whatever stands between its letters."""

    def __init__(self, rule: Names) -> None:
        self._longest = rule.max or MAX_NAME
        # One long text is spelled many times faster than a thousand short ones.
        words = "\0".join(word.replace("\0", "") for word in rule.deny)
        self._denied = [*filter(None, _letters(words).split("\0"))]
        self.is_strict = bool(rule.max or self._denied)

    def allows(self, name: str) -> bool:
        letters = _letters(name).replace("\0", "") if self._denied else ""
        return len(name) <= self._longest and not any(map(letters.__contains__, self._denied))

    def refusal(self, name: str, board: str) -> Refusal:
        """Why it does not allow this name."""
        if len(name) > self._longest:
            message = f"name is {quoted(name)}: {board} allows at most {self._longest} characters"
            return Refusal("name_refused", message, "name", "too_long", self._longest)
        message = f"name is {quoted(name)}: it holds a word that {board} denies"
        return Refusal("name_refused", message, "name", "denied")


def _letters(text: str) -> str:
    """Accents are no letters, once they are split off. A NUL stays."""
    letters = _NOT_LETTERS.sub("", _decomposed(text).replace("_", ""))
    return _WITH_STROKE.sub(lambda found: found[0].translate(_PLAIN), letters)


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())


def spelling(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    return "".join(letter for letter in _decomposed(text) if not unicodedata.combining(letter)).translate(
        _PLAIN
    )
