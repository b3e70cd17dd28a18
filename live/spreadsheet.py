"""Keeps users' text from being run as a formula when a CSV is opened in a spreadsheet."""

_RISKY = ("=", "+", "-", "@", "'")


def guard(text: str) -> str:
    """Space at either end is guarded too, since an import trims what people type."""
    return "'" + text if text.startswith(_RISKY) or text != text.strip() else text


def unguard(text: str) -> str:
    """Undo `guard`. Any other leading apostrophe, as in 't Hooft, is part of the text."""
    return text[1:] if text.startswith("'") and guard(text[1:]) == text else text
