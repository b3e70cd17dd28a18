"""Reads a whole file into the spool, and finds everything that stands in the way of importing it."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

from live import codec
from live.errors import Invalid, Refusal, quoted
from live.importing import places, roster
from live.importing.choices import Choices, Question, Some, Unanswered, count
from live.importing.headings import Columns
from live.importing.results import Destination, Results, place_in
from live.importing.sources import ABSENT, Table, read_table
from live.importing.spool import Spool, Spooled

_SUMMARIES = ("total", "totals", "grand total", "sum", "average")


class Check:
    """`bad` rows can be skipped; `questions` need an answer; `fields` and `notes` say how the file was read.

    `chosen` names the columns of some fields. A file with more than `most_rows` is refused.
    """

    def __init__(
        self, to: Destination, choices: Choices, chosen: Mapping[str, str], most_rows: int | None = None
    ) -> None:
        self._to, self._choices, self._chosen, self._most_rows = to, choices, chosen, most_rows
        self.spool = Spool()
        self.bad = Some()
        self.questions: list[Question] = []
        self.notes: list[str] = []
        self.labels: list[str] = []
        self.fields: dict[str, str | None] = {}
        self.unranked: dict[str, int] = {}
        self.teams: dict[str, str] = {}
        """Of the players of a roster."""

    def results(self, file: BinaryIO, saved: int | None) -> None:
        """`saved` is when the file was written, in microseconds, if that is known."""
        with self._asking():
            columns = Columns(self._to.rules, self._chosen)
            table = self._match(read_table(file, self._choices, columns.is_header), columns)
            results = Results(table, columns, self._to, self._choices, saved)

            def read(line: int, cells: list[Any]) -> Spooled | None:
                place = place_in(cell) if (cell := cells[columns.index["place"]]) else None
                if not (result := results.read(line, cells, place)):
                    return None
                name = result.name or result.player
                return Spooled(line, result.player, name, place, codec.to_json(result))

            self.spool.fill(self._rows(table, read))
            conventions = results.mark, results.order, results.clock
            misread = [convention.settle() for convention in conventions]
            if any(misread):  # A later row has shown how the earlier ones were meant.
                results.unranked, results.strangers = Counter(), Some()
                self.spool.fill(self._rows(table, read))
            self.unranked = results.unranked
            if results.dates.used_zone and not self._choices.timezone:
                self.notes.append(f"Read times with no offset as {results.zone}.")
            if table.kind != "json" and not columns.is_export:
                self._refuse_summary()
            self.questions = columns.questions + [asked for each in conventions for asked in each.questions()]
            self._report_strangers(results)
            self._settle_repeats(columns)
            by_place = self.spool.select("WHERE place ORDER BY place")
            self.questions = self.questions or places.disagreement(self._to.rules, by_place, results)

    def roster(self, file: BinaryIO) -> None:
        with self._asking():
            columns = Columns(None, self._chosen)
            is_header = Columns(None, {}).is_header
            table = read_table(file, self._choices, is_header)
            if table.kind != "json" and not is_header(table.headings):
                table = roster.with_names(table, self._choices.commas)
            newcomers = roster.Newcomers(self._match(table, columns), columns, self._to.roster())
            numbers = itertools.count()  # One line may list several players.

            def read(line: int, cells: list[Any]) -> Spooled | None:
                if not (new := newcomers.read(cells)):
                    return None
                return Spooled(next(numbers), new["player"], new["name"], None, codec.to_json(new))

            self.spool.fill(self._rows(table, read))
            self.teams = newcomers.teams
            self._note(
                "Already on the roster, or listed twice: {}. Namesakes need a bib each.", newcomers.left_out
            )

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except Unanswered as stop:
            self.questions += stop.args
        except UnicodeError:
            message = (
                f"The file is not {self._choices.encoding.removesuffix('-sig').upper()} text. "
                "Which encoding has it? Excel's plain CSV is in cp1252, and its Unicode Text in utf-16."
            )
            self.questions.append(Question(message, "encoding", ["cp1252", "utf-16"]))

    def _match(self, table: Table, columns: Columns) -> Table:
        columns.match(table)
        self.labels = table.labels
        self.fields = {field: None if n == ABSENT else table.labels[n] for field, n in columns.index.items()}
        if titles := table.titles():
            self.notes.append(f"Skipped {count(titles, 'line')} above the header.")
        if columns.questions:
            raise Unanswered(*columns.questions)
        ignored = Some()
        for n in columns.unused():
            ignored.add(quoted(table.labels[n]))
        self._note("Ignored {}.", ignored)
        return table

    def _note(self, sentence: str, some: Some) -> None:
        if some.total:
            self.notes.append(sentence.format(", ".join(some.lines())))

    def _rows(self, table: Table, read: Callable[[int, list[Any]], Spooled | None]) -> Iterator[Spooled]:
        self.bad = Some()
        for number, (line, cells) in enumerate(table.rows(), 1):
            if self._most_rows and number > self._most_rows:
                raise Refusal(
                    "too_large", f"The file has more than {self._most_rows:,} rows: import it in parts"
                )
            try:
                if isinstance(cells, Invalid):
                    raise cells
                if row := read(line, cells):
                    yield row
            except Invalid as error:
                self.bad.add(f"line {line}: {error}")

    def _refuse_summary(self) -> None:
        """A spreadsheet's last rows are often not players at all."""
        from_the_end = [*self.spool.select("ORDER BY line DESC LIMIT 10")]
        for last in from_the_end[:-1]:  # A summary has at least one row above it.
            if last.player.casefold().rstrip(":") not in _SUMMARIES:
                return
            advice = "delete the row, or if a player, move it up"
            self.bad.add(f"line {last.line}: {quoted(last.player)} looks like a summary: {advice}")
            self.spool.drop([last])

    def _report_strangers(self, results: Results) -> None:
        """A name that the roster lacks may be that of a player whom a host has renamed since."""
        self._note("Not on the roster, so taken for new players: {}.", results.strangers)
        if clash := results.bib_clash:
            bibs = self.fields["bib"] or ""
            self.questions.append(
                Question(f"{clash}. Do the bibs say who is who?", "columns", [bibs], "player")
            )
            self.questions.append(Question("Or do the names?", "columns", [""], "bib"))

    def _settle_repeats(self, columns: Columns) -> None:
        keys: dict[str, Callable[[Spooled], Any]] = {
            "best": lambda row: places.standing(self._to.rules, row),
            "first": lambda row: row.line,
            "last": lambda row: -row.line,
        }
        if which := self._choices.duplicates:
            others = (row for rows in self.spool.repeated() for row in sorted(rows, key=keys[which])[1:])
            if dropped := self.spool.drop(others):
                self.notes.append(f"Kept each player's {which} row and left out {count(dropped, 'other')}.")
            return
        repeats = Some()
        for rows in self.spool.repeated():
            first, second = itertools.islice(rows, 2)
            repeats.add(f"line {second.line}: player {quoted(first.name)} is also on line {first.line}")
        if repeats.total:
            message = "\n".join([*repeats.lines(), "If that is one player, which row counts?"])
            self.questions.append(Question(message, "duplicates", [*keys]))
            if (bibs := self.fields["bib"]) and columns.index["player"] == ABSENT:
                self.questions.append(
                    Question("Or do bibs tell namesakes apart?", "columns", [bibs], "player")
                )
