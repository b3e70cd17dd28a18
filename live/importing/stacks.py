"""Tables that stand below one another, such as a regatta's fleets or the pages of a printout."""

import re
import sys
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from live.errors import quoted
from live.importing.cells import is_word, plain_place
from live.importing.choices import Question, Unanswered
from live.importing.tables import IsHeader, Section, Table, texts

GROUPS, TOGETHER = "groups", "together"
_MOST_LISTED = 20
_DIGIT = re.compile(r"\d")


def chosen(table: Table, choice: str | None, is_header: IsHeader) -> Table:
    """Asks which to read if there are several. `choice` is a table's number, GROUPS or TOGETHER."""
    if table.kind == "json" or not table.header_line:
        return table
    sections = _sections(table, is_header)
    are_alike = len({tuple(filter(None, section.headings)) for section in sections}) == 1
    numbered = {str(number): [section] for number, section in enumerate(sections, 1)}
    every = {GROUPS: sections, TOGETHER: sections} if are_alike else {}
    wanted = sections if len(sections) == 1 else (numbered | every).get(choice or "")
    if not wanted:
        listed = [
            f"{number}: {quoted(section.title)}, from line {section.lines.start}"
            for number, section in enumerate(sections[:_MOST_LISTED], 1)
        ]
        others = ", each as a group, or all together" if every else ""
        message = "\n".join([f"The file has {len(sections):,} tables. Which one{others}?", *listed])
        raise Unanswered(Question(message, "table", [*[*numbered][:_MOST_LISTED], *every]))
    first, several = wanted[0], wanted if len(sections) > 1 else ()
    return replace(table, headings=first.headings, header_line=first.header_line, sections=several)


def _sections(table: Table, is_header: IsHeader) -> list[Section]:
    """A table begins at a header, or at a title below which the places start again."""
    words = {heading for heading in table.headings if is_word(heading)}
    sections, has_rows = list[Section](), False
    titles: list[tuple[int, str]] = []
    """The lines just above this one that hold a single text."""

    def begin(headings: list[str], header_line: int, first_line: int) -> None:
        if sections:
            end = titles[0][0] if titles else header_line
            sections[-1] = sections[-1]._replace(lines=range(sections[-1].lines.start, end))
        title = titles[-1][1] if titles else f"Table {len(sections) + 1}"
        sections.append(Section(title, headings, header_line, range(first_line, sys.maxsize)))

    def is_another_header(cells: list[Any]) -> bool:
        if len(words.intersection(cells)) > 1:
            return True
        text = "".join(map(str, cells) if table.kind == "workbook" else cells)
        return not _DIGIT.search(text) and is_header(texts(cells))

    for line, cells in table.all_rows():
        if not isinstance(cells, list):
            continue
        if line == table.header_line:
            begin(table.headings, line, line + 1)
        elif len(cells) - cells.count("") == 1 and is_word(title := "".join(texts(cells))):
            titles[1:] = []
            titles.append((line, title))
            continue
        elif line < table.header_line:
            pass
        elif is_another_header(cells):
            if has_rows:
                begin(texts(cells), line, line + 1)
            else:  # The headings take two lines.
                headings = [low or high for high, low in zip_longest(sections.pop().headings, texts(cells))]
                begin([heading or "" for heading in headings], line, line + 1)
            has_rows = False
        else:
            if titles and plain_place(next(cell for cell in cells if cell != "")) == 1:
                last = sections[-1] if has_rows else sections.pop()
                begin(last.headings, last.header_line, line)
            has_rows = True
        titles.clear()
    return sections
