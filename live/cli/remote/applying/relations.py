"""Which boards are made from which, in a set of rules that no server need have yet."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping

from live.cli.remote.applying.settings import Settings
from live.derived import source_rules
from live.errors import quoted
from live.ranking import patterns
from live.wire import Rules, Sources


class Relations:
    """A family counts as a source of the boards that its own would feed."""

    def __init__(self, settings: Mapping[str, Settings]) -> None:
        self.rules = {name: each.rules for name, each in settings.items()}
        self.families = set(filter(patterns.is_prefix, settings))
        self._boards = sorted(self.rules.keys() - self.families)
        self._derived = {name: rules.from_ for name, rules in self.rules.items() if rules.from_}
        self._listed_by = defaultdict[str, list[str]](list)
        for name, rule in self._derived.items():
            for pattern in rule.boards:
                self._listed_by[pattern].append(name)

    def matching(self, pattern: str) -> list[str]:
        """Boards only."""
        first, last = patterns.span(pattern)
        return self._boards[bisect_left(self._boards, first) : bisect_right(self._boards, last)]

    def sources(self, name: str) -> list[str]:
        rule = self._derived.get(name)
        return self._sources(rule) if rule else []

    def _sources(self, rule: Sources) -> list[str]:
        boards = dict.fromkeys(board for pattern in rule.boards for board in self.matching(pattern))
        return [*boards, *source_rules.families_feeding(rule, self.families, boards)]

    def made_from(self, name: str) -> list[str]:
        if not patterns.is_prefix(name):
            listing = (self._listed_by.get(pattern, ()) for pattern in patterns.matching(name))
            return [*dict.fromkeys(derived for some in listing for derived in some)]
        return [
            derived
            for derived, rule in self._derived.items()
            if self._feeds(name, rule, {name}) and self._feeds(name, rule, {name, *self.families})
        ]

    def _feeds(self, family: str, rule: Sources, families: set[str]) -> bool:
        existing = [board for board in rule.boards if board in self.rules and board not in self.families]
        return family in source_rules.families_feeding(rule, families, existing)

    def misfits(self, name: str, rules: Rules) -> Iterator[str]:
        """Why this one board or family could not have these rules, while the others have theirs."""
        pairs = [(derived, name) for derived in self.made_from(name)]
        pairs += [(name, source) for source in self._sources(rules.from_)] if rules.from_ else []
        for derived, source in pairs:
            above, below = (rules if each == name else self.rules[each] for each in (derived, source))
            if above.from_ and (why := source_rules.misfit(above, below)):
                yield f"{quoted(source)} cannot be a source of {quoted(derived)}: {why}"
