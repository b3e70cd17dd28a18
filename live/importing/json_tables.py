"""The rows of a JSON file, wherever in it they stand."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TextIO

from live import codec
from live.errors import Invalid
from live.importing.choices import Choices, Question, Unanswered
from live.importing.tables import MAX_COLUMNS, IsHeader, Row, Table, with_header

_START = re.compile(r'\[?\s*\{\s*"|\[\s*(]|\[\s*["\d])')
_DEEPEST = 4
_WHOLE = ("meta", "metadata")
_EXAMPLE = 'expected a JSON array with an object for each row: [{"name": "Ada", "score": 3}]'

_Objects = Callable[[], Iterable[tuple[int, Any]]]
"""Gives each item with its line's number. Those of an array are counted as lines."""


def is_json(text: TextIO) -> bool:
    return bool(_START.match("".join(line for _, line in islice(_lines(text), 3))))


def read(text: TextIO, choices: Choices, is_header: IsHeader) -> Table:
    """An object on each line, or one document."""
    start = [line for _, line in islice(_lines(text), 2)]
    two_objects = len(start) == 2 and all(line.startswith("{") for line in start)
    if not start or (two_objects and not start[0].endswith(("[", ","))):
        return _of_objects(lambda: ((number, _decoded(line)) for number, line in _lines(text)))
    document = codec.decode("\n".join(line for _, line in _lines(text)).encode(), Any, False)
    items = _items(document, choices.table, is_header)
    if not all(isinstance(item, list) for item in items):
        return _of_objects(lambda: enumerate(items, 1))
    rows: list[Row] = [(n, ["" if c is None else c for c in cells]) for n, cells in enumerate(items, 1)]
    return with_header([Table("json", lambda: rows, [])], choices, is_header)


def _lines(text: TextIO) -> Iterator[tuple[int, str]]:
    text.seek(0)
    stripped = enumerate(map(str.strip, text), 1)
    return ((number, line) for number, line in stripped if line and not line.startswith(("//", "```")))


def _decoded(line: str) -> Any:
    try:
        return codec.decode(line.encode(), Any, False)
    except Invalid as error:
        return error


def _items(document: Any, choice: str | None, is_header: IsHeader) -> list[Any]:
    if isinstance(document, dict) and is_header([*document]):
        return [document]
    found = dict(_collections(document, ()))
    if len(found) > 1 and choice not in found:
        raise Unanswered(Question("The file has several lists. Which one?", "table", [*found][:20]))
    if found:
        return found.get(choice or "") or next(iter(found.values()))
    if not (document and isinstance(document, dict)):
        raise Invalid(_EXAMPLE)
    return [document] if is_header([*document, "score"]) else [*map(list, document.items())]


def _collections(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, list[Any]]]:
    """By path, the arrays of rows, and the objects that have a row under each key."""
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield ".".join(path), value
    elif isinstance(value, dict) and value and len(path) < _DEEPEST:
        if _are_rows([*value.values()]):
            yield ".".join(path), [{"key": key, **row} for key, row in value.items()]
        else:
            for key, inner in value.items():
                yield from _collections(inner, (*path, key))


def _are_rows(values: list[Any]) -> bool:
    """They are objects, most of which have a number or a text under the same key."""
    if not all(isinstance(value, dict) for value in values):
        return False
    keys = Counter(key for row in values for key, cell in row.items() if not isinstance(cell, dict | list))
    holds_rows = len(values) == 1 and any(_collections(values[0], ()))
    return not holds_rows and 2 * max(keys.values(), default=0) > len(values)


def _of_objects(objects: _Objects) -> Table:
    """Every key is a column. So is each key of an inner object, as `player.name`, while there is room."""
    paths, outer = dict[tuple[str, str], None](), set[str]()
    for _, item in objects():
        for key, value in item.items() if isinstance(item, dict) else ():
            outer.add(key)
            if type(value) is dict and key.casefold() not in _WHOLE:
                paths |= {(key, inner): None for inner in islice(value, max(0, MAX_COLUMNS - len(paths)))}
            else:
                paths[key, ""] = None
        if len(outer) > MAX_COLUMNS:
            raise Invalid(f"the JSON has too many different keys: expected at most {MAX_COLUMNS:,}")
    if not paths:
        raise Invalid(_EXAMPLE)

    def cell(item: dict[str, Any], key: str, inner: str) -> Any:
        value = item.get(key)
        if inner:
            value = value.get(inner) if type(value) is dict else None
        return "" if value is None else value

    def rows() -> Iterator[Row]:
        for line, item in objects():
            if isinstance(item, dict):
                yield line, [cell(item, key, inner) for key, inner in paths]
            else:
                yield line, item if isinstance(item, Invalid) else Invalid("expected a JSON object")

    return Table("json", rows, [f"{key}.{inner}" if inner else key for key, inner in paths])
