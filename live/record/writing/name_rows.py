"""From changed names to the rows that hold them and find them."""

from live.ranking.effects import Named
from live.ranking.names import later_words, spelling
from live.record.sql.database import Bulk
from live.record.sql.rows import Rows

_NAMES = Bulk("players", "board, player", "name, name_key")
_WORDS = Bulk("words", "board, word, player", "")


def add(rows: Rows, board: int, named: Named) -> None:
    for raw, old, new in zip(named.players, named.olds, named.news):
        player, name = raw.decode(), new.decode()
        spelled = spelling(name)
        rows.put(_NAMES, (board, player), name, spelled)
        for word in later_words(spelling(old.decode())) if old else ():
            rows.delete(_WORDS, (board, word, player))
        for word in later_words(spelled):
            rows.put(_WORDS, (board, word, player))
