"""Turns rows into results that the server will take, by the server's own checks."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from live import codec
from live.errors import Invalid, quoted
from live.importing.ambiguity import Convention
from live.importing.choices import Choices, Some
from live.importing.dates import Dates
from live.importing.headings import Columns
from live.importing.numerals import Numerals
from live.importing.sources import ABSENT, Table
from live.ranking import fields
from live.ranking.scores import from_units, to_units
from live.ranking.times import micros, moment
from live.spreadsheet import unguard
from live.wire import MAX_NAME, MAX_UNITS, Number, Rules, Submission, Subscore

_SHORTENED_ID = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")
_FRACTION_OF_A_DAY = re.compile(r"0[.,]00\d{6,}")
_NO_RESULT = "DN[CFQS]|DS?Q|DISQ|W/?D|CUT|MC|NC|RET|OTL|retired|disqualified|withdrawn"
_UNRANKED = re.compile(rf"(?P<reason>{_NO_RESULT})\.?|\+? ?\d+ ?(?:laps?|L)", re.IGNORECASE)
_HAS_UNITS = re.compile("""[:'"hms]""", re.IGNORECASE)
_PLACE = re.compile(r"[T=#]?-? ?(\d{1,9})(?:\.0?|=|T|st|nd|rd|th|\.? ?[-–] ?\d+\.?)?", re.IGNORECASE)


class Roster:
    """The players whom the board has already, and their teams."""

    def __init__(self) -> None:
        self.ids: set[str] = set()
        self.names: dict[str, str] = {}
        """By id, of those who have one."""
        self._teams: set[str] = set()
        self._spellings: dict[str, str] = {}

    def add(self, player: str, name: str | None, groups: Iterable[str]) -> None:
        self.ids.add(player)
        self.names |= {player: name} if name else {}
        self.add_teams(groups)

    def add_teams(self, groups: Iterable[str]) -> None:
        for group in groups:
            self._teams.add(group)
            self._spellings.setdefault(tidy(group).casefold(), group)

    def team(self, written: Any) -> str:
        """However a file writes it, as it was written first."""
        team = fields.identifier(written, "team")
        return team if team in self._teams else self._spellings.setdefault(tidy(team).casefold(), team)


@dataclass(frozen=True)
class Destination:
    """What the server says about the board to be filled."""

    rules: Rules
    now: datetime
    banned: Set[str]
    roster: Callable[[], Roster]
    """Is called only for a file that has teams, or no ids."""


def place_in(cell: Any) -> int | None:
    """2, T2, =2 and 2nd are all second. Place 0 is how some files say none."""
    found = _PLACE.fullmatch(str(cell).strip())
    return int(found[1]) or None if found else None


def text_in(cell: Any, table: Table) -> Any:
    if type(cell) is not str or table.kind == "json":
        return cell
    return bare if cell[:1] == "'" and (bare := unguard(cell)) != cell else cell.strip()


def name_in(cells: list[Any], columns: Columns, table: Table) -> str:
    index = columns.index
    name = text_in(cells[index["name"]], table)
    if name == "":
        name = f"{str(cells[index['first_name']]).strip()} {str(cells[index['last_name']]).strip()}".strip()
    name = fields.text(name, "name", MAX_NAME)
    # A name that stands for an id must not depend on how it was copied and pasted.
    return tidy(name) if index["player"] == ABSENT else name


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.replace("\u200b", "").replace("\ufeff", "").split()))


def bib_in(cells: list[Any], columns: Columns) -> str:
    return str(cells[columns.index["bib"]]).strip().removesuffix(".0")


class Scores:
    """Reads the column numbered `index` as the score or as a subscore, named `field`."""

    def __init__(self, field: str, rules: Rules | Subscore, index: int, file: "Results") -> None:
        self.field, self.rules, self.index = field, rules, index
        self._timed = rules.format == "time"
        self._unit = file.columns.seconds(field, index, self._timed)
        self._clock = file.clock if file.table.kind == "workbook" else None
        self._most = MAX_UNITS // 10**rules.decimals
        spelling = Subscore(field) if self._unit < 1 else rules  # Milliseconds are counted like points.
        point_is_usual = file.table.separator in ("", ",")  # Workbooks and JSON have no separator.
        self._spelt = Numerals(field, spelling, file.mark, point_is_usual).read
        self._leader: Number | None = None

    def read(self, cell: Any, place: int | None = None) -> Number:
        """Gaps, such as +6.750, are added to the time in place 1; with no places, to the first time."""
        value = self._spelt(cell) if type(cell) is str else cell
        if self._timed and type(value) in (int, Decimal) and -MAX_UNITS < value < MAX_UNITS:
            value = self._seconds(str(cell).strip(), value, place)
        if type(value) is int and -self._most <= value <= self._most:
            return value
        return from_units(to_units(value, self.rules.decimals, self.field), self.rules.decimals)

    def _seconds(self, text: str, value: Any, place: int | None) -> Any:
        if _FRACTION_OF_A_DAY.fullmatch(text):
            raise Invalid(
                f"{self.field} is {quoted(text)}, which looks like a spreadsheet's fraction of a day: "
                "format the column as [h]:mm:ss.000 and save it again"
            )
        if not _HAS_UNITS.search(text):
            value *= self._unit
        elif self._unit == 3600 and re.fullmatch(r"\+?\d+:\d\d", text):
            value *= 60
        elif self._clock and text.count(":") == 2:  # A spreadsheet stores a typed 18:02 as 18:02:00.
            if not text.endswith(":00"):
                self._clock.shown.add("h:mm")
            elif self._clock.ask(self.field, text) == "m:ss":
                value /= 60
        if text[0] == "+" and self.field == "score":
            if self._leader is None:
                raise Invalid(f"score is {quoted(text)}, a gap to the leader, whose time is not above it")
            return value + self._leader
        if place == 1 or (place is None and self._leader is None):
            self._leader = value
        return value


class Results:
    """`saved` is when the file was written, in microseconds. Without it, the time is the server's."""

    def __init__(
        self, table: Table, columns: Columns, to: Destination, choices: Choices, saved: int | None
    ) -> None:
        self.table, self.columns, self._to = table, columns, to
        self.mark = Convention("decimal_mark", choices.decimal_mark)
        self.order = Convention("dates", choices.dates)
        self.clock = Convention("clock", choices.clock)
        in_utc = columns.unit(columns.index["at"]) in ("utc", "gmt")
        try:
            self.zone = ZoneInfo(choices.timezone or ("UTC" if in_utc else to.rules.timezone))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise Invalid(
                f"timezone is {quoted(choices.timezone)}: expected one like Europe/Berlin"
            ) from None
        self.dates = Dates(self.zone, self.order)
        self._score = Scores("score", to.rules, columns.index["score"], self)
        subscores = zip(columns.subscores, to.rules.subscores)
        self._subscores = [Scores(field, rules, columns.index[field], self) for field, rules in subscores]
        self._now = micros(to.now)
        self._saved = self._now if saved is None else max(0, min(saved, self._now))
        self.unranked: Counter[str] = Counter()
        self.strangers = Some()
        self.bib_clash = ""

    def read(self, line: int, cells: list[Any], place: int | None) -> Submission | None:
        """None for someone who is listed with no result, such as DNF."""
        index = self.columns.index
        score, status = cells[index["score"]], cells[index["status"]]
        for cell in (score, "" if place else cells[index["place"]], status):
            found = cell and _UNRANKED.fullmatch(str(cell).strip())
            # A runner who is laps behind is still ranked if the score is a time.
            if found and (found["reason"] or score in (cell, "")):
                self.unranked[found["reason"].upper() if found["reason"] else "lapped"] += 1
                return None
        name = name_in(cells, self.columns, self.table)
        result = Submission(self._player(cells, name), self._score.read(score, place), name or None)
        if self._subscores or index["subscores"] != ABSENT:
            result.subscores = self._read_subscores(cells)
        if at := f"{cells[index['at']] or ''} {cells[index['time_of_day']] or ''}".strip():
            result.at = moment(fields.time(self.dates.read(at), self._now))
        else:
            # The same file always gives the same times, and equal results rank in the file's order.
            result.at = moment(self._saved + line)
        if meta := text_in(cells[index["meta"]], self.table):
            result.meta = _decoded(meta, "meta", 'a JSON object such as {"car": "red"}')
            fields.meta(result.meta)
        groups, team = cells[index["groups"]] or [], cells[index["team"]]
        if team and (written := text_in(team, self.table)):
            team = self._to.roster().team(written)
        if groups or team:
            groups = re.split("[,;|]", groups) if type(groups) is str else groups
            listed = [*groups, team] if type(groups) is list else [groups, team]
            result.groups = fields.groups([text_in(g, self.table) for g in listed if g != ""]) or None
        return result

    def _player(self, cells: list[Any], name: str) -> str:
        index = self.columns.index
        if index["player"] != ABSENT:
            player = fields.identifier(text_in(cell := cells[index["player"]], self.table))
            if "E+" in player and self.table.kind == "csv" and _SHORTENED_ID.fullmatch(cell):
                raise Invalid(
                    f"player is {quoted(player)}: a spreadsheet has cut off this id's last digits. "
                    "Load the column as text and save it again"
                )
        else:
            player = self._called(name, bib_in(cells, self.columns))
        if player in self._to.banned:
            raise Invalid(f"player {quoted(name or player)} is banned from this board")
        return player

    def _called(self, name: str, bib: str) -> str:
        """The id of the player who has this name on the roster. For anyone else it is the name."""
        known = self._ids_by_name.get(name.casefold(), [])
        if len(known) == 1:
            return known[0]
        if known:
            if bib not in known and name not in known:
                raise Invalid(
                    f"{len(known)} players on the roster are called {quoted(name)}: give their bibs"
                )
            return bib if bib in known else name
        if name and self._roster and name not in self._roster:
            self.strangers.add(quoted(name))
            if bib in self._roster and not self.bib_clash:
                holder = quoted(self._roster[bib])
                self.bib_clash = f"Bib {quoted(bib)} is {quoted(name)} here, but {holder} on the roster"
        return fields.identifier(name)

    @cached_property
    def _roster(self) -> Mapping[str, str]:
        roster = self._to.roster()
        return {player: roster.names.get(player, player) for player in roster.ids}

    @cached_property
    def _ids_by_name(self) -> dict[str, list[str]]:
        ids: dict[str, list[str]] = {}
        for player, name in self._roster.items():
            ids.setdefault(tidy(name).casefold(), []).append(player)
        return ids

    def _read_subscores(self, cells: list[Any]) -> list[Number | None] | None:
        if (together := self.columns.index["subscores"]) == ABSENT:
            values = [cells[column.index] for column in self._subscores]
        elif not cells[together]:
            return None
        else:
            expected = f"an array of {len(self._subscores)} numbers"
            values = _decoded(cells[together], "subscores", expected)
            if type(values) is not list or len(values) != len(self._subscores):
                raise Invalid(f"subscores is {quoted(values)}: expected {expected}")
        return [
            None if cell is None or not str(cell).strip() else column.read(cell)
            for column, cell in zip(self._subscores, values)
        ]


def _decoded(cell: Any, field: str, expected: str) -> Any:
    try:
        return codec.decode(cell.encode(), Any, False) if type(cell) is str else cell
    except Invalid:
        raise Invalid(f"{field} is {quoted(cell)}: expected {expected}") from None
