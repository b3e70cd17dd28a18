"""What a host can do to a board that takes scores. An action that is refused gives the code."""

from datetime import timedelta

from tests.reference.board import Where
from tests.reference.scored import Line, ScoredBoard, rankings_of, time_of


class HostedBoard(ScoredBoard):
    def _act(self, action, player, changes):
        """Makes these results stand on the true board."""
        for where, result in changes.items():
            if not (result and self.league) or self.league.takes(where, player):
                self.put(self.true, where, player, result)
        self.log.append(Line(action, player))
        self.runs.pop(player, None)

    def _changeable(self, player, copy=None):
        results = (copy or self.true).of(player)
        return {where: result for where, result in results.items() if not self.is_final(where.period)}

    def set_result(self, item, where, now):
        player, columns = item["player"], self.scoring.rounded(item["score"], item.get("subscores"))
        if refusal := self._refusal_at(player, where):
            return refusal
        for group in {where.group, *(() if where.group else self.members.get(player, ()))}:
            old = self.true.rankings[Where(where.period, group)].get(player)
            result = self.scoring.result(columns, time_of(item, old.at if old else now), item.get("meta"))
            self.put(self.true, Where(where.period, group), player, result)
        self.follow_in_league(player, [] if where.group else [where.period])
        self.runs.pop(player, None)

    def _refusal_at(self, player, where):
        return "banned" if player in self.banned else "period_final" if self.is_final(where.period) else None

    def correct(self, player, where, score, now):
        if refusal := self._refusal_at(player, where):
            return refusal
        old, columns = self._changeable(player).get(where), self.scoring.rounded(score)
        if old:
            new = self.scoring.result((columns[0], *old.columns[1:]), old.at, old.extras.get("meta"))
        else:
            new = self.scoring.result(columns, now)
        changes = self._corrected(player, where, new)
        for group in () if old or where.group else self.members.get(player, ()):
            changes = self._corrected(player, Where(where.period, group), new) | changes
        self._amend("correct", player, changes)

    def _corrected(self, player, where, new):
        own = self._changeable(player)
        holders = [other for other, result in own.items() if result.is_like(own.get(where))]
        return self._with_totals(player, where, dict.fromkeys([where, *holders], new))

    def withdraw(self, player, where):
        if refusal := self._refusal_at(player, where):
            return refusal
        own = self._changeable(player)
        if where not in own:
            return "unranked"
        if not self.rules["history"]:
            return "conflict"
        earlier = {
            other: next(old for old, new in self.true.history[other, player] if result.is_like(new))
            for other, result in own.items()
        }

        def made_by(other):
            result = own[other]
            return result.at, self._amounts(earlier[other], result) if self.rules[
                "keep"
            ] == "sum" else result.badness

        changes = {other: earlier[other] for other in own if made_by(other) == made_by(where)}
        self._amend("withdraw", player, self._with_totals(player, where, changes))

    def _amend(self, action, player, changes):
        self._act(action, player, changes)
        self.follow_in_league(player, [where.period for where in changes if not where.group])

    def _amounts(self, old, new):
        before, after = (result.columns if result else self.scoring.rounded(0) for result in (old, new))
        return [a - b for a, b in zip(after, before)]

    def _with_totals(self, player, where, changes):
        """On a `sum` board, the totals that include the changed one move by as much."""
        if self.rules["keep"] != "sum":
            return changes
        own, changed = self._changeable(player), self.calendar.named(where.period)
        old, new = own.get(where), changes[where]
        at = min(max((old or new).at, changed.start), changed.end - timedelta(microseconds=1))
        periods = [self.calendar.at(window, at) for window in self.rules["windows"]]
        longer = [p.name for p in periods if p.end - p.start >= changed.end - changed.start]
        for other in {Where(period, group) for period in longer for group in (None, where.group)} - {
            *changes
        }:
            if total := own.get(other):
                columns = [a + b for a, b in zip(total.columns, self._amounts(old, new))]
                changes[other] = self.scoring.result(columns, total.at, total.extras.get("meta"))
            elif not old and not self.is_final(other.period):
                changes[other] = new
        return changes

    def undo(self, score):
        """`score` is one of those in its player's run."""
        player, run = score.player, self.runs[score.player]
        changes = {
            where: run.before.get(where) for where in rankings_of(score) if not self.is_final(where.period)
        }
        if not changes:
            return "period_final"
        run.scores = [other for other in run.scores if other is not score]
        for other in run.scores:
            for where in changes.keys() & rankings_of(other):
                changes[where] = self.scoring.folded(changes[where], other.result)
        self._amend("undo", player, changes)
        self.runs[player] = run
        self.attempts[player] = max(0, self.attempts[player] - 1)

    def approve(self, index):
        score = self.held[index].score
        score = score._replace(periods=[period for period in score.periods if not self.is_final(period)])
        if refusal := self.refusal(score):
            return refusal
        del self.held[index]
        self.count(score, own=True)
        self._act("approve", score.player, {})

    def reject(self, index):
        self.log.append(Line("reject", self.held.pop(index).score.player))

    def ban(self, player):
        self.banned.add(player)
        for copy in self.copies:
            for where, result in self._changeable(player, copy).items():
                copy.put_aside[where, player] = result
                self.put(copy, where, player, None)
        self._act("ban", player, {})

    def unban(self, player):
        self.banned.discard(player)
        self._act("unban", player, self._take_back(self.true, player))
        for where, result in self._take_back(self.public, player).items() if self.public else ():
            self.put(self.public, where, player, result)

    def _take_back(self, copy, player):
        taken = {where: copy.put_aside.pop((where, p)) for where, p in [*copy.put_aside] if p == player}
        return {where: result for where, result in taken.items() if not self.is_final(where.period)}

    def remove(self, player, group=None, period=None, roster=False):
        """Gives how many entries went."""

        def is_within(where):
            return group in (None, where.group) and period in (None, where.period)

        def going(copy):
            results = self._changeable(player, copy) if group and not period else copy.of(player)
            return [*filter(is_within, results)]

        removed = going(self.true)
        if any(map(going, self.copies)) or roster or player in self.banned:
            self._act("remove", player, {})
        for copy in self.copies:
            for where in going(copy):
                self.put(copy, where, player, None)
            copy.put_aside = {
                (w, p): r for (w, p), r in copy.put_aside.items() if p != player or not is_within(w)
            }
        for where in removed:
            if self.is_final(where.period):
                self.tell_of(where.period, "period.revised")
        if self.league and not (group or period):
            self.league.unseat(player)
        if roster:
            self.pinned.discard(player)
            self.set_name(player, None, in_public=True)
            self.members[player], self.attempts[player] = [], 0
        return len(removed)

    def rename(self, player, name):
        """With no name, the player is listed under their id, and may name themself."""
        self.set_name(player, name or player, in_public=True)
        (self.pinned.add if name else self.pinned.discard)(player)
        self.log.append(Line("rename", player))

    def sign(self, player, team):
        self.members[player], has_moved = [team] if team else [], False
        for copy in self.copies:
            own = self._changeable(player, copy)
            wanted = {where: None for where in own if where.group}
            wanted |= {Where(w.period, team): result for w, result in own.items() if team and not w.group}
            for where, result in wanted.items():
                has_moved |= result != own.get(where)
                self.put(copy, where, player, result)
        if has_moved:
            self._act("move", player, {})
