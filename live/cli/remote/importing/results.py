"""Turns rows into results that the server will take, by the server's own checks."""

import re
from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from live import codec
from live.cli.remote.ambiguity import Habit
from live.cli.remote.importing.choices import Choices
from live.cli.remote.importing.dates import Dates
from live.cli.remote.importing.headings import Columns
from live.cli.remote.importing.sources import JsonLines, Table
from live.cli.remote.numerals import Numerals
from live.errors import Invalid, quoted
from live.ranking import fields
from live.ranking.scores import from_units, to_units
from live.ranking.times import micros, moment
from live.spreadsheet import unguard
from live.wire import MAX_NAME, MAX_UNITS, BoardInfo, Number, Rules, Submission, Subscore

_SHORTENED_ID = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")
_NOT_A_TIME = re.compile(r"\s*(?:(?P<gap>\+)|(?P<days>0[.,]00\d{6,}\s*$))")
_MISTAKES: dict[str | None, str] = {
    "gap": "a gap to the leader: expected the whole time",
    "days": "a spreadsheet's fraction of a day: format the column as [h]:mm:ss.000 and save it again",
}


@dataclass(frozen=True)
class Destination:
    """What the server said about the ranking to be filled."""

    board: BoardInfo
    period: str
    now: datetime
    banned: Set[str]


class _Score:
    def __init__(self, field: str, column: Rules | Subscore, mark: Habit, point_is_usual: bool) -> None:
        self._field = field
        self._decimals = column.decimals
        self._taken = (int, Decimal) if column.decimals else (int,)
        self._most = MAX_UNITS // 10**column.decimals
        self._timed = column.format == "time"
        self._spelt = Numerals(field, column, mark, point_is_usual).read

    def read(self, cell: Any) -> Number:
        if self._timed and type(cell) is str and (found := _NOT_A_TIME.match(cell)):
            raise Invalid(f"{self._field} is {quoted(cell)}, which looks like {_MISTAKES[found.lastgroup]}")
        value: Number | None = self._spelt(cell) if type(cell) is str else cell
        if value is None:
            raise Invalid(f"{self._field} is empty")
        if type(value) in self._taken and -self._most <= value <= self._most:
            return value  # The server rounds it.
        return from_units(to_units(value, self._decimals, self._field), self._decimals)


class Results:
    """`saved` is when the file was written, in microseconds."""

    def __init__(
        self,
        source: Table | JsonLines,
        to: Destination,
        choices: Choices,
        mark: Habit,
        order: Habit,
        saved: int,
    ) -> None:
        try:
            self.zone = ZoneInfo(choices.timezone or to.board.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise Invalid(
                f"--timezone is {quoted(choices.timezone)}: expected a name such as Europe/Berlin"
            ) from None
        self.dates = Dates(self.zone, order)
        self._score = _Score("score", to.board, mark, source.point_is_usual)
        self._subscores = [
            _Score(column.name, column, mark, source.point_is_usual) for column in to.board.subscores
        ]
        self._banned = to.banned
        self._now = micros(to.now)
        self._saved = max(0, min(saved, self._now))
        self._is_csv = isinstance(source, Table)

    def read(self, line: int, columns: Columns, cells: list[Any]) -> Submission:
        player = self._text(cells[columns.player])
        player = fields.identifier("" if player is None else player)
        if player in self._banned:
            raise Invalid(f"player {quoted(player)} is banned from this board")
        if "E+" in player and self._is_csv and _SHORTENED_ID.fullmatch(cells[columns.player]):
            raise Invalid(
                f"player is {quoted(player)}: a spreadsheet has cut off this id's last digits. "
                "Load the column as text and save it again"
            )
        result = Submission(player, self._score.read(cells[columns.score]))
        if (name := cells[columns.name]) not in ("", None):
            result.name = fields.text(self._text(name), "name", MAX_NAME) or None
        if self._subscores or columns.subscores >= 0:
            result.subscores = self._read_subscores(columns, cells)
        if at := f"{cells[columns.at] or ''} {cells[columns.clock] or ''}".strip():
            result.at = moment(fields.time(self.dates.read(at), self._now))
        else:
            # The same file always gives the same times, and equal results rank in the file's order.
            result.at = moment(self._saved + line)
        if meta := cells[columns.meta]:
            result.meta = self._meta(meta)
        if groups := cells[columns.groups]:
            if type(groups) is str:
                groups = [self._text(group.strip()) for group in re.split("[,;|]", groups)]
            result.groups = fields.groups(groups if type(groups) is list else [groups]) or None
        return result

    def _text(self, cell: Any) -> Any:
        if not self._is_csv:
            return cell
        if cell[:1] == "'" and (bare := unguard(cell)) != cell:
            return bare
        return cell.strip()

    def _read_subscores(self, columns: Columns, cells: list[Any]) -> list[Number] | None:
        if columns.subscores < 0:
            values = [cells[index] for index in columns.each_subscore]
        elif not (values := cells[columns.subscores]):
            return None
        elif type(values) is str:
            values = codec.decode(values.encode(), Any, False)
        if type(values) is not list or len(values) != len(self._subscores):
            raise Invalid(
                f"subscores is {quoted(values)}: expected an array of {len(self._subscores)} numbers"
            )
        return [
            0 if fields.unset(value) else column.read(value) for column, value in zip(self._subscores, values)
        ]

    def _meta(self, cell: Any) -> dict[str, Any] | None:
        if type(cell) is str:
            if not cell.strip():
                return None
            try:
                cell = codec.decode(cell.encode(), Any, False)
            except Invalid:
                raise Invalid(
                    f'meta is {quoted(cell)}: expected a JSON object such as {{"car": "red"}}'
                ) from None
        fields.meta(cell)
        return dict(cell)
