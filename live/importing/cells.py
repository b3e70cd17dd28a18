"""What a single cell is, as far as its shape tells."""

import re
from typing import Any

_PLAIN_PLACE = re.compile(r"[T=#]?-? ?(\d{1,9})(?:\.0?|=|T|st|nd|rd|th|\.? ?[-–] ?\d+\.?)?", re.IGNORECASE)
_PLACE = re.compile(r"\W*[^\W\d]?\W*(\d{1,3}(?:[.,' ]\d{3})+(?!\d)|\d{1,9}(?!\d))")
_NO_RESULT = re.compile(
    r"(DN[CFQS]|DS?Q|DISQ|W/?D|CUT|MC|NC|RET|OTL|retired|disqualified|withdrawn)\.?", re.IGNORECASE
)
_CODE = re.compile(r"[A-Z][A-Z/]{1,4}\.?")
_ERROR = re.compile(r"#(N/A|[A-Z][A-Z/0_]{2,12}[!?])|Err:5\d\d")
_NUMBER = re.compile(r"[-+−(]?\d")


def is_blank(cell: Any) -> bool:
    return not str(cell).strip()


def is_number(cell: Any) -> bool:
    """Also for a time, a date or a place."""
    return bool(_NUMBER.match(str(cell).strip()))


def is_word(cell: Any) -> bool:
    """Whether it could be a heading, and could not stand for a score."""
    text = str(cell).strip()
    return any(map(str.isalpha, text)) and not (is_number(text) or says_no_result(text) or is_error(text))


def is_error(cell: Any) -> bool:
    """What a spreadsheet shows for a formula that failed, such as #DIV/0!."""
    return type(cell) is str and bool(_ERROR.fullmatch(cell))


def is_code(text: str) -> bool:
    """A few capitals, such as MP or OCS. Each sport has its own, and not all of them are bad news."""
    return bool(_CODE.fullmatch(text))


def says_no_result(text: str) -> bool:
    """DNF and the other codes that mean the same in every sport."""
    return bool(_NO_RESULT.fullmatch(text))


def plain_place(cell: Any) -> int | None:
    """For a cell that could be little else: 2, T2, =2 and 2nd are all second."""
    found = _PLAIN_PLACE.fullmatch(str(cell).strip())
    return int(found[1]) or None if found else None


def place_in(cell: Any) -> int | None:
    """In a column of places, whatever stands around the number, as in P2, 2* or 2/140. Place 0 is none."""
    text = str(cell)
    if text.isdecimal() and len(text) < 10:
        return int(text) or None
    found = _PLACE.match(text[:20])
    return int(re.sub(r"\D", "", found[1])) or None if found else None
