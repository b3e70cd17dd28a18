"""The events of one board."""

from typing import NamedTuple

from tests.reference.standings import ranks

ERASED = "erased"
"""Stands for any anonymous id."""


class Event(NamedTuple):
    type: str
    data: dict


class Story:
    def __init__(self):
        self.told = []
        self._untold = []
        self._behind_freeze = []

    def add(self, type, frozen=False, **data):
        (self._behind_freeze if frozen else self._untold).append(Event(type, data))

    def thaw(self):
        self._untold += self._behind_freeze
        self._behind_freeze = []
        self.add("board.thawed")

    def publish(self, names, podium):
        """Players are given the names that they have now, and final periods their first places."""
        for event in self._untold:
            if event.type.startswith("period."):
                event.data.update(podium(event.data["period"]))
            for part, id_field, name_field in mentions(event.data):
                if names.get(part[id_field]):
                    part[name_field] = names[part[id_field]]
        self.told += self._untold
        self._untold = []

    def erase(self, player, ranks_groups):
        for event in (*self.told, *self._untold, *self._behind_freeze):
            for part, id_field, name_field in mentions(event.data):
                if part[id_field] == player and (not ranks_groups or "cause" in part):
                    part[id_field] = ERASED
                    for field in (name_field, "meta", "groups"):
                        part.pop(field, None)


def mentions(data):
    """Each part that is about a player, with its fields for their id and their name."""
    parts = [data, data.get("entry"), data.get("previous"), *data.get("top", ())]
    found = [(part, "player", "name") for part in parts if part and "player" in part]
    return [*found, (data, "by", "by_name")] if "by" in data else found


def of_a_change(before, after, group, top, shared):
    """The events that one score or one array makes in a ranking, given its results before and after."""

    def standing(results, player):
        """Lower is better, and those who share a rank are equal."""
        result = results[player]
        return (result.badness,) if shared else (result.badness, result.at, player.encode())

    def has_passed(rival, player):
        was_ahead = rival in before and standing(before, rival) < standing(before, player)
        return are[rival] < are[player] and not was_ahead

    were, are = ranks(before, shared), ranks(after, shared)
    old_leader, leader = next(iter(were), None), next(iter(are), None)
    if leader not in (None, old_leader) and not group:
        previous = old_leader and _entry(old_leader, before)
        yield Event("leader.changed", {"entry": _entry(leader, after) | {"rank": 1}, "previous": previous})
    for player, rank in were.items():
        if rank <= top and are.get(player, 0) > rank and standing(after, player) <= standing(before, player):
            by = [rival for rival in are if has_passed(rival, player)][-1]
            yield Event("player.overtaken", {"player": player, "by": by, "rank": are[player], "group": group})


def _entry(player, results):
    return {"player": player, **results[player].fields(), **results[player].extras}
