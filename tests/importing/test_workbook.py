import pytest

from live.errors import Refusal
from live.importing.workbook import MAX_UNPACKED
from live.wire import Rules
from tests.importing.files import TIME, asked, checked, rows, scores, sheet, xlsx, zipped

HEADER = {"A1": "Club night", "A3": "Player", "B3": "Time"}


def test_cells_keep_their_types():
    book = xlsx(laps=HEADER | {"A4": 7, "B4": (83.456,), "A5": "Ben", "B5": 84.125, "A6": "Cat", "B6": "DNF"})
    assert scores(book, TIME) == {"7": 83.456, "Ben": 84.125}


def ods(*rows):
    """A row is its attributes, and then the attributes of each cell or its text."""

    def cell(given):
        own = given if "=" in given else f'office:value-type="string" office:string-value="{given}"'
        return f"<table:table-cell {own}/>" if given else "<table:covered-table-cell/>"

    table = "".join(
        f"<table:table-row {own}>{''.join(map(cell, cells))}</table:table-row>" for own, *cells in rows
    )
    spaces = 'xmlns:table="urn:table" xmlns:office="urn:office"'
    content = f'<document {spaces}><table:table table:name="a">{table}</table:table></document>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def test_an_open_document_is_read_as_it_shows():
    team = 'table:number-rows-spanned="2" office:value-type="string" office:string-value="Red"'
    book = ods(
        ["", "Team", "Name", "Score"],
        ["", team, "Ann", 'office:value-type="float" office:value="3.5"'],
        ["", "", "Ben", 'office:value-type="percentage" office:value="0.85"'],
        ['table:visibility="filter"', "Blue", "Cat", "1"],
    )
    found = rows(book, hidden="leave-out", percent="as-shown")
    assert [(row["name"], float(row["score"]), *row["groups"]) for row in found] == [
        ("Ann", 3.5, "Red"),
        ("Ben", 85, "Red"),
    ]


def test_a_merged_cell_holds_for_each_of_its_rows():
    def merge(book, written):
        written.merge_range("A1:C1", "Club night")
        written.merge_range("A3:A4", "Red")
        written.merge_range("A5:A7", "Blue")

    book = sheet(
        [[], ["team", "player", "score"], ["", "a", 5], ["", "b", 4], ["", "c", 3], ["", "d", 2]], merge
    )
    assert [row["groups"] for row in rows(book)] == [["Red"], ["Red"], ["Blue"], ["Blue"]]


def test_hidden_rows_are_asked_about():
    def hide(book, written):
        written.set_row(2, options={"hidden": True})

    book = sheet([["Name", "Score"], ["Ann", 5], ["Ben", 9]], hide)
    assert "hides 1 row: 3." in checked(book).questions[0].message
    assert [[*scores(book, hidden=way)] for way in asked(book)["hidden"]] == [["Ann", "Ben"], ["Ann"]]


@pytest.mark.parametrize("format", ["0%", "0.0 %", None])
def test_a_percentage_is_asked_about(format):
    def finish(book, written):
        written.write_number("B2", 0.855, book.add_format({"num_format": format}))

    content = sheet([["Name", "Score"], ["Ann"]], finish) if format else "Name;Score\nAnn;85,5 %"
    ways = asked(content, Rules(decimals=3))["percent"]
    assert [scores(content, Rules(decimals=3), percent=way)["Ann"] for way in ways] == [85.5, 0.855]


@pytest.mark.parametrize(("address", "heading"), [("A3", "Pos"), ("B3", "Name"), ("C3", "Score")])
def test_an_error_cell_is_named(address, heading):
    def fail(book, written):
        written.write_formula(address, "=1/0", None, "#DIV/0!")

    check = checked(sheet([["Pos", "Name", "Score"], [1, "Ann", 5], [2, "Ben", 4]], fail))
    assert check.bad.lines()[0].startswith(f"line 3: '{heading}' holds the error #DIV/0!")


def test_one_of_several_sheets_must_be_chosen():
    book = xlsx(heats=HEADER | {"A4": "Ann", "B4": 9}, empty={}, final=HEADER | {"A4": "Ann", "B4": 8})
    assert checked(book, TIME).questions[0].values == ["heats", "final"]
    assert scores(book, TIME, sheet="final") == {"Ann": 8}


def test_minutes_that_a_spreadsheet_may_have_made_hours_are_asked_about():
    book = xlsx(race=HEADER | {"A4": "Ann", "B4": (18 * 3600 + 120,)})
    assert checked(book, TIME).questions[0].option == "clock"
    assert scores(book, TIME, clock="m:ss") == {"Ann": 1082}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"xl/sharedStrings.xml": bytes(MAX_UNPACKED + 1)}), "unpacked"),
        (lambda: xlsx(stray=HEADER | {"XFD1048576": 1}), "cells"),
        (lambda: xlsx(cut=HEADER)[:200], "damaged"),
    ],
)
def test_a_workbook_that_is_too_large_or_damaged_is_refused(make, cause):
    with pytest.raises(Refusal, match=cause):
        checked(make())
