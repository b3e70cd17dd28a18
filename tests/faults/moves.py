"""Draws the next thing to happen to a player: a request, and what it does to the model."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tests.support.hosted_model import OVERALL, Player, Ranking, Result, Submission

MAX_SCORE = 10**7
"""The boards hold a score above this."""
GROUPS = (None, "eu", "us")
SUBMISSIONS = ("submit", "submit_logged", "cheat")
ACTIONS = (
    *("correct", "withdraw", "results", "rename", "ban", "unban"),
    *("remove", "erase", "approve", "reject", "undo"),
)


@dataclass
class Move:
    effect: Callable[[Player], None]
    method: str
    path: str
    body: object = None
    query: dict = field(default_factory=dict)
    status: int = 200
    status_again: int = 200
    """The answer to a second try, if the first one applied."""
    kind: str = ""


@dataclass
class Seat:
    """One player on one board."""

    id: str
    board: str
    model: Player
    held_ids: dict[int, str] = field(default_factory=dict)
    """By score."""
    log_id: str | None = None
    """Of the last submission."""

    @property
    def path(self):
        return f"/v1/boards/{self.board}"


class Moves:
    """Has a method for each kind, which gives None where the player's state does not allow that kind."""

    def __init__(self, rng):
        self.rng = rng
        self.drawn = Counter()
        midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        self._days = [midnight - timedelta(days=ago) for ago in (2, 3)]
        periods = ["all", *(day.date().isoformat() for day in self._days)]
        self.rankings = [*itertools.starmap(Ranking, itertools.product(periods, GROUPS))]
        self._serials = itertools.count(1)

    def draw(self, seat):
        """Half are submissions. Among the actions, those drawn least so far come first."""
        actions = sorted(ACTIONS, key=lambda kind: self.drawn[kind] + self.rng.uniform(0, 3))
        submission = self.rng.choices(SUBMISSIONS, (2, 2, 1))
        for kind in submission if self.rng.random() < 0.5 else actions:
            if move := getattr(self, kind)(seat):
                self.drawn[kind] += 1
                move.kind = kind
                return move

    def submit(self, seat):
        submission = self._submission()
        return self._send(seat, submission, lambda player: player.submit(submission))

    def submit_logged(self, seat):
        submission = self._submission()
        move = self._send(seat, submission, lambda player: player.submit(submission, logged=True))
        move.query = {"log": True}
        return move

    def cheat(self, seat):
        submission = self._submission(above=MAX_SCORE)
        return self._send(seat, submission, lambda player: player.held.append(submission))

    def correct(self, seat):
        rankings = sorted(seat.model.results, key=str)
        if seat.model.keep == "sum":  # One that encloses no other, so that only those around it can follow.
            rankings = [ranking for ranking in rankings if ranking.group and ranking.period != "all"]
        if rankings:
            ranking, score = self.rng.choice(rankings), self._score()
            return self._correction(seat, ranking, lambda p: p.correct(ranking, score), score=score)

    def withdraw(self, seat):
        if rankings := sorted(seat.model.results, key=str):
            ranking = self.rng.choice(rankings)
            return self._correction(seat, ranking, lambda p: p.withdraw(ranking), withdraw=True)

    def results(self, seat):
        if not seat.model.is_refused:
            result = Result(self._score(), self._time())
            ranking = self.rng.choice([OVERALL, Ranking(result.at.date().isoformat(), None)])
            body = [{"player": seat.id, "score": result.score, "at": result.at.isoformat()}]
            path = f"{seat.path}/results"
            return Move(lambda p: p.set_result(ranking, result), "POST", path, body, scope(ranking))

    def rename(self, seat):
        name = f"Name {next(self._serials)}"
        body = [{"player": seat.id, "name": name}]
        return Move(lambda player: setattr(player, "name", name), "POST", f"{seat.path}/players", body)

    def ban(self, seat):
        if seat.model.results:
            return Move(Player.ban, "POST", f"{seat.path}/bans", {"player": seat.id})

    def unban(self, seat):
        if seat.model.is_refused:
            return Move(Player.unban, "DELETE", f"{seat.path}/bans", query={"player": seat.id})

    def remove(self, seat):
        group = self.rng.choice(GROUPS)
        query = {"player": seat.id, "group": group or ""}
        return Move(lambda player: player.remove(group), "DELETE", f"{seat.path}/players", query=query)

    def erase(self, seat):
        return Move(Player.erase, "DELETE", "/v1/players", query={"player": seat.id})

    def approve(self, seat):
        if not seat.model.banned:
            return self._decision(seat, "approve", Player.approve)

    def reject(self, seat):
        return self._decision(seat, "reject", lambda player, held: player.held.remove(held))

    def undo(self, seat):
        if seat.log_id and seat.model.last_logged and not seat.model.banned:
            return Move(Player.undo, "POST", f"{seat.path}/log/{seat.log_id}/undo")

    def _send(self, seat, submission, effect):
        body = {"player": seat.id, "score": submission.score, "at": submission.at.isoformat()}
        body |= {"id": submission.score, "groups": [submission.group] if submission.group else []}
        if seat.model.is_refused:
            return Move(lambda _: None, "POST", f"{seat.path}/scores", body, status=403, status_again=403)
        return Move(effect, "POST", f"{seat.path}/scores", body)

    def _correction(self, seat, ranking, effect, **fields):
        body = {"player": seat.id, "expect": seat.model.results[ranking].score, **fields}
        return Move(effect, "POST", f"{seat.path}/corrections", body, scope(ranking), status_again=409)

    def _decision(self, seat, decision, effect):
        if seat.model.held:
            held = self.rng.choice(seat.model.held)
            path = f"{seat.path}/held/{seat.held_ids[held.score]}"
            return Move(lambda p: effect(p, held), "POST", path, {"decision": decision}, status_again=404)

    def _submission(self, above=0):
        return Submission(above + self._score(), self._time(), self.rng.choice(GROUPS))

    def _score(self):
        """No two are the same."""
        return self.rng.randrange(100) * 100_000 + next(self._serials)

    def _time(self):
        return self.rng.choice(self._days) + timedelta(milliseconds=next(self._serials))


def scope(ranking):
    return {"period": ranking.period, "group": ranking.group or ""}
