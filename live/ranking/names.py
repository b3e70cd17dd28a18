"""Players' names: what is kept of one, which ones a board allows, and how one is found by a search."""

import re
import unicodedata
from typing import Any

from live.ranking import fields
from live.wire import MAX_NAME, Names

# Control characters, line breaks, and the marks that override the direction of the text after them.
_DROPPED = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_BLANK = re.compile("[\\s\xad\u115f\u1160\u200b-\u200f\u2060-\u2064\u2800\u3164\ufeff\uffa0]*")
# Letters whose stroke or ligature Unicode does not split off.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "ð": "d", "æ": "ae", "œ": "oe"})
_WORD = re.compile(r"(?<=[\W_])[^\W_]")
_NOT_LETTERS = re.compile(r"[\W_]")
_MOST_WORDS = 6


def cleaned(value: Any) -> str:
    """Empty if nothing of it would show."""
    name = "" if value is None else fields.text(value, "name", MAX_NAME)
    if name.isascii() and name.isprintable():
        return "" if name.isspace() else name
    name = _DROPPED.sub("", name)
    return "" if _BLANK.fullmatch(name) else name


def is_allowed(name: str, rule: Names) -> bool:
    """A denied word is found whatever the case and accents, and whatever stands between its letters."""
    if rule.max and len(name) > rule.max:
        return False
    letters = _letters(name) if rule.deny else ""
    return not any(word and word in letters for word in map(_letters, rule.deny))


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", spelling(text))


def spelling(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).translate(_PLAIN)


def later_words(spelled: str) -> list[str]:
    """A name's spelling from each word on, but for the first."""
    if spelled.isalnum():
        return []
    return [spelled[word.start() :] for word in _WORD.finditer(spelled)][:_MOST_WORDS]


def matches(wanted: str, player: str, name: str) -> bool:
    """Whether the spelling `wanted` starts the id, the name or one of its words."""
    spelled = spelling(name)
    return any(text.startswith(wanted) for text in (spelling(player), spelled, *later_words(spelled)))
