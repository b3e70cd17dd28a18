"""Which column of a file holds which field."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

from live.errors import Invalid, quoted
from live.importing.cells import is_blank, is_number, plain_place, says_no_result
from live.importing.choices import Question
from live.importing.tables import ABSENT, Table
from live.spreadsheet import unguard
from live.wire import Rules

# The headings known for each field. Those before a bar are likelier than those after it.
_POINTS = "points pts highscore bestscore finalscore totalscore totalpoints total result punkte | topar"
_TIMES = (
    "time laptime bestlap besttime seconds duration finishtime racetime totaltime timeretired timegap "
    "chiptime nettime guntime officialtime zeit laufzeit temps tiempo | result"
)
_KNOWN = {
    "player": "player | playerid userid steamid uid | id teamid user username login gamertag handle",
    "name": "name | playername displayname fullname | nickname nick | driver athlete contestant runner rider "
    "golfer swimmer competitor participant entrant drivername athletename runnername ridername nom nombre"
    " | player",
    "first_name": "firstname forename givenname vorname prénom | first",
    "last_name": "lastname surname familyname nachname | last",
    "bib": "bib bibno bibnumber raceno racenumber startnumber startnr | no nr number",
    "team": "team teamname | club clubname verein",
    "score": f"score | {_POINTS} | {_TIMES}",
    "place": "place rank overallplace overallrank platz rang | position pos pl rk plc",
    "status": "status",
    "at": "at | timestamp datetime achievedat submittedat createdat updatedat | date when",
    "time_of_day": "",
    "groups": "groups | group",
    "meta": "meta | metadata",
    "subscores": "subscores",
}
_NAMING = ("player", "name", "first_name", "last_name")
_SECONDS = {
    unit: Decimal(length)
    for units, length in {
        "ms msec millis milliseconds": "0.001",
        "cs hundredths": "0.01",
        "s sec secs seconds": "1",
        "m min mins minutes": "60",
        "h hr hrs hours": "3600",
    }.items()
    for unit in units.split()
}
_BRACKETS = re.compile(r"(?<=.)[(\[](?:in )?(.{0,40})[)\]]")
_PLAIN_TIME = re.compile(r"|(h+:)?(m+:)?s+([.,:][hms0]+)?|net|chip|gun")  # Not mm.ss, where 18.02 is 18:02.
_NO_MULTIPLIER = re.compile(r"(?!k$|thousand|million|[x×] ?10|'?000).*")
_A_DURATION = re.compile(r"\+?\d+(:[0-5]\d){1,2}([.,]\d+)?")
_A_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d{2}|[a-z]{3}.{1,12}\d{4}", re.IGNORECASE)


@lru_cache(4096)
def _parts(heading: str) -> tuple[str, str]:
    """A heading without case, spacing or punctuation; and its unit, as in Time (ms), time_ms or TimeMs."""
    text = re.sub("(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", heading[:200])).casefold()
    words = re.findall(r"[^\W_]+", _BRACKETS.sub("", text))
    if bracketed := _BRACKETS.search(text):
        return "".join(words), bracketed[1].strip(" .")
    unit = words[-1] if words and words[-1] in _SECONDS else ""
    return "".join(words[:-1]).removesuffix("in") if unit and words[1:] else "".join(words), unit


def _counts(column: list[object]) -> bool:
    """Whether it goes 1, 2, 3, or with ties 1, 2, 2, 4. Two rows would too often do so by chance."""
    places = [place for cell in column if (place := plain_place(cell))]
    steps = zip(range(1, len(places) + 1), places, [0, *places])
    is_index = bool(column) and str(column[0]) == "0"  # As programs number their rows.
    return not is_index and len({*places}) > 2 and all(place in (row, above) for row, place, above in steps)


class Columns:
    """The fields of a board's results, or of a roster if `rules` is None, and then their columns in a table.

    `chosen` has the user's own choices, as a column's label or "" for none. `index` has ABSENT for none.
    With `by_places`, the table needs places and no scores.
    """

    def __init__(self, rules: Rules | None, chosen: Mapping[str, str], by_places: bool = False) -> None:
        self._rules, self._chosen, self._by_places = rules, chosen, by_places
        names = [column.name for column in rules.subscores] if rules else []
        self.subscores = [f"subscore {name}" if name in _KNOWN else name for name in names]
        self._known = {field: _parts(name)[0] or name for field, name in zip(self.subscores, names)}
        self._known |= _KNOWN if rules else {field: _KNOWN[field] for field in (*_NAMING, "bib", "team")}
        if rules and rules.format == "time":
            self._known["score"] = f"score {_TIMES}"
        self._exported = ["rank", "player", "name", "score", *names, "at", "meta"]
        if unknown := [field for field in chosen if field not in self._known]:
            raise Invalid(f"there is no field {quoted(unknown[0])}: expected one of {', '.join(self._known)}")
        self.index = dict.fromkeys(self._known, ABSENT)
        self.questions: list[Question] = []
        self.is_export = False

    def is_header(self, cells: list[str]) -> bool:
        if not self._rules:  # Nick is more likely to be a player, and a heading on its own may be a title.
            cells = [cell for cell in cells if cell and cell != "Nick"]
        index = self._claim(cells, cells)[0]
        named = any(index[field] != ABSENT for field in (*_NAMING, "team"))
        return named and (index["score"] != ABSENT if self._rules else len(cells) > 1)

    def _claim(self, headings: list[str], labels: list[str]) -> tuple[dict[str, int], list[Question]]:
        """The user's choices go first, then each field's likeliest headings."""
        free = {n: _parts(heading)[0] or heading for n, heading in enumerate(headings)}
        if not {"first", "last"} <= {*free.values()}:  # Without First, Last means the last lap.
            free = {n: key for n, key in free.items() if key not in ("first", "last") or key in self._known}
        index, doubts = dict.fromkeys(self._known, ABSENT), []
        for field in dict.fromkeys([*self._chosen, *self._known]):
            if (label := self._chosen.get(field)) is None:
                tiers = (tier.split() for tier in self._known[field].split("|"))
                found = next(filter(None, ([n for n in free if free[n] in tier] for tier in tiers)), [])
            else:
                found = [n for n, known in enumerate(labels) if known == label]
                found = found or [n for n in free if label and free[n] == _parts(label)[0]]
            if found:
                index[field] = found[0]
                free.pop(found[0], None)
            if len(found) > 1 and field not in ("bib", "team", "status"):
                rivals = [labels[n] for n in found]
                doubt = f"{' and '.join(map(quoted, rivals))} could each be the {field}. Which is?"
                doubts.append(Question(doubt, "columns", rivals, field))
        return index, doubts

    def match(self, table: Table) -> None:
        self._table = table
        if self._rules and len(table.headings) == 1 and table.sample and table.kind == "csv":
            raise Invalid(
                "the file has only one column: put a comma or a tab between each name and its score"
            )
        self.is_export = [*map(unguard, table.headings)] == self._exported
        if self.is_export and not self._chosen:  # By position, since a subscore may be called "score".
            fields = ["place", "player", "name", "score", *self.subscores, "at", "meta"]
            self.index |= {field: n for n, field in enumerate(fields)}
            return
        headings = ["" if n in table.beside else heading for n, heading in enumerate(table.headings)]
        self.index, self.questions = self._claim(headings, table.labels)
        for field, label in self._chosen.items():
            if label and self.index[field] == ABSENT:
                self.ask(field, f"No column is headed {quoted(label)}. Which holds the {field}?")
        self._settle_names()
        if all(self.index[field] == ABSENT for field in _NAMING):
            self.ask("player" if self._chosen.get("player") else "name", "Which column holds the players?")
        if self._rules:
            self._settle_times()
            self._settle_places(self._rules)
            self._ask_for_status()
            if self._by_places:
                self._drop_scores()
            else:
                self._settle_scores(self._rules)

    def _drop_scores(self) -> None:
        self.index["score"] = ABSENT
        self.questions = [question for question in self.questions if question.field != "score"]
        if self.index["place"] == ABSENT:
            self.ask("place", "Which column holds the places?")

    def _settle_scores(self, rules: Rules) -> None:
        index = self.index
        if index["score"] == ABSENT and rules.format == "time" and "score" not in self._chosen:
            timed = [n for n in self.unused() if self._mostly(n, _A_DURATION)]
            index["score"] = timed[0] if len(timed) == 1 else ABSENT
        if index["score"] == ABSENT:
            self.ask("score", "Which column holds the score?")
            if index["place"] != ABSENT:
                self.questions.append(Question("Or rank by the file's places?", "rank_by", ["places"]))
        for field in self.subscores if index["subscores"] == ABSENT else ():
            if index[field] == ABSENT and field not in self._chosen:
                self.ask(field, f"Which column holds {quoted(field)}? With none, it is blank for all.", "")

    def _mostly(self, n: int, shape: re.Pattern[str]) -> bool:
        numbers = [str(row[n]).strip() for row in self._table.sample if is_number(row[n])]
        return 2 * sum(bool(shape.fullmatch(number)) for number in numbers) > len(numbers)

    def _settle_places(self, rules: Rules) -> None:
        """A column that counts 1, 2, 3 down the file holds places, whatever its heading seems to say."""
        index = self.index
        if index["place"] != ABSENT or "place" in self._chosen:
            return
        suspects = self.unused()
        if self.key("bib") in _KNOWN["bib"].partition("|")[2].split() and "bib" not in self._chosen:
            suspects.append(index["bib"])
        if index["score"] != ABSENT and self.key("score") != "score" and rules.order == "desc":
            suspects.append(index["score"])
        sample = self._table.sample
        if (n := next((n for n in suspects if _counts([row[n] for row in sample])), None)) is None:
            return
        index["place"] = n
        if any(not plain_place(row[n]) and is_number(row[index["score"]]) for row in sample):
            label = self._table.labels[n]
            message = f"Does {quoted(label)} hold the places? A row that has none there is then not ranked."
            self.questions.append(Question(message, "columns", [label, ""], "place"))

    def _ask_for_status(self) -> None:
        """With no places, a DNF among the remarks may be all that keeps a short race's time from winning."""
        if self.index["place"] == self.index["status"] == ABSENT and "status" not in self._chosen:
            for n in self.unused():
                cells = [str(row[n]).strip() for row in self._table.sample]
                if (code := next(filter(says_no_result, cells), "")) and not any(map(is_number, cells)):
                    label = self._table.labels[n]
                    message = (
                        f"Does {quoted(label)} hold the status? A row with {quoted(code)} is then not ranked."
                    )
                    return self.questions.append(Question(message, "columns", [label, ""], "status"))

    def _settle_names(self) -> None:
        index, table = self.index, self._table
        parts = [part for part in ("first_name", "last_name") if index[part] == ABSENT]
        if len(parts) == 1 and not {"name", *parts} & self._chosen.keys():  # As in Name, Surname.
            index[parts[0]], index["name"] = index["name"], ABSENT
        if any(index[field] != ABSENT for field in _NAMING[1:]) or "name" in self._chosen:
            return
        if self.key("player") == "player" and "player" not in self._chosen:
            # Beside a bib, or if most are two words, Player holds names and not ids.
            with_spaces = sum(" " in str(row[index["player"]]).strip() for row in table.sample)
            if index["bib"] != ABSENT or (table.kind != "json" and 2 * with_spaces > len(table.sample)):
                index["name"], index["player"] = index["player"], ABSENT
                return
        if (
            index["team"] == ABSENT
            or self.key("player") not in ("", "id", "teamid")
            or self._chosen.get("player")
        ):
            return
        # The teams are the players, unless a column with an unknown heading holds people's names.
        for n in range(index["team"]):
            words = [re.fullmatch(r"\D{4,}", str(row[n])) for row in table.sample]
            if all(words) and n not in index.values():
                rivals = [table.labels[n], table.labels[index["team"]]]
                self.questions.append(Question("Which column names those ranked?", "columns", rivals, "name"))
                break
        index["name"], index["team"] = index["team"], ABSENT

    def _settle_times(self) -> None:
        """A Time column that is not the score says when only beside a date, or if it holds dates."""
        n = next((n for n in self.unused() if _parts(self._heading(n))[0] == "time"), None)
        if n is None:
            return
        cells = [str(row[n]) for row in self._table.sample if row[n] != ""]
        if self.key("at") == "date" and all(re.match(r"\d\d?(:\d\d| ?[ap])", c, re.I) for c in cells):
            if "time_of_day" not in self._chosen:
                self.index["time_of_day"] = n
        elif self.index["at"] == ABSENT and "at" not in self._chosen and all(map(_A_DATE.search, cells)):
            self.index["at"] = n

    def ask(self, field: str, message: str, *more: str) -> None:
        if all(question.field != field for question in self.questions):
            labels = [self._table.labels[n] for n in self.unused()] or self._table.labels
            self.questions.append(Question(message, "columns", [*labels, *more], field))

    def unused(self) -> list[int]:
        table, taken = self._table, {*self.index.values(), *self._table.beside}
        columns = (n for n in range(len(table.labels)) if n not in taken)
        return [n for n in columns if not all(is_blank(row[n]) for row in table.sample)]

    def key(self, field: str) -> str:
        return _parts(self._heading(self.index[field]))[0]

    def unit(self, n: int) -> str:
        return _parts(self._heading(n))[1]

    def _heading(self, n: int) -> str:
        return "" if n == ABSENT else self._table.headings[n]

    def seconds(self, field: str, n: int, timed: bool) -> Decimal:
        """How many seconds a 1 in column `n` stands for. Asks about a unit that it cannot honour."""
        unit = self.unit(n)
        if timed and (known := _SECONDS.get(unit) or (re.fullmatch("h+:mm", unit) and _SECONDS["h"])):
            return known
        harmless = _PLAIN_TIME if timed else _NO_MULTIPLIER
        if not harmless.fullmatch(unit) and n == self.index[field] and field not in self._chosen:
            message = (
                f"{quoted(unit)} is not a unit known here. Choose the column to take its numbers as they are."
            )
            self.questions.append(Question(message, "columns", [self._table.labels[n]], field))
        return Decimal(1)
