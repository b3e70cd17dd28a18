"""What a workbook's XML says of its cells, and the library that reads their values does not."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

Cell = tuple[int, int]
"""A row and a column, counted from 0."""

_PERCENT_FORMATS = {"9", "10"}
_LITERAL = re.compile(r'"[^"]*"|\\.')
_MOST_REPEATS = 10_000
"""An open document describes all the empty rows of a sheet as one that is repeated."""


@dataclass
class Markup:
    hidden: set[int] = field(default_factory=set)
    """Rows, counted from 0."""
    percentages: set[Cell] = field(default_factory=set)
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    """The first and last cell of each range. The library gives those of Excel's formats."""


def by_sheet(archive: ZipFile) -> dict[str, Markup]:
    """Empty for a kind of workbook that is not XML."""
    if "xl/workbook.xml" in archive.namelist():
        return dict(_of_xlsx(archive))
    return dict(_of_ods(archive)) if "content.xml" in archive.namelist() else {}


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    """Without their namespaces. Of two with one name, the first."""
    return {_local(name): value for name, value in reversed(element.attrib.items())}


def _of_xlsx(archive: ZipFile) -> Iterator[tuple[str, Markup]]:
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
    styles = _percent_styles(archive)
    for sheet in map(_attributes, fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")):
        path = paths.get(sheet.get("id"), "")
        # Few sheets have either, and parsing takes much longer than looking.
        if path in archive.namelist() and (styles or re.search(b"hidden=.[1t]", archive.read(path))):
            yield sheet["name"], _of_xlsx_sheet(archive, path, styles)


def _percent_styles(archive: ZipFile) -> set[str]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = fromstring(archive.read("xl/styles.xml"))
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    formats = {each.get("numFmtId") for each in own if "%" in _LITERAL.sub("", each.get("formatCode", ""))}
    numbered = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number) for number, style in numbered if style.get("numFmtId") in formats | _PERCENT_FORMATS}


def _of_xlsx_sheet(archive: ZipFile, path: str, percent_styles: set[str]) -> Markup:
    markup, row = Markup(), -1
    for _, element in iterparse(archive.open(path)):
        if _local(element.tag) != "row":
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        if element.get("hidden") in ("1", "true"):
            markup.hidden.add(row)
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column = (
                sum((ord(c) - 64) * 26**n for n, c in enumerate(letters[::-1])) - 1 if letters else column + 1
            )
            if cell.get("s") in percent_styles:
                markup.percentages.add((row, column))
        element.clear()
    return markup


def _of_ods(archive: ZipFile) -> Iterator[tuple[str, Markup]]:
    markup, row = Markup(), 0
    for _, element in iterparse(archive.open("content.xml")):
        if _local(element.tag) == "table":
            yield _attributes(element).get("name", ""), markup
            markup, row = Markup(), 0
        elif _local(element.tag) == "table-row":
            own = _attributes(element)
            repeats = int(own.get("number-rows-repeated", 1))
            rows, row = range(row, row + min(repeats, _MOST_REPEATS)), row + repeats
            if own.get("visibility", "visible") != "visible":
                markup.hidden.update(rows)
            _note_ods_cells(markup, rows, element)
            element.clear()


def _note_ods_cells(markup: Markup, rows: range, cells: Element) -> None:
    column = 0
    for cell in map(_attributes, cells):
        columns = range(column, column + int(cell.get("number-columns-repeated", 1)))
        if cell.get("value-type") == "percentage":
            markup.percentages.update((row, each) for row in rows for each in columns)
        if (height := int(cell.get("number-rows-spanned", 1))) > 1:
            markup.merged.append(((rows.start, column), (rows.start + height - 1, column)))
        column = columns.stop
