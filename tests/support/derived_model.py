"""A derived board worked out the plain way, from what its sources show."""

from collections import defaultdict
from datetime import datetime
from decimal import Decimal


def standings(rules, sources):
    """`sources` maps each name to its entries by group, where None is the whole board."""
    rule, sign = rules["from"], 1 if rules.get("order") == "asc" else -1
    points, parts, names = rule.get("points"), defaultdict(list), [*sources]
    for source, groups in sources.items():
        places = {entry["player"]: entry["rank"] for entry in groups[None]}
        for group, entries in groups.items():
            for entry in entries if bool(group) == (rule.get("by") == "group") else ():
                place, value = places.get(entry["player"], 1001), entry["score"]
                if points:
                    value = points[place - 1] if place <= len(points) else 0
                part = {"source": source, "value": Decimal(str(value)), "place": place}
                parts[group or entry["player"]].append(part | {"at": datetime.fromisoformat(entry["at"])})
    rows = []
    for entrant, own in parts.items():
        counted = sorted(own, key=lambda part: (sign * part["value"], part["at"]))[: rule.get("best")]
        score = sum(part["value"] for part in counted)
        key = [-len(counted) if sign == 1 else 0, sign * score]
        if points:
            key += [-sum(part["place"] == place for part in own) for place in range(1, 1002)]
        shown = {
            name: float(sum(part["value"] for part in some))
            for name in names
            if (some := _of(name, counted) or _of(name, own))
        }
        dropped = sorted(name for name in shown if not _of(name, counted))
        entry = {"player": entrant, "score": float(score), "parts": shown, "dropped": dropped}
        rows.append((key, max(part["at"] for part in counted), entrant, entry))
    rows.sort(key=lambda row: row[:3])
    keys, shared = [row[0] for row in rows], rules.get("ties") == "shared"
    return [row[3] | {"rank": (keys.index(row[0]) if shared else at) + 1} for at, row in enumerate(rows)]


def _of(source, parts):
    return [part for part in parts if part["source"] == source]


def comparable(entries):
    return [{key: entry[key] for key in ("player", "score", "parts", "dropped", "rank")} for entry in entries]
