"""Whether a file's boards fit each other, which no dry run of a single change can see."""

from collections.abc import Iterator, Mapping

from live.cli.remote.applying.ordering import obstacle
from live.cli.remote.applying.problems import Problems
from live.cli.remote.applying.relations import Relations
from live.cli.remote.applying.settings import STARTED, Change
from live.derived import source_rules
from live.derived.source_rules import MOST_LEVELS, MOST_SOURCES
from live.errors import quoted
from live.ranking import patterns, updates
from live.ranking.times import micros


def check(changes: Mapping[str, Change], after: Relations, order: list[str], problems: Problems) -> None:
    """`order` has every board, with its sources before it."""
    _check_sizes(changes, after, order, problems)
    told: set[str] = set()  # A misfit is found from both of its ends.
    for name, change in changes.items():
        found = [*_unknown_sources(change, after), *_season_misfits(change, changes, after)]
        for message in {*filter(None, [*found, obstacle(change, after)])} - told:
            problems.add("boards", name, message, change.follows)
            told.add(message)


def _check_sizes(
    changes: Mapping[str, Change], after: Relations, order: list[str], problems: Problems
) -> None:
    chains: dict[str, list[str]] = {}
    for name in (name for name in order if after.rules[name].from_):
        sources = after.sources(name)
        chain = chains[name] = [
            name,
            *max((chains.get(source, []) for source in sources), key=len, default=[]),
        ]
        if len(chain) == MOST_LEVELS + 1 and changes.keys() & chain:
            deep = f"from.boards would make {' from '.join(chain)}: expected at most {MOST_LEVELS} deep"
            problems.add("boards", name, deep)
        grows = any(source in changes and not changes[source].old for source in sources)
        if grows and len({*sources} - after.families) > MOST_SOURCES:
            problems.add("boards", name, f"from.boards would match more than {MOST_SOURCES:,} boards")


def _unknown_sources(change: Change, after: Relations) -> Iterator[str]:
    """The server would wait for such a board to be made, but in a file it is a slip."""
    rule, before = change.new.rules.from_, change.old and change.old.rules.from_
    for name in {*(rule.boards if rule else ())} - {*(before.boards if before else ())}:
        is_known = name in after.rules or patterns.reach(after.families, name)
        if not (is_known or patterns.is_prefix(name)):
            yield f"from.boards has {quoted(name)}: neither the file nor the server has that board"


def _season_misfits(change: Change, changes: Mapping[str, Change], after: Relations) -> Iterator[str]:
    """Between a new board and its new sources."""
    now, rules = micros(STARTED), change.new.rules
    for name in after.sources(change.name) if not change.old and "season" in rules.windows else ():
        own = after.rules[name]
        is_new_board = name in changes and not changes[name].old and name not in after.families
        if is_new_board and "season" in own.windows and own.season != rules.season:
            boards = updates.created(change.name, rules, now), updates.created(name, own, now)
            if why := source_rules.season_misfit(*boards, now):
                yield f"{quoted(name)} cannot be a source of {quoted(change.name)}: {why}"
