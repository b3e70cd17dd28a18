"""An order in which the server will take a file's changes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import chain

from live.cli.remote.applying.problems import Problems
from live.cli.remote.applying.relations import Relations
from live.cli.remote.applying.settings import Change, Settings
from live.errors import Invalid, quoted
from live.ranking import carried

Step = list[Change]
"""Changes that do not depend on each other."""

_WAY_OUT = ", whichever changes first. Take it out of from.boards, apply, and then put it back"


def sources_first(after: Relations, problems: Problems) -> list[str]:
    try:
        return [*TopologicalSorter({name: after.sources(name) for name in after.rules}).static_order()]
    except CycleError as error:
        cycle = error.args[1][::-1]
        problems.add("boards", cycle[0], f"from.boards would make a cycle: {' from '.join(cycle)}")
        return []


def in_steps(
    changes: list[Change], present: Mapping[str, Settings], after: Relations, problems: Problems
) -> list[Step]:
    """`changes` have their sources first, and go in that order wherever the server allows it."""
    steps, state, before = list[Step](), dict(present), Relations(present)
    neighbours = {change.name: neighbours_of(change.name, before, after) for change in changes}
    changes = sorted(changes, key=lambda change: not _hands_on_seasons(change, present, after))
    while changes:
        now, step = Relations(state), dict[str, Change]()
        # A family waits for its boards: were it first, a run that broke off would leave no trace of theirs.
        waiting = {change.follows for change in changes}
        for change in changes:
            is_free = change.name not in waiting and neighbours[change.name].isdisjoint(step)
            if is_free and not obstacle(change, now):
                step[change.name] = change
        if not step and (part := next(chain(_parts(changes, now), _joint_parts(changes, now, after)), None)):
            step[part.name] = part
        if not step:
            for change in changes:
                if why := obstacle(change, now):
                    problems.add("boards", change.name, why + _WAY_OUT, change.follows)
            break
        steps.append([*step.values()])
        for change in step.values():
            state[change.name] = change.new
            state |= {name: state[name].patched(patch) for name, patch in change.along.items()}
        rest = (Change(each.name, state.get(each.name), each.new, each.follows) for each in changes)
        changes = [change for change in rest if change.old != change.new]
    return steps


def neighbours_of(name: str, before: Relations, after: Relations) -> set[str]:
    return {other for each in (before, after) for other in (*each.sources(name), *each.made_from(name))}


def _hands_on_seasons(change: Change, present: Mapping[str, Settings], after: Relations) -> bool:
    """A new board numbers its seasons as its relatives do. A total links its new sources to the old ones."""
    if change.old or "season" not in change.new.rules.windows:
        return False
    return any(source in present for source in after.sources(change.name))


def obstacle(change: Change, now: Relations) -> str | None:
    """Why other boards keep the server from taking this change yet."""
    current = change.patch.get("current")
    if current and current not in now.rules:
        return f"current is {quoted(current)}: there is no such board yet"
    return next(now.misfits(change.name, change.new.rules), None)


def _parts(changes: list[Change], now: Relations) -> Iterator[Change]:
    """Single fields of a total that can go ahead, as decimals can while a window waits for the sources."""
    for change in reversed(changes):
        if not (change.old and change.old.rules.from_):
            continue
        for field in sorted(change.patch.keys() & {"decimals", "from", "windows"}):
            with suppress(Invalid):
                part = Change(change.name, change.old, change.old.patched({field: change.patch[field]}))
                if not obstacle(part, now):
                    yield part


def _joint_parts(changes: list[Change], now: Relations, after: Relations) -> Iterator[Change]:
    """The fields that a total must share with its sources, if all that its PUT carries them to want them."""
    for change in reversed(changes):
        shared = {field: value for field, value in change.patch.items() if field in ("order", "timezone")}
        if not (change.old and change.old.rules.from_ and shared):
            continue
        part = change.old.patched(shared)
        along = carried.patches(change.name, shared, now.rules | {change.name: part.rules})
        wanted = (
            getattr(after.rules[name], field) == shared[field] for name in along for field in along[name]
        )
        if along and all(wanted):
            yield Change(change.name, change.old, part, along=along)
