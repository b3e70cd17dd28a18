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
        """Exact matches first. A name also matches from each of its words on."""
        wanted, exact, partial = _plain(text), [], []
        for entry in self.entries:
            player, name = _plain(entry["player"]), _plain(entry.get("name", ""))
            words = [name[i:] for i in range(1, len(name)) if name[i].isalnum() and not name[i - 1].isalnum()]
            if any(spelling.startswith(wanted) for spelling in (player, name, *words)):
                (exact if wanted in (player, name) else partial).append(entry)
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
