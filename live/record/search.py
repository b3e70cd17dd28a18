"""Finding players by the start of their name or id, ignoring case and accents."""

import unicodedata

from live.record.database import Transaction

MOST_MATCHES = 1000

# Letters whose stroke or ligature Unicode does not split off.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "ð": "d", "æ": "ae", "œ": "oe"})


def spelling(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).translate(_PLAIN)


def matches(db: Transaction, board: int, names: int, period: str, group: str, start: str) -> list[bytes]:
    """The members of the first matches by spelling. `names` is the board whose names count."""
    bounds = spelling(start), spelling(start) + "\U0010ffff", MOST_MATCHES
    found = db.rows(
        """SELECT player, member FROM entries WHERE board = ? AND period = ? AND grp = ?
        AND player >= ? AND player < ? ORDER BY player LIMIT ?""",
        *(board, period, group, *bounds),
    )
    for key in "name_key", "id_key":
        found += db.rows(
            f"""SELECT p.{key}, e.member FROM players p CROSS JOIN entries e
            WHERE p.board = ? AND e.board = ? AND e.period = ? AND e.grp = ? AND e.player = p.player
            AND p.{key} >= ? AND p.{key} < ? AND p.{key} > '' ORDER BY p.{key} LIMIT ?""",
            *(names, board, period, group, *bounds),
        )
    return list(dict.fromkeys(member for _, member in sorted(found)))[:MOST_MATCHES]
