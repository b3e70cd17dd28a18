"""How far a change to a derived board must reach, so that it still fits its sources, and they the others."""

from collections.abc import Collection, Mapping
from typing import Any

from live.ranking import patterns
from live.wire import Rules

Patch = dict[str, Any]

_LEVELS = 3
"""No run of derived boards is longer."""
_OF_SCORES = "order", "format"
"""A board that gives points for places need not share these with its sources."""


def patches(top: str, given: Collection[str], rules: Mapping[str, Rules]) -> dict[str, Patch]:
    """The fields that other boards and families take along. `rules` has the `given` ones of `top` already."""
    found = {top: {f: getattr(rules[top], f) for f in ("decimals", "timezone", *_OF_SCORES) if f in given}}
    listed = {name: own.from_.boards for name, own in rules.items() if own.from_}
    links = [(name, source) for name in listed for source in rules if patterns.reach(listed[name], source)]
    for name, source in links * _LEVELS:
        if name in found and source != top:
            patch = _shared(rules[name], found[name])
            if "decimals" in found[name]:  # A source loses decimals only if it would not fit otherwise.
                most = max(rules[source].decimals, found[top]["decimals"])
                patch["decimals"] = min(most, patch.get("decimals", most))
            found[source] = found.get(source, {}) | patch
    for name, source in links * _LEVELS:
        if source in found and name != top:
            patch, own = _shared(rules[name], found[source]), found.setdefault(name, {})
            if "decimals" in patch:
                patch["decimals"] = max(patch["decimals"], own.get("decimals", rules[name].decimals))
            own |= patch
    return {name: patch for name, patch in found.items() if patch and name != top}


def _shared(derived: Rules, patch: Patch) -> Patch:
    """Those of the fields in which this board and a source must agree."""
    assert derived.from_
    return {field: value for field, value in patch.items() if field == "timezone" or not derived.from_.points}
