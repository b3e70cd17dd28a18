"""A plan as lines of output."""

from collections import Counter
from collections.abc import Iterator

from live.cli.remote.applying.file import heading, written
from live.cli.remote.applying.planning import Plan
from live.cli.remote.applying.settings import Table
from live.cli.remote.text import say
from live.importing.choices import count

_NOT_SHOWN = {"logo": "(an image)", "url": "(hidden)"}


def print_plan(plan: Plan) -> None:
    followers = Counter(change.follows for change in plan.changes.values())
    for name in plan.file.boards:
        if change := plan.changes.get(name):
            _print_table(heading("boards", name), change.old.table() if change.old else None, change.patch)
            if followers[name]:
                say(f"    carried to {count(followers[name], 'board')}")
    for hook in plan.webhooks:
        _print_table(heading("webhooks", hook.name), hook.old, hook.patch)
    for note in plan.notes:
        say(f"Note: {note}.")


def _print_table(title: str, old: Table | None, patch: Table) -> None:
    say(f"{'~' if old else '+'} {title}")
    for field, value in patch.items():
        lines = _changed(field, old[field], value) if old else [f"{field} = {_shown(field, value)}"]
        for line in lines:
            say(f"    {line}")


def _changed(field: str, old: object, new: object) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for part in old | new:
            yield from _changed(f"{field}.{part}", old.get(part), new.get(part))
    elif old != new:
        yield f"{field}: {_shown(field, old)} → {_shown(field, new)}"


def _shown(field: str, value: object) -> str:
    return "none" if value is None else _NOT_SHOWN.get(field) or written(value)


def print_summary(plan: Plan, done: bool) -> None:
    olds = [*(change.old for change in plan.changes.values()), *(hook.old for hook in plan.webhooks)]
    made, changed = olds.count(None), len(olds) - olds.count(None)
    if not olds:
        say("Nothing to change.")
    else:
        say(
            f"Made {made:,} and changed {changed:,}."
            if done
            else f"Would make {made:,} and change {changed:,}."
        )
    for hook in plan.webhooks if done else ():
        if hook.new["format"] == "json" and (not hook.old or hook.old["state"] == "revoked"):
            say(f"To see the secret that signs its events, run: live webhook secret {hook.name}")
