"""An export as a workbook, in which a time is a time and no text is ever a formula."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from live.record.rankings.export_formats import Figure, as_shown

ROWS_IN_A_SHEET = 2**20
_DAY = 86_400
_MOST_DIGITS = 15


class Workbook:
    """Rows go to files in `folder` as they come. Those that a sheet cannot hold go on in the next."""

    def __init__(self, folder: Path, headings: Sequence[str]) -> None:
        self._path, self._headings = folder / "export.xlsx", headings
        self._book = xlsxwriter.Workbook(
            self._path, {"constant_memory": True, "tmpdir": str(folder), "use_zip64": True}
        )
        self._formats: dict[str, Any] = {}
        self._add_sheet()

    def _add_sheet(self) -> None:
        number = len(self._book.worksheets()) + 1
        self._sheet, self._row = self._book.add_worksheet(f"Results {number}".removesuffix(" 1")), 1
        self._sheet.freeze_panes(1, 0)
        bold = self._book.add_format({"bold": True})
        for column, heading in enumerate(self._headings):
            # A time that is wider than its column shows as ####.
            self._sheet.set_column(
                column, column, 7 if not column else 28 if heading in ("name", "at") else 16
            )
            self._sheet.write_string(0, column, heading, bold)

    def add(self, rows: Sequence[Sequence[object]]) -> None:
        for cells in rows:
            if self._row == ROWS_IN_A_SHEET:
                self._add_sheet()
            for column, cell in enumerate(cells):
                if isinstance(cell, Figure):
                    self._write_figure(column, cell)
                elif isinstance(cell, int):
                    self._sheet.write_number(self._row, column, cell)
                elif cell:
                    self._sheet.write_string(self._row, column, cell)
            self._row += 1

    def _write_figure(self, column: int, figure: Figure) -> None:
        """One that a spreadsheet would round, or could not show as a time, is written as text."""
        number, decimals = figure.number, figure.column.decimals
        fraction = "." + "0" * decimals if decimals else ""
        if figure.column.format == "time":
            value, pattern = float(number) / _DAY, ("[h]:mm:ss" if number >= 3600 else "[m]:ss") + fraction
            fits = 0 <= number < 10**9 and decimals <= 3
        else:
            value, pattern = float(number), "0" + fraction
            fits = -(10 ** (_MOST_DIGITS - decimals)) < number < 10 ** (_MOST_DIGITS - decimals)
        if not fits:
            self._sheet.write_string(self._row, column, as_shown(*figure))
            return
        if pattern not in self._formats:
            self._formats[pattern] = self._book.add_format({"num_format": pattern})
        self._sheet.write_number(self._row, column, value, self._formats[pattern])

    def finish(self) -> Path:
        """Packs the file, which takes seconds for a long one."""
        try:
            self._book.close()
        except FileCreateError as error:
            raise OSError(error) from None
        return self._path

    def close(self) -> None:
        """Lets go of the rows' files, whether or not it was finished."""
        for sheet in self._book.worksheets():
            sheet.row_data_fh.close()
