"""Turns rows into results that the server will take, by the server's own checks."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from live import codec
from live.errors import Invalid, quoted
from live.importing.ambiguity import Convention
from live.importing.choices import Choices
from live.importing.dates import Dates
from live.importing.headings import Columns
from live.importing.numerals import Numerals
from live.importing.tables import ABSENT, Table
from live.ranking import fields, leagues
from live.ranking.scores import from_units, to_units
from live.ranking.times import micros, moment
from live.spreadsheet import unguard
from live.wire import MAX_ID, MAX_NAME, MAX_UNITS, Number, Rules, Submission, Subscore

_SHORTENED_ID = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")
_FRACTION_OF_A_DAY = re.compile(r"0[.,]00\d{6,}")
_HAS_UNITS = re.compile("""[:'"hms]""", re.IGNORECASE)
_BREAK = re.compile(r" *[\t\n\v\r]\s*")


class Roster:
    """The players whom the board has already, and their teams."""

    def __init__(self) -> None:
        self.names: dict[str, str | None] = {}
        """By id."""
        self._teams: set[str] = set()
        self._spellings: dict[str, str] = {}
        self.new_teams: list[str] = []
        """Those that `team` has met for the first time."""

    def add(self, player: str, name: str | None, groups: Iterable[str]) -> None:
        self.names[player] = name
        self.add_teams(groups)

    def add_teams(self, groups: Iterable[str]) -> None:
        for group in groups:
            self._teams.add(group)
            self._spellings.setdefault(spelling(group), group)

    def team(self, written: Any) -> str:
        """However a file writes it, as it was written first."""
        team = fields.identifier(written, "team")
        if team in self._teams:
            return team
        if (key := spelling(team)) not in self._spellings:
            self._spellings[key] = team
            self.new_teams.append(team)
        return self._spellings[key]


@dataclass(frozen=True)
class Destination:
    """What the server says about the board to be filled."""

    rules: Rules
    now: datetime
    roster: Callable[[], Roster]
    """Is called only for a file that has teams, or no ids."""
    has_cohorts: bool = False
    """Whether the groups that a league makes for itself could clash with a file's."""


def text_in(cell: Any, table: Table, is_verbatim: bool = False) -> Any:
    """A line break or a tab within it is a space, unless a program has written the file."""
    if type(cell) is not str or table.kind == "json":
        return cell
    text = unguard(cell) if cell[:1] == "'" else cell
    text = text if text != cell or (is_verbatim and table.kind == "workbook") else cell.strip()
    return text if is_verbatim or text.isprintable() else _BREAK.sub(" ", text)


def name_in(cells: list[Any], columns: Columns, table: Table) -> str:
    index = columns.index
    name = text_in(cells[index["name"]], table, columns.is_export)
    if name == "":
        name = f"{str(cells[index['first_name']]).strip()} {str(cells[index['last_name']]).strip()}".strip()
    name = fields.text(name, "name", MAX_NAME)
    # A name that stands for an id must not depend on how it was copied and pasted.
    if index["player"] == ABSENT:
        return tidy(name)
    return name if name.isprintable() else _BREAK.sub(" ", name.strip())


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.replace("\u200b", "").replace("\ufeff", "").split()))


def spelling(name: str) -> str:
    """The same for the ways in which keyboards and autocorrection write one name."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold().replace("’", "'").removesuffix(".")


def bib_in(cells: list[Any], columns: Columns) -> str:
    return str(cells[columns.index["bib"]]).strip().removesuffix(".0")


class Scores:
    """Reads the column numbered `index` as the score or as a subscore, named `field`."""

    def __init__(self, field: str, rules: Rules | Subscore, index: int, file: "Results") -> None:
        self.field, self.rules, self.index = field, rules, index
        self._timed = rules.format == "time"
        self._unit = file.columns.seconds(field, index, self._timed)
        self._clock = file.clock if file.table.kind == "workbook" else None
        self._percent = file.percent
        self._most = MAX_UNITS // 10**rules.decimals
        written_as = Subscore(field) if self._unit < 1 else rules  # Milliseconds are counted like points.
        point_is_usual = file.table.separator in ("", ",")  # Workbooks and JSON have no separator.
        self._spelt = Numerals(field, written_as, file.mark, point_is_usual).read
        self._leader: Number | None = None

    def read(self, cell: Any, place: int | None = None) -> Number:
        """Gaps, such as +6.750, are added to the time in place 1; with no places, to the first time."""
        value = self._number(cell) if type(cell) is str else cell
        if self._timed and type(value) in (int, Decimal) and -MAX_UNITS < value < MAX_UNITS:
            value = self._seconds(str(cell).strip(), value, place)
        if type(value) is int and -self._most <= value <= self._most:
            return value
        return from_units(to_units(value, self.rules.decimals, self.field), self.rules.decimals)

    def _number(self, text: str) -> int | Decimal:
        if "%" not in text or self._timed:
            return self._spelt(text)
        shown = self._spelt(text.strip().removesuffix("%"))
        return shown if self._percent.ask(self.field, text) == "as-shown" else Decimal(shown) / 100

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
        self.percent = Convention("percent", choices.percent)
        self.conventions = self.mark, self.order, self.clock, self.percent
        self.is_verbatim = table.kind == "json" or columns.is_export
        """Whether a program has written the file, so that each text is meant just as it stands."""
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
        self.bib_clash = ""

    def read(
        self, line: int, cells: list[Any], place: int | None, score: Number | None = None, group: str = ""
    ) -> Submission:
        """A `score` replaces the row's own, and a `group` is added to its own."""
        index, name = self.columns.index, name_in(cells, self.columns, self.table)
        player = self._player(cells, name)
        if name == player and index["player"] == ABSENT and self._is_only_an_id(name):
            name = ""
        result = Submission(player, score or self._score.read(cells[index["score"]], place), name or None)
        if self._subscores or index["subscores"] != ABSENT:
            result.subscores = self._read_subscores(cells)
        if at := f"{cells[index['at']] or ''} {cells[index['time_of_day']] or ''}".strip():
            result.at = moment(fields.time(self.dates.read(at), self._now))
        else:
            # The same file always gives the same times, and equal results rank in the file's order.
            result.at = moment(self._saved + line)
        if meta := text_in(cells[index["meta"]], self.table, is_verbatim=True):
            result.meta = _decoded(meta, "meta", 'a JSON object such as {"car": "red"}')
            fields.meta(result.meta)
        groups, team = cells[index["groups"]] or [], cells[index["team"]]
        if team and (written := text_in(team, self.table)):
            team = self._to.roster().team(written)
        if groups or team or group:
            groups = re.split("[,;|]", groups) if type(groups) is str else groups
            listed = [group, *(groups if type(groups) is list else [groups]), team]
            named = [text_in(each, self.table, self.is_verbatim) for each in listed if each != ""]
            result.groups = fields.groups(named) or None
            leagues.check_groups(result.groups or () if self._to.has_cohorts else ())
        return result

    def called(self, cells: list[Any]) -> str:
        """What the row calls its player. Empty if it has nobody."""
        return name_in(cells, self.columns, self.table) or str(cells[self.columns.index["player"]]).strip()

    def names_somebody(self, cells: list[Any]) -> bool:
        """A footnote may stand in the column of names, and be too long for one."""
        try:
            return 0 < len(self.called(cells).encode()) <= MAX_ID
        except Invalid:
            return False

    def player(self, cells: list[Any]) -> str:
        return self._player(cells, name_in(cells, self.columns, self.table))

    def _player(self, cells: list[Any], name: str) -> str:
        index = self.columns.index
        if index["player"] == ABSENT:
            return self._called(name, bib_in(cells, self.columns))
        player = fields.identifier(text_in(cell := cells[index["player"]], self.table, self.is_verbatim))
        if "E+" in player and self.table.kind == "csv" and _SHORTENED_ID.fullmatch(cell):
            raise Invalid(
                f"player is {quoted(player)}: a spreadsheet has cut off this id's last digits. "
                "Load the column as text and save it again"
            )
        return player

    def _called(self, name: str, bib: str) -> str:
        """The id of the player who has this name on the roster. For anyone else it is the name."""
        if not name:
            raise Invalid("name is empty", "name", "empty")
        known = self._ids_by_name.get(spelling(name), []) if self._ids_by_name else []
        if len(known) == 1:
            return known[0]
        if known:
            if bib not in known and name not in known:
                raise Invalid(
                    f"{len(known)} players on the roster are called {quoted(name)}: give their bibs"
                )
            return bib if bib in known else name
        if name not in self._roster and bib in self._roster and not self.bib_clash:
            holder = quoted(self._roster[bib])
            self.bib_clash = f"Bib {quoted(bib)} is {quoted(name)} here, but {holder} on the roster"
        return fields.identifier(name)

    def _is_only_an_id(self, name: str) -> bool:
        """Then it must not replace that player's name."""
        return name in self._roster and self._roster[name] != name and spelling(name) not in self._ids_by_name

    @cached_property
    def _roster(self) -> Mapping[str, str]:
        return {player: name or player for player, name in self._to.roster().names.items()}

    @cached_property
    def _ids_by_name(self) -> dict[str, list[str]]:
        ids: dict[str, list[str]] = {}
        for player, name in self._roster.items():
            ids.setdefault(spelling(name), []).append(player)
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
