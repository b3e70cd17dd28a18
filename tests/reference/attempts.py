"""One player's attempts on one board, and the results that they lead to."""

from collections import defaultdict
from dataclasses import dataclass

from tests.reference.results import Result


@dataclass(eq=False)
class Attempt:
    kind: str
    result: Result
    """As it was sent."""
    rankings: list
    is_kept: bool = True
    """If not, it only stands for scores that a board without history has had."""
    withdrawn: bool = False
    was_merged: bool = False
    """Whether its player has been merged into another since."""
    part_of: object = None
    withdrawn_by: object = None
    """The imports that have set it and withdrawn it."""
    displaced: "Attempt | None" = None
    """The result that it has repeated, and whose place it has taken."""


class Attempts:
    def __init__(self, board):
        self.board = board
        self.listed = []
        """Oldest first."""
        self.just_edited = []
        """Pairs of an attempt that the last action gave another score, and the rankings that this changed."""
        self._by_ranking = defaultdict(list)
        self._unkept = {}
        """By ranking, the results before and after the latest scores that were not kept."""

    def add(self, attempt):
        self.listed.append(attempt)
        for where in attempt.rankings:
            self._by_ranking[where].append(attempt)
        return attempt

    def note_corrections(self, edited, rescored, rankings):
        earlier = dict(self.just_edited)
        corrected = [attempt for attempt in edited if attempt in rescored or attempt in earlier]
        self.just_edited = [(attempt, {*rankings, *earlier.get(attempt, ())}) for attempt in corrected]

    def came(self, attempt, before):
        """`before` are the results that it met, in the rankings in which the server notes that."""
        self.close(before)
        self.just_edited = []
        repeats = [old and old.columns == attempt.result.columns for old in before.values()]
        may_displace = attempt.kind == "result" and (all(repeats) or not attempt.part_of)
        for where, old in before.items() if may_displace else ():
            earlier = self._by_ranking[where]
            if old and old.columns == attempt.result.columns and earlier and earlier[-1].kind == "result":
                first = earlier.pop()
                attempt.displaced = attempt.displaced or (None if first.withdrawn else first)
                first.rankings = [other for other in first.rankings if other != where]
                self.listed = [other for other in self.listed if other.rankings]
        return self.add(attempt)

    def went_unkept(self, where, old, new):
        self._unkept[where] = self._unkept.get(where, (old,))[0], new
        self.just_edited = []

    def close(self, rankings):
        """Later scores that are not kept can be told from the earlier ones."""
        for where in rankings:
            self._by_ranking[where] = self.of(where)
            self._unkept.pop(where, None)

    def of(self, where):
        old, new = self._unkept.get(where, (None, None))
        if not new or (old and (new.columns, new.at) == (old.columns, old.at)):
            return self._by_ranking[where]
        scoring = self.board.scoring_in(where.period)
        keep, columns, old, new = scoring.keep, new.columns, scoring.adopted(old), scoring.adopted(new)
        if old and keep == "sum":
            columns = [after - before for after, before in zip(new.columns, old.columns)]
        is_set = old and {
            "best": (new.badness, new.at) > (old.badness, old.at),
            "latest": new.at < old.at or new.columns == old.columns,
        }.get(keep)
        result = scoring.result(columns, new.at, new.extras.get("meta"))
        return [*self._by_ranking[where], Attempt("result" if is_set else "score", result, [where], False)]

    def rankings(self, attempt=None):
        """Those that it is in now, or that any is in."""
        return [
            w for w in {*self._by_ranking, *self._unkept} if any(attempt in (a, None) for a in self.of(w))
        ]

    def counted(self, where):
        counted = []
        for attempt in self.of(where):
            if not attempt.withdrawn:
                counted = [attempt] if attempt.kind == "result" else [*counted, attempt]
        return counted

    def fold(self, where):
        """The result, and the last attempt to have changed it."""
        result, maker, scoring = None, None, self.board.scoring_in(where.period)
        for attempt in self.counted(where):
            old, new = result, scoring.adopted(attempt.result)
            result = scoring.filled(new) if attempt.kind == "result" else scoring.folded(result, new)
            maker = maker if result.is_like(old) else attempt
        return result, maker

    def twins(self, attempt, where):
        alike = [
            a
            for a in self.listed
            if a.result.is_like(attempt.result) and not a.withdrawn and self.rankings(a)
        ]
        return [attempt] if self.board.scoring_in(where.period).keep == "sum" else alike

    def clear(self, where):
        self._by_ranking.pop(where, None)
        self._unkept.pop(where, None)

    def copy(self, where, to):
        self.clear(to)
        self._by_ranking[to] = [*self.of(where)]
