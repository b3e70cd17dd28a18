"""What a board holds on one player, under submissions and hosts' actions. It shares no code with the server.

Boards rank the highest first, in the windows `all` and `daily`, and no period is final.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple


class Ranking(NamedTuple):
    period: str
    group: str | None


OVERALL = Ranking("all", None)


@dataclass(frozen=True)
class Result:
    score: int
    at: datetime


@dataclass(frozen=True)
class Submission:
    score: int
    at: datetime
    group: str | None

    @property
    def rankings(self):
        periods = ("all", self.at.date().isoformat())
        return {Ranking(period, group) for period in periods for group in (None, self.group)}


@dataclass(eq=False)
class Attempt:
    result: Result
    replaces: bool = False
    withdrawn: bool = False


@dataclass
class Copy:
    """The player's results as spectators see them, and those that a ban has put aside."""

    results: dict[Ranking, Result]
    put_aside: dict[Ranking, Result]


@dataclass
class Player:
    keep: str
    attempts: defaultdict[Ranking, list[Attempt]] = field(default_factory=lambda: defaultdict(list))
    public: Copy | None = None
    """Only while the board is frozen."""
    name: str | None = None
    banned: bool = False
    has_ban_from_before_erasure: bool = False
    held: list[Submission] = field(default_factory=list)
    last_logged: Attempt | None = None

    @property
    def results(self):
        return {} if self.banned else self._folded()

    @property
    def is_refused(self):
        return self.banned or self.has_ban_from_before_erasure

    @property
    def shown(self):
        return self.public.results if self.public else self.results

    def submit(self, submission, logged=False):
        before, attempt = self.results, Attempt(Result(submission.score, submission.at))
        for ranking in submission.rankings:
            self.attempts[ranking].append(attempt)
        attempt.withdrawn = not logged and self.results == before  # It is not kept.
        self.last_logged = attempt if logged else None

    def approve(self, submission):
        self.held.remove(submission)
        self.submit(submission, logged=True)

    def undo(self):
        self.last_logged.withdrawn = True

    def correct(self, ranking, score):
        results = self.results
        if self.keep != "sum" or len(self._counted(ranking)) == 1:
            maker = self._fold(ranking)[1]
            maker.result = replace(maker.result, score=score)
            return
        difference = Attempt(replace(results[ranking], score=score - results[ranking].score))
        holders = [other for other, result in results.items() if result == results[ranking]]
        totals = {Ranking(p, g) for each in holders for p in (each.period, "all") for g in (each.group, None)}
        for other in totals & results.keys():
            self.attempts[other].append(difference)

    def withdraw(self, ranking):
        self._fold(ranking)[1].withdrawn = True

    def set_result(self, ranking, result):
        self.attempts[ranking].append(Attempt(result, replaces=True))

    def ban(self):
        self.banned = True
        if self.public:
            self.public = Copy({}, self.public.results)

    def unban(self):
        self.banned = self.has_ban_from_before_erasure = False
        if self.public:
            self.public = Copy(self.public.put_aside, {})

    def remove(self, group=None):
        for by_ranking in (
            self.attempts,
            *((self.public.results, self.public.put_aside) if self.public else ()),
        ):
            for ranking in [ranking for ranking in by_ranking if group in (None, ranking.group)]:
                del by_ranking[ranking]
        if not group:
            self.held = []

    def erase(self):
        self.remove()
        self.has_ban_from_before_erasure = self.is_refused
        self.name, self.banned, self.last_logged = None, False, None

    def freeze(self):
        self.public = Copy(self.results, self._folded() if self.banned else {})

    def reveal(self):
        if self.results.get(OVERALL) != self.shown.get(OVERALL):
            self.public.results = self.results

    def thaw(self):
        self.public = None

    def _counted(self, ranking):
        counted = []
        for attempt in self.attempts[ranking]:
            if not attempt.withdrawn:
                counted = [attempt] if attempt.replaces else [*counted, attempt]
        return counted

    def _fold(self, ranking):
        """The result, and the last attempt to have changed it."""
        result = maker = None
        for attempt in self._counted(ranking):
            old, result = result, self._kept(result, attempt.result) if result else attempt.result
            maker = maker if result == old else attempt
        return result, maker

    def _folded(self):
        return {ranking: result for ranking in [*self.attempts] if (result := self._fold(ranking)[0])}

    def _kept(self, old, new):
        if self.keep == "sum":
            return Result(old.score + new.score, max(old.at, new.at))
        return max(old, new, key=lambda result: result.score if self.keep == "best" else result.at)
