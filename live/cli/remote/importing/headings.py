"""Which column of a file holds which field."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from live.errors import Invalid, quoted
from live.spreadsheet import unguard
from live.wire import Rules

_POINTS = "points pts highscore bestscore finalscore totalscore totalpoints total result"
_LAPS = "time laptime bestlap besttime seconds duration"
# Other headings for each field, likeliest first. Two that are equally likely need --column.
_KNOWN = {
    "player": ["playerid userid steamid uid", "id user username login gamertag handle"],
    "name": ["playername displayname fullname", "nickname nick", "driver athlete contestant", "team"],
    "score": [_POINTS, _LAPS],
    "at": ["timestamp datetime achievedat submittedat createdat updatedat", "date when"],
    "meta": ["metadata"],
    "groups": ["group"],
    "subscores": [],
}
_DERIVED = {"", "rank", "place", "position", "pos"}


class Columns(NamedTuple):
    """The index of each field's column; -1 where the file has none."""

    player: int
    name: int
    score: int
    at: int
    clock: int
    """The time of day, where `at` has only the date."""
    meta: int
    groups: int
    subscores: int
    """All the subscores in one array, as JSON Lines has them."""
    each_subscore: tuple[int, ...]
    ignored: tuple[str, ...]


def _key(heading: str) -> str:
    """Without case, spacing, punctuation or a unit in brackets."""
    folded = unicodedata.normalize("NFKC", heading).casefold()
    return re.sub(r"(?<=.)[(\[].*[)\]]|[\W_]", "", folded)


class _Unclaimed:
    def __init__(self, headings: Sequence[str]) -> None:
        self.left = dict(enumerate(headings))
        self.doubt = ""

    def take(self, field: str, names: Sequence[str]) -> int:
        keys = {_key(name) or name for name in names} - {""}
        found = [index for index, heading in self.left.items() if (_key(heading) or heading) in keys]
        if len(names) == 1:
            found = [index for index in found if self.left[index].strip() == names[0]] or found
        if not found:
            return -1
        if len(found) > 1:
            both = " and ".join(quoted(self.left[index]) for index in found)
            self.doubt = f"{both} could each be the {field}: pick one with --column {field}=HEADING"
        del self.left[found[0]]
        return found[0]


class Headings:
    def __init__(self, rules: Rules, columns: Sequence[str]) -> None:
        scores = [_LAPS, _POINTS] if rules.format == "time" else [_POINTS, _LAPS]
        self._known = _KNOWN | {"score": scores}
        self._subscores = [column.name for column in rules.subscores]
        self._chosen: dict[str, str] = {}
        fields = [*(field for field in _KNOWN if field != "subscores"), *self._subscores]
        for choice in columns:
            field, equals, heading = choice.partition("=")
            if not equals or field not in fields:
                raise Invalid(
                    f"--column is {quoted(choice)}: expected FIELD=HEADING for one of {', '.join(fields)}"
                )
            self._chosen[field] = heading

    def are_exported(self, headings: Sequence[str]) -> bool:
        return [*map(unguard, headings)] == [
            "rank",
            "player",
            "name",
            "score",
            *self._subscores,
            "at",
            "meta",
        ]

    def match(self, headings: Sequence[str]) -> Columns | None:
        """None unless there is a column for the player and one for the score."""
        if self.are_exported(headings) and not self._chosen:  # By place: a subscore may be called "groups".
            end = len(headings)
            return Columns(1, 2, 3, end - 2, -1, end - 1, -1, -1, tuple(range(4, end - 2)), ())
        free = _Unclaimed(headings)
        place = self._claim(free)
        if place["player"] < 0:
            place["player"], place["name"] = place["name"], -1
        if place["player"] < 0 or place["score"] < 0:
            return None
        for field, heading in self._chosen.items():
            if heading and place[field] < 0:
                raise Invalid(f"no column is headed {quoted(heading)}")
        clock = -1
        if place["at"] >= 0 and _key(headings[place["at"]]) == "date":
            clock = free.take("at", ["time"])
        elif place["at"] < 0 and "at" not in self._chosen:
            place["at"] = free.take("at", ["time"])
        if free.doubt:
            raise Invalid(free.doubt)
        return Columns(
            **{field: place[field] for field in _KNOWN},
            clock=clock,
            each_subscore=self._each_subscore(place),
            ignored=tuple(heading.strip() for heading in free.left.values() if _key(heading) not in _DERIVED),
        )

    def _claim(self, free: _Unclaimed) -> dict[str, int]:
        """The user's choices go first, then the fields' own names, then other names for them."""
        place = {field: free.take(field, [heading]) for field, heading in self._chosen.items()}
        for field in [*self._subscores, *_KNOWN]:
            if field not in place:
                place[field] = free.take(field, [field])
        for field, tiers in self._known.items():
            for tier in tiers:
                if place[field] < 0 and field not in self._chosen:
                    place[field] = free.take(field, tier.split())
        return place

    def _each_subscore(self, place: dict[str, int]) -> tuple[int, ...]:
        if place["subscores"] >= 0:
            return ()
        for name in self._subscores:
            if place[name] < 0 and name not in self._chosen:
                raise Invalid(
                    f"no column holds the subscore {quoted(name)}: name it with --column {name}=HEADING, "
                    f"or make it 0 with --column {name}="
                )
        return tuple(place[name] for name in self._subscores)
