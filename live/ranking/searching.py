"""What a search finds a player by. The record stores these texts, so a change to them needs a migration.

Nobody knows which apostrophe a name was typed with, or whether it has a hyphen, a space or neither. So names
are compared by their letters and digits alone. An id is compared as it is spelled, since `a-1` is not `a1`.
"""

import re
import unicodedata
from itertools import accumulate, islice
from typing import NamedTuple

from live.ranking.names import spelling

_MOST_WORDS = 6
_ASCII_RUN = re.compile("[a-z0-9]+")
# Unicode counts some apostrophes as letters, and the selectors that follow an emoji as marks.
_NO_LETTER = re.compile("[\u02b9-\u02bf\ufe00-\ufe0f]")
_KANA_AND_HAN = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
# These scripts put no space before a given name, so a word may start at any of their syllables, or after
# one. A spelling has Korean syllables taken apart, and each begins with one of U+1100 to U+115F.
_UNSPACED_WORD = re.compile(f"[{_KANA_AND_HAN}\u1100-\u115f]|(?<=[{_KANA_AND_HAN}\u1160-\u11ff])[a-z0-9]")
_SIGN_OF_A_NAME = re.compile("[ '\x80-\U0010ffff]")


def _runs(spelled: str) -> list[str]:
    """The stretches of letters and digits."""
    if spelled.isascii():
        return _ASCII_RUN.findall(spelled)
    text = _NO_LETTER.sub(" ", spelled)
    if text.isalnum():
        return [text]
    return "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in text).split()


def key(name: str) -> str:
    """Its letters and digits, or if it has none, its symbols."""
    spelled = spelling(name)
    return "".join(_runs(spelled) or spelled.split())


def words(name: str) -> set[str]:
    """The name's key from each later word on, and any symbols that the name starts with."""
    spelled = spelling(name)
    runs = _runs(spelled)
    if not runs:
        return set()
    whole, symbols = "".join(runs), "".join(spelled[: spelled.index(runs[0])].split())
    starts = [*accumulate(map(len, runs[:-1]))][:_MOST_WORDS]
    if not whole.isascii():
        starts += [word.start() for word in islice(_UNSPACED_WORD.finditer(whole, 1), _MOST_WORDS)]
    return {symbols, *(whole[start:] for start in starts)} - {""}


def words_of_id(player: str) -> set[str]:
    """An id with a space, an apostrophe or more than ASCII in it is likely a name, and is found as one."""
    return {key(player), *words(player)} - {""} if _SIGN_OF_A_NAME.search(player) else set()


class Wanted(NamedTuple):
    """What was typed, in the forms that ids and names are compared with."""

    id: str
    key: str

    @classmethod
    def typed(cls, text: str) -> "Wanted":
        return cls(spelling(text).strip(), key(text))

    def finds(self, player: str, name: str) -> bool:
        texts = key(name), *words(name), *words_of_id(player)
        return spelling(player).startswith(self.id) or any(text.startswith(self.key) for text in texts)

    def is_exactly(self, player: str, name: str) -> bool:
        return spelling(player) == self.id or key(name) == self.key
