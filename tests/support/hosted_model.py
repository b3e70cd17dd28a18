"""What a board holds on one player, under submissions and hosts' actions. It shares no code with the server.

Boards rank the highest first, in the windows `all` and `daily`, and no period is final.
"""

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


@dataclass
class Copy:
    """The player's results as one audience sees them, and those that a ban has put aside."""

    results: dict[Ranking, Result] = field(default_factory=dict)
    put_aside: dict[Ranking, Result] = field(default_factory=dict)

    def clone(self):
        return Copy(dict(self.results), dict(self.put_aside))


@dataclass
class Player:
    keep: str
    true: Copy = field(default_factory=Copy)
    public: Copy | None = None
    """Only while the board is frozen."""
    name: str | None = None
    banned: bool = False
    held: list[Submission] = field(default_factory=list)
    earlier: dict[Ranking, Result | None] = field(default_factory=dict)
    """The result before the standing one, in each ranking that a submission was the last to change."""
    before_submission: dict[Ranking, Result] | None = None
    """The results before the last submission, until a host changes any."""

    @property
    def results(self):
        return self.true.results

    @property
    def shown(self):
        return (self.public or self.true).results

    def submit(self, submission):
        self.before_submission = dict(self.results)
        new = Result(submission.score, submission.at)
        for ranking in submission.rankings:
            old = self.results.get(ranking)
            self.results[ranking] = self._kept(old, new) if old else new
            if self.results[ranking] != old:
                self.earlier[ranking] = old

    def approve(self, submission):
        self.held.remove(submission)
        self.submit(submission)

    def undo(self):
        """Takes back the last submission."""
        self.true.results = self.before_submission
        self._overruled()

    def holders(self, ranking):
        """The rankings that hold the very same result as this one."""
        return [other for other, result in self.results.items() if result == self.results[ranking]]

    def correct(self, ranking, score):
        if self.keep == "sum":
            following = {Ranking(p, g) for p in (ranking.period, "all") for g in (ranking.group, None)}
        else:
            following = self.holders(ranking)
        difference = score - self.results[ranking].score
        for other in following:
            self.results[other] = replace(self.results[other], score=self.results[other].score + difference)
        self._overruled()

    def withdraw(self, ranking):
        for holder in self.holders(ranking):
            del self.results[holder]
            if self.earlier[holder]:
                self.results[holder] = self.earlier[holder]
        self._overruled()

    def set_result(self, ranking, result):
        self.results[ranking] = result
        self._overruled()

    def ban(self):
        self.banned = True
        for copy in self._copies():
            copy.results, copy.put_aside = {}, copy.results
        self._overruled()

    def unban(self):
        self.banned = False
        for copy in self._copies():
            copy.results, copy.put_aside = copy.put_aside, {}

    def remove(self, group=None):
        for copy in self._copies():
            for results in (copy.results, copy.put_aside):
                for ranking in [ranking for ranking in results if group in (None, ranking.group)]:
                    del results[ranking]
        self._overruled()

    def erase(self):
        self.remove()
        self.name, self.banned, self.held = None, False, []

    def freeze(self):
        self.public = self.true.clone()

    def reveal(self):
        if self.results.get(OVERALL) != self.shown.get(OVERALL):
            self.public.results = dict(self.results)

    def thaw(self):
        self.public = None

    def _copies(self):
        return filter(None, (self.true, self.public))

    def _overruled(self):
        self.earlier, self.before_submission = {}, None

    def _kept(self, old, new):
        if self.keep == "sum":
            return Result(old.score + new.score, max(old.at, new.at))
        return max(old, new, key=lambda result: result.score if self.keep == "best" else result.at)
