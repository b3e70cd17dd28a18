"""A board as a plain sorted list: what every read must agree with. It shares no code with the server."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

MISSING = Decimal("Infinity")
"""A lowest-first subscore that was left out."""


@dataclass
class Result:
    columns: tuple
    at: datetime
    meta: dict | None
    newest: datetime | None
    """The newest time that counted: of any submission for `latest`, of a non-zero amount for `sum`."""


class Model:
    """Takes a board's fields and the submissions sent to it, each with its `at`. Knows `all` and UTC days."""

    def __init__(self, *, order="desc", keep="best", ties="earliest", decimals=0, subscores=(), **_):
        self.keep = keep
        self.shared = ties == "shared"
        self.columns = [{"order": order, "decimals": decimals}, *subscores]
        self.rankings = defaultdict(dict)
        self.names = {}
        self.seen = set()

    def submit(self, item):
        """Applies a submission, unless its id makes it a duplicate. Says whether it did."""
        player = str(item["player"])
        if item.get("id"):
            if (player, item["id"]) in self.seen:
                return False
            self.seen.add((player, item["id"]))
        if item.get("name"):
            self.names[player] = item["name"]
        at = datetime.fromisoformat(item["at"])
        columns = self._rounded(item["score"], item.get("subscores"))
        newest = at if self.keep != "sum" or any(columns) else None
        for period in ("all", at.date().isoformat()):
            for group in {None, *item.get("groups", ())}:
                ranking = self.rankings[period, group]
                new = Result(columns, at, item.get("meta"), newest)
                ranking[player] = self._kept(ranking[player], new) if player in ranking else new
        return True

    def remove(self, player, group=None):
        """Answers how many entries went."""
        rankings = [ranking for (_, name), ranking in self.rankings.items() if group in (None, name)]
        return sum(ranking.pop(player, None) is not None for ranking in rankings)

    def entries(self, period="all", group=None, among=None):
        ranking = self.rankings[period, group]
        players = [player for player in ranking if among is None or player in among]
        players.sort(key=lambda p: (self._badness(ranking[p].columns), ranking[p].at, p.encode()))
        results = [ranking[player].columns for player in players]
        return [
            self._entry(player, ranking[player], 1 + (results.index(results[i]) if self.shared else i))
            for i, player in enumerate(players)
        ]

    def around(self, player, radius, **where):
        entries = self.entries(**where)
        players = [entry["player"] for entry in entries]
        if player not in players:
            return []
        size = 2 * radius + 1
        first = max(0, min(players.index(player) - radius, len(entries) - size))
        return entries[first : first + size]

    def friends(self, players, **where):
        ranks = {entry["player"]: entry["rank"] for entry in self.entries(**where)}
        return [e | {"global_rank": ranks[e["player"]]} for e in self.entries(among=players, **where)]

    def search(self, text, **where):
        """Exact matches first. A name also matches from each of its words on."""
        wanted, exact, partial = _plain(text), [], []
        for entry in self.entries(**where):
            player, name = _plain(entry["player"]), _plain(entry.get("name", ""))
            words = [name[i:] for i in range(1, len(name)) if name[i].isalnum() and not name[i - 1].isalnum()]
            if any(spelling.startswith(wanted) for spelling in (player, name, *words)):
                (exact if wanted in (player, name) else partial).append(entry)
        return exact + partial

    def rank_of(self, score, subscores=None, period="all", group=None):
        """The rank that a new player would get: behind their equals, unless ties are shared."""
        mine = self._badness(self._rounded(score, subscores))
        others = [self._badness(result.columns) for result in self.rankings[period, group].values()]
        return 1 + sum(other < mine or (other == mine and not self.shared) for other in others)

    def groups(self, period="all"):
        sizes = {group: len(r) for (p, group), r in self.rankings.items() if p == period and group and r}
        return [{"group": group, "total": sizes[group]} for group in sorted(sizes, key=str.encode)]

    def _kept(self, old, new):
        if self.keep == "best":
            return min(old, new, key=lambda result: (self._badness(result.columns), result.at))
        if self.keep == "latest":
            if new.at < old.newest:
                return old
            return Result(old.columns, old.at, old.meta, new.at) if new.columns == old.columns else new
        last = new if new.newest and new.newest >= (old.newest or new.newest) else old
        total = tuple(a + b for a, b in zip(old.columns, new.columns))
        return Result(total, last.at, last.meta, last.newest)

    def _rounded(self, score, subscores):
        numbers = [score, *(subscores or [None] * (len(self.columns) - 1))]
        return tuple(
            Decimal(str(number)).quantize(Decimal(10) ** -column.get("decimals", 0), ROUND_HALF_UP)
            if number is not None
            else MISSING
            if column.get("order") == "asc" and self.keep != "sum"
            else Decimal(0)
            for number, column in zip(numbers, self.columns, strict=True)
        )

    def _badness(self, columns):
        return [n if column.get("order") == "asc" else -n for n, column in zip(columns, self.columns)]

    def _entry(self, player, result, rank):
        score, *subscores = (None if number == MISSING else float(number) for number in result.columns)
        optional = {"name": self.names.get(player), "subscores": subscores, "meta": result.meta}
        entry = {"rank": rank, "player": player, "score": score, "at": result.at}
        return entry | {field: value for field, value in optional.items() if value}


def _plain(text):
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
