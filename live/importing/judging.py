"""Who is ranked. Where a file has places they decide, and otherwise a row needs a score."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from live import codec
from live.errors import Invalid, quoted
from live.importing.cells import (
    is_blank,
    is_code,
    is_error,
    is_number,
    is_word,
    place_in,
    plain_place,
    says_no_result,
)
from live.importing.choices import Choices, Question, Some
from live.importing.results import Results
from live.importing.spool import Spooled
from live.importing.stacks import GROUPS
from live.importing.tables import ABSENT, SAMPLE
from live.wire import Number, Rules

NO_PLACE = "with no place"
_NO_NUMBER = ("empty", "not_a_number", "not_a_time")
_LAPS_OR_DASH = re.compile(r"\+? ?\d+ ?(?:laps?|L)|[-–—]+", re.IGNORECASE)
_MOST_REASONS = 20


class Judge:
    """Reads the rows of one pass over a file, in order."""

    def __init__(self, results: Results, rules: Rules, choices: Choices) -> None:
        self._results, self._rules, self._choices = results, rules, choices
        self._table, self._index = results.table, results.columns.index
        self._used = sorted({*self._index.values()} - {ABSENT})
        self._has_places = self._index["place"] != ABSENT and self._are_places()
        self._gaps = dict(self._in_gaps()) if self._has_places else {}
        self._starts_at_zero = 0 in self._gaps.values() and choices.codes == "ranked"
        self._last_place = 0
        if choices.rank_by == "places":
            if not self._has_places:
                raise Invalid("the file has no places to rank by: choose their column")
            self._last_place = max(filter(None, map(place_in, self._column("place")))) + self._starts_at_zero
        statuses = Counter(str(cells[self._index["status"]]).strip() for cells in self._table.sample)
        self._harmless = {"OK", *(status for status, _ in statuses.most_common(1))}
        self._above: tuple[int | None, Any, Any] = None, "", ""
        """The place, score and status of the row before."""
        self._without_score, self._with_code = Some(), Some()
        self.unranked: Counter[str] = Counter()

    def _column(self, field: str) -> Any:
        return (cells[self._index[field]] for _, cells in self._table.rows() if isinstance(cells, list))

    def _are_places(self) -> bool:
        """Unlike 1B and SS on a ball field, or a ladder's Gold 2."""
        given = [cell for cells in self._table.sample if not is_blank(cell := cells[self._index["place"]])]
        return any(map(plain_place, self._column("place"))) or 2 * len(
            {*map(place_in, given)} - {None}
        ) > len(given)

    def _in_gaps(self) -> Iterator[tuple[int, int]]:
        """By line, the places that are missing just where rows with a score have a medal, a word or a 0."""
        placed, above, between = 0, 0, list[tuple[int, str]]()
        for line, cells in islice(self._table.rows(), SAMPLE):
            if not isinstance(cells, list):
                continue
            said = [self._text(cells, field) for field in ("place", "status", "score")]
            if place := place_in(said[0]):
                is_from_zero = place == 1 and not placed and [text for _, text in between] == ["0"]
                if is_from_zero or above < place - len(between) == placed + 1:
                    yield from zip((line for line, _ in between), count(place - len(between)))
                placed, above, between = placed + len(between) + 1, place, []
            elif self._could_be_ranked(cells) and not any(map(says_no_result, said)):
                between.append((line, said[0]))

    def _could_be_ranked(self, cells: list[Any]) -> bool:
        if self._index["score"] == ABSENT:
            return any(is_word(cells[n]) for n in self._used)
        return is_number(cells[self._index["score"]])

    def is_empty(self, cells: list[Any]) -> bool:
        """The row may still hold a note, beside the table."""
        return self._table.kind != "json" and all(is_blank(cells[n]) for n in self._used)

    def read(self, line: int, cells: list[Any]) -> Spooled | None:
        """None for a row that is not ranked. Raises for a bad one."""
        if not self._results.is_verbatim:
            self._check_errors(cells)
        place = self._place(line, cells) if self._has_places else None
        if not (why := self._unplaced(cells, place)):
            group = self._table.section_at(line).title if self._table.sections else ""
            group = group if self._choices.table == GROUPS else ""
            try:
                result = self._results.read(line, cells, place, self._score_of(place), group)
            except Invalid as error:
                why = self._unscored(line, cells, place, error)
            else:
                name = result.name or result.player
                if not (why := self._coded(line, name, cells, place)):
                    return Spooled(line, result.player, name, place, codec.to_json(result), group)
        if not self._results.names_somebody(cells):  # It is a footnote.
            return None
        why = why.upper().rstrip(".") if why.isalpha() or says_no_result(why) else why
        is_listed = why in self.unranked or (len(why) <= 20 and len(self.unranked) < _MOST_REASONS)
        self.unranked[why if is_listed else "other"] += 1
        return None

    def _check_errors(self, cells: list[Any]) -> None:
        for n in self._used:
            if is_error(cells[n]):
                cause = f"{quoted(self._table.labels[n])} holds the error {cells[n]}"
                raise Invalid(f"{cause}: correct its formula in the spreadsheet")

    def _text(self, cells: list[Any], field: str) -> str:
        return str(cells[self._index[field]]).strip()

    def _place(self, line: int, cells: list[Any]) -> int | None:
        """Some files give a tie's place only once."""
        text, own = self._text(cells, "place"), (self._text(cells, "score"), self._text(cells, "status"))
        if place := place_in(text):
            place += self._starts_at_zero
        elif own[0] and own == self._above[1:] and text in ("", "="):
            place = self._above[0]
        elif line in self._gaps:
            has = f"has {quoted(text)} for a place" if text else "has no place"
            name, missing = quoted(self._results.called(cells)), max(1, self._gaps[line])
            self._with_code.add(f"line {line}: {name} {has}, but stands where place {missing} would")
            place = self._gaps[line] + self._starts_at_zero if self._choices.codes == "ranked" else None
        self._above = place, *own
        return place

    def _score_of(self, place: int | None) -> Number | None:
        """A place as a score that the board ranks in the same order."""
        if not (place and self._last_place):
            return None
        return place if self._rules.order == "asc" else self._last_place + 1 - place

    def _unplaced(self, cells: list[Any], place: int | None) -> str:
        """Why a row is not ranked whatever its score, if it is not."""
        if place or (self._index["place"] == self._index["status"] == ABSENT):
            return ""
        said = [self._text(cells, field) for field in ("place", "status", "score")]
        if not self._has_places:
            return next(filter(says_no_result, said[:2]), "")
        return next((text for text in said if text[:1].isalpha() and text != "OK"), NO_PLACE)

    def _unscored(self, line: int, cells: list[Any], place: int | None, error: Invalid) -> str:
        """Why a row that could not be read is not ranked. Raises if it is simply bad."""
        score = self._text(cells, "score")
        if error.field != "score" or error.reason not in _NO_NUMBER:
            raise error
        if place:
            name, has = quoted(self._results.called(cells)), quoted(score) if score else "nothing"
            self._without_score.add(f"line {line}: {name} is in place {place}, with {has} for a score")
        elif not (says_no_result(score) or is_code(score) or _LAPS_OR_DASH.fullmatch(score)):
            if not (score == "" and is_code(status := self._text(cells, "status")) and status != "OK"):
                raise error
            return status
        return score if any(map(str.isalpha, score)) else "with no score"

    def _coded(self, line: int, name: str, cells: list[Any], place: int | None) -> str:
        """A status that casts doubt on a row which could be ranked, unless the user has it ranked."""
        if self._index["status"] == ABSENT or self._last_place or self._choices.codes == "ranked":
            return ""
        status = self._text(cells, "status")
        if not (says_no_result(status) if place else is_code(status) and status not in self._harmless):
            return ""
        has = f"is in place {place}" if place else "has a score"
        self._with_code.add(f"line {line}: {quoted(name)} {has}, but the status {quoted(status)}")
        return status

    def questions(self) -> list[Question]:
        asked = []
        if self._without_score.total and not self._choices.rank_by:
            ways = "Rank everyone by the places, which become the scores; or by score, without these rows?"
            message = "\n".join([*self._without_score.lines(), ways])
            asked.append(Question(message, "rank_by", ["places", "score"]))
        if self._with_code.total and not self._choices.codes:
            message = "\n".join([*self._with_code.lines(), "Are such rows ranked?"])
            asked.append(Question(message, "codes", ["unranked", "ranked"]))
        return asked
