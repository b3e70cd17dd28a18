"""Patterns of boards: a name, or the start of one followed by `*`."""

from collections.abc import Iterable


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
