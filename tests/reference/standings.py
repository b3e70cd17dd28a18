"""One ranking as a sorted list, and each way of reading it."""

import unicodedata
from functools import cached_property


def ranks(results, shared):
    """Each player's rank, best first."""
    ranked, rank, above = {}, 0, None
    in_order = sorted((result.badness, result.at, player.encode()) for player, result in results.items())
    for place, (badness, _, player) in enumerate(in_order, 1):
        rank = rank if shared and badness == above else place
        ranked[player.decode()], above = rank, badness
    return ranked


class Standings:
    def __init__(self, results, names, shared, cohort=None):
        """`cohort` gives zones, and the places of a cohort that has closed."""
        self._results, self._names, self._shared, self._cohort = results, names, shared, cohort

    @cached_property
    def entries(self):
        return [self._entry(player, rank) for player, rank in ranks(self._results, self._shared).items()]

    def entry(self, player):
        return next((entry for entry in self.entries if entry["player"] == player), None)

    def around(self, player, radius, within=None):
        entries, size = self.entries[:within], 2 * radius + 1
        players = [entry["player"] for entry in entries]
        if player not in players:
            return []
        first = max(0, min(players.index(player) - radius, len(entries) - size))
        return entries[first : first + size]

    def among(self, players):
        """As a view of friends shows them."""
        results = {player: self._results[player] for player in players if player in self._results}
        return Standings(results, self._names, self._shared).entries

    def friends(self, players):
        pairs = ((entry, self.entry(entry["player"])) for entry in self.among(players))
        return [overall | {"rank": entry["rank"], "global_rank": overall["rank"]} for entry, overall in pairs]

    def search(self, text):
        """Exact matches first. Of a name only the letters count, and it also matches from each word on."""
        exact, partial = [], []
        for entry in self.entries:
            player, name = entry["player"], entry.get("name", "")
            is_like_a_name = " " in player or "'" in player or not player.isascii()
            starts = _starts(name) + (_starts(player) if is_like_a_name else [])
            if _plain(player) == _plain(text) or _letters(name) == _letters(text):
                exact.append(entry)
            elif _plain(player).startswith(_plain(text)) or any(s.startswith(_letters(text)) for s in starts):
                partial.append(entry)
        return exact + partial

    def rank_of(self, badness):
        """The rank that a new player would get: behind their equals, unless ties are shared."""
        others = [result.badness for result in self._results.values()]
        return 1 + sum(other < badness or (other == badness and not self._shared) for other in others)

    def _entry(self, player, rank):
        result = self._results[player]
        entry = {"rank": rank, "player": player, **result.fields(), **result.extras}
        if self._names.get(player):
            entry["name"] = self._names[player]
        return entry | self._cohort(player, rank) if self._cohort else entry


def _plain(text):
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def _letters(text):
    return "".join(filter(str.isalnum, _plain(text))) or _plain(text)


def _starts(name):
    plain = _plain(name)
    firsts = [i for i, c in enumerate(plain) if c.isalnum() and not plain[i - 1 : i].isalnum()]
    return [plain, *(_letters(plain[i:]) for i in firsts)]
