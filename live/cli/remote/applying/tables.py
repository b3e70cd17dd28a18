"""What a table under `[boards]` means, and the table that means a board's present settings."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from live.cli.remote.applying.problems import Problems
from live.cli.remote.applying.relations import Relations
from live.cli.remote.applying.settings import DEFAULTS, Change, Settings, Table, differing, plain
from live.cli.remote.rules import logo_url
from live.errors import Invalid, quoted
from live.ranking import fields, patterns
from live.wire import Season

_ONLY_IF_GIVEN = "logo", "concealed", "current"
"""Hosts set these in the console, so a file that says nothing of them leaves them alone."""


def family_of(name: str, among: Collection[str]) -> str | None:
    """The one that would make a board of this name."""
    if patterns.is_prefix(name):
        return None
    return next((prefix for prefix in patterns.prefixes_of(name) if prefix in among), None)


def wanted(
    tables: Mapping[str, Table], folder: Path, present: Mapping[str, Settings], problems: Problems
) -> dict[str, Settings]:
    """The settings that each table asks for. One that is at fault is left out, and noted in `problems`."""
    found: dict[str, Settings] = {}
    for name in sorted(tables, key=lambda name: not patterns.is_prefix(name)):
        table, inherited = tables[name], {}
        if not table.get("from") and (family := family_of(name, tables)):
            if family not in found:
                continue
            given = {*tables[family]} - {"most"}
            inherited = {field: value for field, value in found[family].table().items() if field in given}
        with problems.noting("boards", name):
            _check_shape(name, table)
            found[name] = _settings(inherited | _with_logo_read(table, folder), present.get(name, Settings()))
    return found


def _check_shape(name: str, table: Table) -> None:
    if patterns.is_prefix(name):
        fields.board_prefix(name)
    else:
        fields.board_name(name)
        if "most" in table:
            raise Invalid('most is given for a board: only a family has it, such as [boards."level-*"]')
    for field in table.keys() - DEFAULTS.keys() - {"most"}:
        if isinstance(table[field], dict):
            dotted = f'[boards."{name}.{field}"]'
            raise Invalid(f"There is no field {quoted(field)}. If that is part of a name, write {dotted}")
    if patterns.is_prefix(name) and table.get("most") in (None, ""):
        raise Invalid("most is missing: expected how many boards the family may have")


def _with_logo_read(table: Table, folder: Path) -> Table:
    logo = table.get("logo")
    if not isinstance(logo, str) or not logo or logo.startswith("data:"):
        return table
    try:
        return table | {"logo": logo_url(folder / logo)}
    except (OSError, ValueError) as error:
        raise Invalid(f"logo is {quoted(logo)}: {getattr(error, 'strerror', error)}") from None


def _settings(table: Table, old: Settings) -> Settings:
    patch = {field: default for field, default in DEFAULTS.items() if field not in _ONLY_IF_GIVEN}
    patch |= {field: DEFAULTS.get(field) if value in (None, "") else value for field, value in table.items()}
    # The file can say where an event starts. From there on its hosts move it, while that is still a source.
    if current := old.rules.current:
        rule = old.patched(patch | {"current": None}).rules.from_
        if rule and patterns.reach(rule.boards, current):
            patch["current"] = current
        else:
            patch.setdefault("current", None)
    return old.patched(patch).without_past_freeze()


def with_seasons_of_sources(
    name: str, settings: Settings, old: Settings | None, relations: Relations
) -> Settings:
    """For a derived board whose table has no `season`."""
    if "season" not in settings.rules.windows:
        return settings
    sources = (relations.rules[source] for source in relations.sources(name))
    seasons = [source.season for source in sources if "season" in source.windows]
    kept = old.rules.season if old else None
    season = kept if kept in seasons or not seasons else seasons[0]
    return Settings(replace(settings.rules, season=season or Season()))


def carried(
    families: Mapping[str, Change], boards: Mapping[str, Settings], every: Collection[str], problems: Problems
) -> Iterator[Change]:
    """The families' changes, for each of their boards. A board keeps a value that is its own."""
    changed = {name: (each.old.table(), each.patch) for name, each in families.items() if each.old}
    for name, old in boards.items():
        family = family_of(name, every)
        if family and family in changed and not old.rules.from_:
            (before, patch), own = changed[family], old.table()
            if shared := {field: value for field, value in patch.items() if own[field] == before[field]}:
                with problems.noting("boards", name, follows=family):
                    yield Change(name, old, old.patched(shared), follows=family)


def of_server(present: Mapping[str, Settings], reach: Collection[str]) -> dict[str, Table]:
    """The shortest tables that mean these settings, for the boards and families within `reach`."""
    within = {name: present[name] for name in sorted(present) if patterns.reach(reach, name)}
    tables, being_played = {}, {settings.rules.current for settings in within.values()}
    for name, settings in within.items():
        rules = settings.rules
        family = None if rules.from_ else family_of(name, within)
        base = Settings(within[family].rules) if family else Settings()
        table = differing(settings.table(), base.table())
        table.pop("concealed", None)
        if rules.from_ and "season" in rules.windows:
            table["season"] = plain(rules.season)
        if table or not family or name in being_played:
            tables[name] = table
    return tables
