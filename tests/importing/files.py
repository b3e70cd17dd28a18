"""Reads files with no server, and makes small workbooks."""

import io
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import xlsxwriter

from live import codec
from live.importing.check import Check
from live.importing.choices import Choices
from live.importing.results import Destination, Roster
from live.wire import Rules

TIME = Rules(order="asc", format="time", decimals=3)
POINTS = Rules(decimals=1)


def checked(content, rules=POINTS, columns=None, roster=None, as_roster=False, **choices):
    """The finished check, with its `rows` in the file's order, and the players who are `left_out`."""
    known = Roster()
    for player, name in (roster or {}).items():
        known.add(player, name, ())
    to = Destination(rules, datetime.now(UTC), lambda: known)
    check = Check(to, Choices(**choices), columns or {})
    file = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    with closing(check.spool):
        check.roster(file) if as_roster else check.results(file, 10**15)
        check.left_out = sorted(player for some in check.spool.unranked(100) for player in some)
        check.rows = [codec.from_json(row.result) for row in check.spool.select("ORDER BY line")]
    return check


def rows(content, *args, **options):
    check = checked(content, *args, **options)
    assert (check.questions, check.bad.lines()) == ([], [])
    return check.rows


def scores(content, *args, **options):
    return {row["player"]: float(row["score"]) for row in rows(content, *args, **options)}


def asked(content, *args, **options):
    """By option, the answers that are on offer."""
    questions = checked(content, *args, **options).questions
    return {question.field or question.option: question.values for question in questions}


def sheet(rows, finish=lambda book, sheet: None):
    """A workbook as a spreadsheet saves it."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        written = book.add_worksheet()
        for number, cells in enumerate(rows):
            written.write_row(number, 0, cells)
        finish(book, written)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def xlsx(**sheets):
    """Each sheet maps addresses to text, a number, or a tuple of seconds to be formatted as a time."""

    def cell(address, value):
        if isinstance(value, str):
            return f'<row><c r="{address}" t="inlineStr"><is><t>{value}</t></is></c></row>'
        style, number = (1, value[0] / 86400) if isinstance(value, tuple) else (0, value)
        return f'<row><c r="{address}" s="{style}"><v>{number}</v></c></row>'

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(f'<sheet name="{name}" sheetId="1" r:id="{name}"/>' for name in sheets)
    links = "".join(
        f'<Relationship Id="{name}" Type="{office}/worksheet" Target="worksheets/{name}.xml"/>'
        for name in sheets
    )
    main = f'<Relationship Id="main" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
    members = {
        "_rels/.rels": f"<Relationships>{main}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="21"/></cellXfs></styleSheet>',
    }
    for name, cells in sheets.items():
        data = "".join(cell(*item) for item in cells.items())
        members[f"xl/worksheets/{name}.xml"] = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
    return zipped(members)
