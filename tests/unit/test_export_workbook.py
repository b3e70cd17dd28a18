from contextlib import closing

from python_calamine import CalamineWorkbook

from live.record.rankings import export_workbook


def test_rows_that_a_sheet_cannot_hold_go_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(export_workbook, "ROWS_IN_A_SHEET", 3)
    with closing(export_workbook.Workbook(tmp_path, ["rank"])) as book:
        book.add([[1], [2], [3]])
        read = CalamineWorkbook.from_path(book.finish())
    sheets = {
        name: read.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in read.sheet_names
    }
    assert sheets == {"Results": [["rank"], [1], [2]], "Results 2": [["rank"], [3]]}
