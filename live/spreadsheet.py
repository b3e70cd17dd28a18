"""Keeps users' text from being run as a formula when a CSV is opened in a spreadsheet."""

import re

# An import trims space at either end, and refuses an id that looks as if a spreadsheet had shortened it.
_RISKY = re.compile(r"^[=+\-@'\s]|\s$|^[\d.,]+E\+\d+$")


def guard(text: str) -> str:
    return "'" + text if _RISKY.search(text) else text


def unguard(text: str) -> str:
    """Undo `guard`. Any other leading apostrophe, as in 't Hooft, is part of the text."""
    return text[1:] if text.startswith("'") and guard(text[1:]) == text else text


def guard_in_workbook(text: str) -> str:
    """A workbook's text is never run. Only one that looks guarded needs guarding, to outlast an import."""
    return guard(text) if unguard(text) != text else text
