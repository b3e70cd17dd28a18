"""Patterns of boards: a name, or the start of one followed by `*`."""

import re
from collections.abc import Iterable

_NUMBER = re.compile("[0-9]+")


def is_prefix(pattern: str) -> bool:
    return pattern.endswith("*")


def reach(patterns: Iterable[str], name: str) -> bool:
    """Whether one of them matches the name. Given a pattern, whether one matches all that it does."""
    for own in patterns:  # Every request comes here, and `any` would take twice as long.  # noqa: SIM110
        if name == own or (own[-1:] == "*" and name.startswith(own[:-1])):
            return True
    return False


def prefixes_of(name: str) -> list[str]:
    """Every prefix but the bare `*` that matches the name, longest first."""
    return [name[:length] + "*" for length in range(len(name), 0, -1)]


def enclosing(name: str) -> list[str]:
    """Every prefix that matches all that this name or prefix does, but for itself. Longest first."""
    return [prefix for prefix in (*prefixes_of(name.removesuffix("*")), "*") if prefix != name]


def matching(name: str) -> list[str]:
    return [name, *prefixes_of(name)]


def span(pattern: str) -> tuple[str, str]:
    """The first and the last of the names that match, in their order. No name holds a `~`."""
    return (pattern[:-1], pattern[:-1] + "~") if is_prefix(pattern) else (pattern, pattern)


def sort_key(name: str) -> str:
    """Sorts `level-2` before `level-10`. No two names have the same key."""

    def by_value(number: re.Match[str]) -> str:
        digits = number[0].lstrip("0")
        return f"{len(digits):02}{digits}{len(number[0]):02}"

    return _NUMBER.sub(by_value, name)


def sort_span(pattern: str) -> tuple[str, str]:
    """Bounds on the `sort_key` of the names that match. Others may lie between them too."""
    start = sort_key(pattern.removesuffix("*").rstrip("0123456789"))
    return start, start + "~"
