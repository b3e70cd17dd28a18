"""From changed names, and new players' ids, to the rows that hold them and find them."""

import re

from live.ranking import searching
from live.ranking.effects import Named
from live.ranking.names import spelling
from live.record.sql.database import Bulk
from live.record.sql.rows import Rows

_NAMES = Bulk("players", "board, player", "name, name_key")
_ID_SPELLINGS = Bulk("players", "board, player", "id_key")
_WORDS = Bulk("words", "board, word, player", "")
_PLAIN_ID = re.compile("[a-z0-9_.:-]+")


def add(rows: Rows, board: int, named: Named) -> None:
    for raw, old, new in zip(named.players, named.olds, named.news):
        player, name = raw.decode(), new.decode()
        rows.put(_NAMES, (board, player), name, searching.key(name))
        for word in searching.words(old.decode()) - searching.words_of_id(player) if old else ():
            rows.delete(_WORDS, (board, word, player))
        for word in searching.words(name):
            rows.put(_WORDS, (board, word, player))


def add_id(rows: Rows, board: int, player: str) -> None:
    """Most ids need no row, since they are found among the entries as they are."""
    if _PLAIN_ID.fullmatch(player):
        return
    if (spelled := spelling(player)) != player:
        rows.put(_ID_SPELLINGS, (board, player), spelled)
    for word in searching.words_of_id(player):
        rows.put(_WORDS, (board, word, player))
