"""The players in a roster as people paste it: a list, a line of names, or cells from a spreadsheet."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from live.errors import Invalid, quoted
from live.importing.choices import Question, Some, Unanswered
from live.importing.headings import Columns
from live.importing.results import Destination, bib_in, name_in, spelling, text_in, tidy
from live.importing.tables import ABSENT, Row, Table
from live.ranking import fields, leagues
from live.wire import MAX_ID

_LIST_HEADING = re.compile(
    r".*:|(player|name|participant|runner|athlete|driver|team|entrant)s?|.+ names?", re.I
)
_NOT_THE_NAME = re.compile(
    r"^(\d{1,4}([.)] |[.)](?!\d)| [-–] )|[-*–] |[•◦▪·] ?|and |& )| ?<[^\s<@]+@[^\s<@]+>$"
)
_NO_NAME = re.compile(r"[\W\d]+|[^\s<@]+@\S+")


def with_names(table: Table, commas: str | None) -> Table:
    """For text with no known header: a table whose column of names is headed Name."""
    top = [[c for c in row if str(c).strip()] for _, row in islice(table.all_rows(), 50) if type(row) is list]
    has_columns = any(len(row) > 1 for row in top)
    if not commas and has_columns:
        if any(_NO_NAME.fullmatch(str(cell)) for row in top for cell in row):
            commas = "between-columns"
        elif len(top) == 1:
            commas = "between-players"
        elif table.separator == ",":
            ways = ["in-names", "between-players", "between-columns"]
            raise Unanswered(Question("Where do the commas in this list stand?", "commas", ways))
    if commas == "between-columns" or (not commas and has_columns):
        first = next(row for _, row in table.all_rows() if type(row) is list)
        width = max(len(first), *map(len, top))
        named = next((n for n, cell in enumerate(first) if cell and not _NO_NAME.fullmatch(str(cell))), 0)
        return replace(table, header_line=0, headings=["Name" if n == named else "" for n in range(width)])

    def names() -> Iterator[Row]:
        for number, (line, cells) in enumerate(table.all_rows()):
            if isinstance(cells, Invalid):
                yield line, cells
                continue
            parts = [part for cell in cells if (part := tidy(str(cell)))]
            for name in parts if commas == "between-players" else re.split("[、，،]", ", ".join(parts)):
                if number > 0 or not _LIST_HEADING.fullmatch(name):
                    yield line, [_NOT_THE_NAME.sub("", name)]

    return Table(table.kind, names, ["Name"])


class Newcomers:
    """Tells new players from those on the roster."""

    def __init__(self, table: Table, columns: Columns, to: Destination) -> None:
        roster = to.roster()
        self._table, self._columns, self._roster, self._has_cohorts = table, columns, roster, to.has_cohorts
        self._names = {player: name for player, name in roster.names.items() if name}
        self._taken = {*map(spelling, self._names.values())}
        self.left_out = Some()
        self.teams: dict[str, str] = {}
        """By player, for newcomers and for those whom the roster has under the same id."""

    def read(self, cells: list[object]) -> dict[str, str] | None:
        """A new player's id and name. Without an id or a bib, the name is the id."""
        index, name = self._columns.index, tidy(name_in(cells, self._columns, self._table))
        has_id = index["player"] != ABSENT
        given = text_in(cells[index["player"]], self._table) if has_id else bib_in(cells, self._columns)
        player = fields.identifier(given if given != "" else name.encode()[:MAX_ID].decode(errors="ignore"))
        name = name or player
        holder = self._names.get(player)
        same_id = holder is not None and spelling(name) in (spelling(holder), spelling(player))
        is_known = same_id or (given == "" and spelling(name) in self._taken)
        if (same_id or not (is_known or holder)) and (team := text_in(cells[index["team"]], self._table)):
            leagues.check_groups([str(team)] if self._has_cohorts else (), "team")
            self.teams[player] = self._roster.team(team)
        if is_known:
            self.left_out.add(quoted(name))
            return None
        if holder:
            raise Invalid(f"{quoted(player)} is already the id of {quoted(holder)}")
        self._names[player] = name
        self._taken.add(spelling(name))
        return {"player": player, "name": name}
