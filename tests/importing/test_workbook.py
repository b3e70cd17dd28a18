import pytest

from live.errors import Refusal
from live.importing.workbook import MAX_UNPACKED
from tests.importing.files import TIME, checked, scores, xlsx, zipped

HEADER = {"A1": "Club night", "A3": "Player", "B3": "Time"}


def test_cells_keep_their_types():
    book = xlsx(laps=HEADER | {"A4": 7, "B4": (83.456,), "A5": "Ben", "B5": 84.125, "A6": "Cat", "B6": "DNF"})
    assert scores(book, TIME) == {"7": 83.456, "Ben": 84.125}


def test_an_open_document_is_read():
    def row(name, score):
        text = f'<table:table-cell office:value-type="string"><text:p>{name}</text:p></table:table-cell>'
        return f"<table:table-row>{text}<table:table-cell {score}/></table:table-row>"

    table = row("Name", 'office:value-type="string" office:string-value="Score"')
    table += row("Ann", 'office:value-type="float" office:value="3.5"')
    content = f'<document><table:table table:name="a">{table}</table:table></document>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    book = zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})
    assert scores(book) == {"Ann": 3.5}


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
