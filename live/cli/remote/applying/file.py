"""Reading and writing the file, as TOML or JSON."""

import json
import re
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import tomlkit
from msgspec import Struct

from live.cli.remote.applying.settings import Table
from live.cli.remote.text import printable
from live.errors import Invalid, quoted

_SECTIONS = "boards", "webhooks"


class RulesFile(Struct, frozen=True):
    path: Path
    boards: dict[str, Table]
    """Families too."""
    webhooks: dict[str, Table]


def read(path: Path) -> RulesFile:
    try:
        document = _parsed(path)
        if not isinstance(document, dict):
            raise Invalid('expected an object such as {"boards": {"arena": {}}}')
        if unknown := document.keys() - _SECTIONS:
            raise Invalid(f"it has {quoted(min(unknown))}: expected only [boards.NAME] and [webhooks.NAME]")
        return RulesFile(path, *(_tables(section, document.get(section, {})) for section in _SECTIONS))
    except Invalid as error:
        raise Invalid(f"{path}: {error.message}") from None


def _parsed(path: Path) -> object:
    is_json = path.suffix.lower() == ".json"
    try:
        text = path.read_text("utf-8-sig")
        return json.loads(text, object_pairs_hook=_without_repeats) if is_json else tomllib.loads(text)
    except UnicodeError:
        raise Invalid("expected UTF-8 text: save it in that encoding") from None
    except RecursionError:
        raise Invalid("it is nested too deeply") from None
    except ValueError as error:
        needs_quotes = not is_json and re.search(r"^\s*\[[\w.-]*[*:]", text, re.MULTILINE)
        hint = '. A name with * or : needs quotes, as in [boards."level-*"]' if needs_quotes else ""
        raise Invalid(f"expected {'JSON' if is_json else 'TOML'}: {error}{hint}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """TOML refuses a repeated key, where JSON would let the last one win."""
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise Invalid(f"{quoted(key)} is given twice in one object: expected each key once")
    return dict(pairs)


def _tables(section: str, tables: object) -> dict[str, Table]:
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise Invalid(f"{section} must hold one table for each name, such as [{section}.arena]")
    return tables


def heading(section: str, name: str) -> str:
    return f"[{section}.{tomlkit.key(name).as_string()}]"


def written(value: object) -> str:
    """A value as TOML on one line. TOML has no null, and "" takes a field away as that does."""
    return str(tomlkit.item(_inline("" if value is None else value)).as_string())


def _inline(value: object) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items() if item is not None})
        return table
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value


def write(boards: dict[str, Table], webhooks: dict[str, Table], as_json: bool) -> None:
    """To standard output, in UTF-8 whatever the locale."""
    document = dict(zip(_SECTIONS, (boards, webhooks)))
    if as_json:
        text = json.dumps(document, indent=2, ensure_ascii=False, default=lambda time: time.isoformat())
    else:
        text = "\n\n".join(
            "\n".join([heading(section, name), *(f"{key} = {written(item)}" for key, item in table.items())])
            for section, tables in document.items()
            for name, table in tables.items()
        )
    sys.stdout.buffer.write("".join(f"{printable(line)}\n" for line in text.split("\n")).encode())
