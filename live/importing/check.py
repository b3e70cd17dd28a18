"""Reads a whole file into the spool, and finds everything that stands in the way of importing it."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from live import codec
from live.errors import Invalid, Refusal, quoted
from live.importing import places, repeats, roster, stacks
from live.importing.choices import Choices, Question, Some, Unanswered, count
from live.importing.headings import Columns
from live.importing.judging import Judge
from live.importing.results import Destination, Results
from live.importing.sources import read_table
from live.importing.spool import Spool, Spooled
from live.importing.tables import ABSENT, Table

_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "par")
_ROWS_SHOWN = 3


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
        self.header_line: int | None = None
        self.cells: list[list[str]] = []
        """Of the first rows, so that the user can tell the columns apart."""
        self.fields: dict[str, str | None] = {}
        self.unranked: dict[str, int] = {}
        self.teams: dict[str, str] = {}
        """Of the players of a roster."""

    def results(self, file: BinaryIO, saved: int | None) -> None:
        """`saved` is when the file was written, in microseconds, if that is known."""
        with self._asking():
            rules, choices = self._to.rules, self._choices
            columns = Columns(rules, self._chosen, by_places=choices.rank_by == "places")
            table = stacks.chosen(
                read_table(file, choices, columns.is_header), choices.table, columns.is_header
            )
            results = Results(self._match(table, columns), columns, self._to, choices, saved)
            judge = self._spool_results(results)
            misread = [convention.settle() for convention in results.conventions]
            if any(misread):  # A later row has shown how the earlier ones were meant.
                judge = self._spool_results(results)
            self.unranked = judge.unranked
            if results.dates.used_zone and not choices.timezone:
                self.notes.append(f"Read times with no offset as {results.zone}.")
            if choices.rank_by == "places":
                how = (
                    "is its score" if rules.order == "asc" else "gives a point more than the next, down to 1"
                )
                shown = ", and shows as seconds on this board of times" if rules.format == "time" else ""
                self.notes.append(f"Ranked by the file's places: each {how}{shown}.")
            self.questions = columns.questions + judge.questions()
            self.questions += [asked for each in results.conventions for asked in each.questions()]
            if not results.is_verbatim:
                self._settle_summaries()
            self._ask_about_bibs(results)
            self._settle_repeats(columns)
            if not (self.questions or choices.rank_by):
                by_place = self.spool.select("WHERE place ORDER BY section, place")
                self.questions = places.disagreement(rules, by_place, results)

    def _spool_results(self, results: Results) -> Judge:
        judge = Judge(results, self._to.rules, self._choices)

        def read(line: int, cells: list[Any]) -> Spooled | None:
            try:
                row = None if judge.is_empty(cells) else judge.read(line, cells)
            except Invalid:
                with suppress(Invalid):
                    self.spool.mention(results.player(cells), is_unranked=False)
                raise
            if not row and results.names_somebody(cells):
                self.spool.mention(results.player(cells), is_unranked=True)
            return row

        self.spool.fill(self._rows(results.table, read))
        return judge

    def roster(self, file: BinaryIO) -> None:
        with self._asking():
            columns = Columns(None, self._chosen)
            is_header = Columns(None, {}).is_header
            table = read_table(file, self._choices, is_header)
            has_header = table.header_line and (not table.is_guess or is_header(table.headings))
            if table.kind != "json" and not has_header:
                table = roster.with_names(table, self._choices.commas)
            newcomers = roster.Newcomers(self._match(table, columns), columns, self._to)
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
        self.labels, self.header_line = table.labels, None if table.kind == "json" else table.header_line
        self.cells = [[str(cell)[:80] for cell in cells[:-1]] for cells in table.sample[:_ROWS_SHOWN]]
        self.fields = {field: None if n == ABSENT else table.labels[n] for field, n in columns.index.items()}
        if not table.sections and (titles := table.titles()):
            self.notes.append(f"Skipped {count(titles, 'line')} above the header.")
        if columns.questions:
            raise Unanswered(*columns.questions)
        self._note("Ignored {}.", Some(quoted(table.labels[n]) for n in columns.unused()))
        if table.beside - {*columns.index.values()}:
            self.notes.append("Left out the cells beside the table.")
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

    def _settle_summaries(self) -> None:
        """A spreadsheet's first and last rows are often not players at all. One with a place is."""
        if len(self.spool) < 2 or self._choices.summaries == "players":
            return

        def is_summary(row: Spooled) -> bool:
            return not row.place and row.player.casefold().rstrip(":") in _SUMMARIES

        ends = ([*self.spool.select(f"ORDER BY line {way} LIMIT 10")] for way in ("ASC", "DESC"))
        found = sorted({row for end in ends for row in itertools.takewhile(is_summary, end)})
        self.spool.drop(found)
        if self._choices.summaries or self._choices.skip_bad:
            self._note("Left out {}.", Some(quoted(row.name) for row in found))
        elif found:
            lines = [f"line {row.line}: {quoted(row.name)} looks like a summary" for row in found]
            message = "\n".join([*lines, "Leave such rows out, or are they players?"])
            self.questions.append(Question(message, "summaries", ["leave-out", "players"]))

    def _ask_about_bibs(self, results: Results) -> None:
        """A name that the roster lacks may be that of a player whom a host has renamed since."""
        if clash := results.bib_clash:
            bibs = self.fields["bib"] or ""
            self.questions.append(
                Question(f"{clash}. Do the bibs say who is who?", "columns", [bibs], "player")
            )
            self.questions.append(Question("Or do the names?", "columns", [""], "bib"))

    def _settle_repeats(self, columns: Columns) -> None:
        if which := self._choices.duplicates:
            if others := repeats.settle(self.spool, self._to.rules, which):
                done = "Added up each player's rows" if which == "sum" else f"Kept each player's {which} row"
                self.notes.append(f"{done}, which leaves {count(others, 'row')} fewer.")
        elif question := repeats.question(self.spool):
            self.questions.append(question)
            if (bibs := self.fields["bib"]) and columns.index["player"] == ABSENT:
                self.questions.append(
                    Question("Or do bibs tell namesakes apart?", "columns", [bibs], "player")
                )
