"""From a file to the changes that it asks for, each checked before any is made."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from live.cli.remote.applying import ordering, server, tables, together, webhooks
from live.cli.remote.applying.file import RulesFile, heading
from live.cli.remote.applying.ordering import Step
from live.cli.remote.applying.problems import Problems
from live.cli.remote.applying.relations import Relations
from live.cli.remote.applying.settings import Change, Settings
from live.cli.remote.applying.webhooks import WebhookChange
from live.client import Client, LiveError
from live.errors import quoted
from live.ranking import patterns


class Plan(Struct, frozen=True):
    file: RulesFile
    present: Mapping[str, Settings]
    carry: bool
    partial: bool
    changes: dict[str, Change]
    """To boards and families."""
    steps: list[Step]
    """The same changes, in an order that the server takes."""
    webhooks: list[WebhookChange]
    notes: list[str]
    """What is allowed, but may not be meant."""


async def checked_plan(client: Client, file: RulesFile, carry: bool, partial: bool) -> Plan:
    problems, notes = Problems(file.path), list[str]()
    hooks = await _webhook_changes(client, file, problems, notes)
    present = await server.boards(client, with_logos(file))
    wanted = tables.wanted(file.boards, file.path.parent, present, problems)
    problems.stop_if_any()

    changes = _differences(wanted, present)
    if carry:
        unlisted = {name: settings for name, settings in present.items() if name not in wanted}
        every = present.keys() | wanted.keys()
        changes |= {change.name: change for change in tables.carried(changes, unlisted, every, problems)}
    after = Relations({**present, **{name: change.new for name, change in changes.items()}})
    order = ordering.sources_first(after, problems)
    for name in order:
        if name in wanted and wanted[name].rules.from_ and "season" not in file.boards[name]:
            wanted[name] = tables.with_seasons_of_sources(name, wanted[name], present.get(name), after)
            after.rules[name] = wanted[name].rules
    changes = _differences(wanted, present) | {name: each for name, each in changes.items() if each.follows}
    together.check(changes, after, order, problems)
    problems.stop_if_any()

    steps = ordering.in_steps([changes[name] for name in order if name in changes], present, after, problems)
    await _dry_run(client, changes, steps, Relations(present), after, problems, partial)
    problems.stop_if_any()
    return Plan(
        file, present, carry, partial, changes, steps, hooks, [*notes, *_idle_prefixes(changes, after)]
    )


def with_logos(file: RulesFile) -> list[str]:
    return [name for name, table in file.boards.items() if "logo" in table]


def _differences(wanted: Mapping[str, Settings], present: Mapping[str, Settings]) -> dict[str, Change]:
    return {
        name: Change(name, present.get(name), new) for name, new in wanted.items() if new != present.get(name)
    }


async def _webhook_changes(
    client: Client, file: RulesFile, problems: Problems, notes: list[str]
) -> list[WebhookChange]:
    present = await server.webhooks(client)  # Only a host may ask, so a wrong key ends here.

    async def check(name: str) -> WebhookChange | None:
        with problems.noting("webhooks", name):
            return await webhooks.checked(client, name, file.webhooks[name], present.get(name))
        return None

    found = [*filter(None, await server.for_each(file.webhooks, check))]
    for change in found:
        own = webhooks.notes(change, file.webhooks[change.name])
        notes += [f"{heading('webhooks', change.name)}: {note}" for note in own]
    return [change for change in found if change.patch]


async def _dry_run(
    client: Client,
    changes: Mapping[str, Change],
    steps: list[Step],
    before: Relations,
    after: Relations,
    problems: Problems,
    partial: bool,
) -> None:
    """The server judges each change beside the boards that it has now.

    So a misfit that other changes will have mended is passed over. What the board's state refuses never is.
    """
    reshaping = {
        name for name, each in changes.items() if each.old and each.patch.keys() & {"from", "season"}
    }

    def leans_on_others(change: Change) -> bool:
        neighbours = ordering.neighbours_of(change.name, before, after)
        return bool(ordering.obstacle(change, before) or neighbours & reshaping)

    async def check(change: Change) -> None:
        with problems.noting("boards", change.name, change.follows):
            try:
                await server.put(client, change, partial, check=True)
            except LiveError as error:
                if error.code != "invalid" or change.along or not leans_on_others(change):
                    raise

    joint = [change for step in steps for change in step if change.along]
    await server.for_each([*changes.values(), *joint], check)


def _idle_prefixes(changes: Mapping[str, Change], after: Relations) -> Iterator[str]:
    for name, change in changes.items():
        rule = change.new.rules.from_ if "from" in change.patch else None
        for prefix in filter(patterns.is_prefix, rule.boards if rule else ()):
            overlaps = (patterns.reach([a], b) for f in after.families for a, b in ((f, prefix), (prefix, f)))
            if not (after.matching(prefix) or any(overlaps)):
                yield f"{heading('boards', name)}: no board or family matches {quoted(prefix)} yet"
