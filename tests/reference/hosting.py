"""What a host can do to a board that takes scores. An action that is refused gives the code."""

from datetime import timedelta

from tests.reference.attempts import Attempt
from tests.reference.board import Where
from tests.reference.scored import Line, ScoredBoard, rankings_of, time_of


class HostedBoard(ScoredBoard):
    def __init__(self, name, rules, now):
        super().__init__(name, rules, now)
        self._bans = {}
        """By player, the public copy that there was when they were banned, and the attempts edited since."""
        self._teams_to_come = {}
        """By banned player, the team that they have been given meanwhile."""

    def _log(self, action, player, rankings=(), edited=(), rescored=()):
        self.log.append(Line(action, player))
        self.ledgers[player].close(rankings)
        self.ledgers[player].note_corrections(edited, rescored, rankings)

    def _changeable(self, player, copy=None):
        results = (copy or self.true).of(player)
        return {where: result for where, result in results.items() if not self.is_final(where.period)}

    def set_result(self, item, where, now, part_of=None):
        player, columns = item["player"], self.scoring.rounded(item["score"], item.get("subscores"))
        if refusal := self._refusal_at(player, where):
            return refusal
        before, results = {}, []
        groups = () if where.group else sorted({*item.get("groups", ()), *self.groups_of(player)})
        for group in [where.group, *groups]:
            old = self.true.rankings[own := Where(where.period, group)].get(player)
            result = self.scoring.result(columns, time_of(item, old.at if old else now), item.get("meta"))
            self.put(self.true, own, player, result, lasts=True)
            if result != old:
                before[own], results = old, [*results, result]
        if before:
            self.keep(player, Attempt("result", results[0], [*before], part_of=part_of), before)
        self.follow_in_league(player, [] if where.group else [where.period])
        self.take_familys_name(player)

    def _refusal_at(self, player, where, amending=()):
        return (
            "banned"
            if self.is_banned(player)
            else None
            if self._may_change(where, amending)
            else "period_final"
        )

    def _may_change(self, where, amending):
        return where.period in amending or not self.is_final(where.period)

    def _refolded(self, player, attempts, amending=()):
        ledger = self.ledgers[player]
        rankings = {where for attempt in attempts for where in ledger.rankings(attempt)}
        return {where: ledger.fold(where)[0] for where in rankings if self._may_change(where, amending)}

    def with_cohorts(self, player, changes):
        followed = (
            self.league.following_edit(player, w.period, new) for w, new in changes.items() if not w.group
        )
        return changes | {
            where: new for each in (followed if self.league else ()) for where, new in each.items()
        }

    def _take_seats(self, player, changes):
        periods = [w.period for w, new in changes.items() if new and not (w.group or self.is_final(w.period))]
        self.follow_in_league(player, periods)

    def follow_attempts(self, action, player, attempts, amending=(), is_news=True, rescored=()):
        """Makes every ranking follow these attempts."""
        own = self.true.of(player)
        changes = {
            where: new
            for where, new in self._refolded(player, attempts, amending).items()
            if new != own.get(where)
            and (is_news or self.is_final(where.period))
            and (where in own or not self.is_banned(player))
        }
        if is_news or changes:
            self._log(action, player, changes, attempts, rescored)
            for where, new in self.with_cohorts(player, changes).items():
                for copy in self.copies if self.is_final(where.period) else [self.true]:
                    self.put(copy, where, player, new)
            self._take_seats(player, changes)
            if any(changes.values()):
                self.take_familys_name(player)
            self.revise((where.period for where in changes), action, player)
            self.note_edits(player, attempts)

    def set_withdrawn(self, player, attempt, withdrawn):
        if attempt.withdrawn != withdrawn:
            self.count_against_limit(player, attempt, -1 if withdrawn else 1)
        attempt.withdrawn, attempt.withdrawn_by = withdrawn, attempt.withdrawn_by if withdrawn else None

    def edit(self, player, attempt, state=None, score=None, final=(), action=None):
        withdrawn, was = state == "withdrawn" if state else attempt.withdrawn, attempt.result
        columns = was.columns if score is None else (self.scoring.rounded(score)[0], *was.columns[1:])
        rankings, is_rescored = self.ledgers[player].rankings(attempt), columns != was.columns
        is_news = is_rescored or withdrawn != attempt.withdrawn
        if not rankings and (is_rescored or not withdrawn):
            return "conflict"
        if is_news and rankings and not any(self._may_change(where, final) for where in rankings):
            return "period_final"
        if withdrawn != attempt.withdrawn or (score is None and not is_news):
            action = action or ("withdraw" if withdrawn else "restore")
        attempt.result = self.scoring.result(columns, was.at, was.extras.get("meta"))
        self.set_withdrawn(player, attempt, withdrawn)
        self.follow_attempts(action or "correct", player, [attempt], final, is_news, [attempt] * is_rescored)

    def undo(self, player, attempt):
        if attempt.was_merged and not attempt.withdrawn:
            return "conflict"
        return None if attempt.withdrawn else self.edit(player, attempt, "withdrawn", action="undo")

    def _lags(self, player, where):
        """Whether a final period has not followed an edit."""
        folded, standing = self.ledgers[player].fold(where)[0], self.true.of(player).get(where)
        return self.is_final(where.period) and not (folded.is_like(standing) if folded else not standing)

    def withdraw(self, player, where):
        if refusal := self._refusal_at(player, where, [where.period]):
            return refusal
        if where not in self.true.of(player):
            return "unranked"
        maker = self.ledgers[player].fold(where)[1]
        if self._lags(player, where) or not (maker and maker.is_kept):
            return "conflict"
        attempts = self.ledgers[player].twins(maker, where)
        for attempt in attempts:
            self.set_withdrawn(player, attempt, True)
        self.follow_attempts("withdraw", player, attempts, [where.period])

    def correct(self, player, where, score, now):
        if refusal := self._refusal_at(player, where, [where.period]):
            return refusal
        ledger, columns, is_sum = (
            self.ledgers[player],
            self.scoring.rounded(score),
            self.scoring_in(where.period).keep == "sum",
        )
        counted, old = ledger.counted(where), self.true.of(player).get(where)
        repeated = [
            a
            for a, changed in ledger.just_edited
            if a in counted and a.result.score == columns[0] and not is_sum
            if where in changed or self.is_final(where.period)
        ]
        if not repeated and self._lags(player, where):
            return "conflict"
        new, maker = self.scoring.result(columns, now), ledger.fold(where)[1]
        if old:
            new = self.scoring.result((columns[0], *old.columns[1:]), old.at, old.extras.get("meta"))
        rescored = []
        if repeated:
            attempts = repeated[:1]
        elif maker and maker.is_kept and (not is_sum or len(counted) == 1):
            attempts = ledger.twins(maker, where)
            rescored = [attempt for attempt in attempts if attempt.result.score != new.score]
            for attempt in attempts:
                attempt.result = new
        else:
            attempts = self._add_correction(player, where, old, new)
        self.follow_attempts("correct", player, attempts, [where.period], rescored=rescored)

    def _add_correction(self, player, where, old, new):
        ledger, own = self.ledgers[player], self.true.of(player)
        rankings = {
            where,
            *(Where(where.period, g) for g in (() if where.group else self.groups_of(player))),
        }
        if old:
            alike = [other for other, result in own.items() if result.is_like(old) and not is_cohort(other)]
            rankings = {
                other
                for other in alike
                if self._may_change(other, [where.period]) and self._is_alike(where, other)
            }
        if self.scoring_in(where.period).keep != "sum":
            ledger.close(rankings)
            return [ledger.add(Attempt("result" if old else "correction", new, [*rankings]))]
        rankings |= {
            total
            for each in rankings
            for total in self._enclosing(each, new.at)
            if (total in own or not old) and self._is_alike(where, total)
        }
        amounts = [a - b for a, b in zip(new.columns, old.columns)] if old else new.columns
        ledger.close(rankings)
        attempts = [
            ledger.add(
                Attempt(
                    "correction", self.scoring.result(amounts, new.at, new.extras.get("meta")), [*rankings]
                )
            )
        ]
        if self.scoring.adopted(ledger.fold(where)[0]) != new:
            attempts.append(ledger.add(Attempt("result", new, [where])))
        return attempts

    def _is_alike(self, one, other):
        ours, theirs = self.scoring_in(one.period), self.scoring_in(other.period)
        return (ours.orders, ours.keep) == (theirs.orders, theirs.keep)

    def _enclosing(self, where, at):
        own = self.calendar.named(where.period)
        at = min(max(at, own.start), own.end - timedelta(microseconds=1))
        periods = [self.calendar.at(window, at) for window in self.rules["windows"]]
        longer = [period.name for period in periods if period.end - period.start >= own.end - own.start]
        return {Where(period, group) for period in longer for group in (None, where.group)}

    def approve(self, index):
        score = self.held[index].score
        score = score._replace(periods=[period for period in score.periods if not self.is_final(period)])
        if refusal := self.refusal(score):
            return refusal
        del self.held[index]
        self.count(score, own=True, logged=True)
        self.log.append(Line("approve", score.player))

    def reject(self, index):
        score = self.held.pop(index).score
        attempt = self.ledgers[score.player].add(
            Attempt("score", score.result, rankings_of(score), withdrawn=True)
        )
        self._log("reject", score.player, edited=[attempt])
        self.note_edits(score.player, [attempt])

    def note_edits(self, player, attempts):
        """Lifting a ban folds these again."""
        self._bans.get(player, (None, []))[1].extend(attempts)

    def ban(self, player):
        self.banned.add(player)
        self._bans.setdefault(player, (self.public, []))
        self._log("ban", player, self._changeable(player))
        for copy in self.copies:
            for where, result in self._changeable(player, copy).items():
                copy.put_aside[where, player] = result
                self.put(copy, where, player, None)

    def unban(self, player, only_if_banned=False):
        if self.is_banned_by_family(player):
            return "conflict"
        self.erased_bans.discard(player)
        if only_if_banned and player not in self.banned:
            return None
        self.banned.discard(player)
        public_then, edited = self._bans.pop(player, (None, []))
        refolded = self._refolded(player, edited)
        taken = self._take_back(self.true, player)
        changes = {w: old for w, old in taken.items() if not (is_cohort(w) and Where(w.period) in refolded)}
        changes |= self.with_cohorts(player, refolded)
        self._log("unban", player, changes)
        for where, result in changes.items():
            if not (result and self.league) or self.league.takes(where, player):
                self.put(self.true, where, player, result)
        self._take_seats(player, refolded)
        if self.public:
            shown = self._take_back(self.public, player)
            for where, result in (shown if public_then is self.public else changes).items():
                self.put(self.public, where, player, result)
        if player in self._teams_to_come:
            team = self._teams_to_come.pop(player)
            if not self.league:
                self.move(player, team)

    def catch_up_with_bans(self):
        """Those that were made or lifted while a period was final that is now open again."""
        for player in sorted({line.player for line in self.log if line.action == "ban"}):
            if self.is_banned(player):
                if self._changeable(player):
                    self.ban(player)
                continue
            own, refolded = self.true.of(player), self._refolded(player, [None])
            if changes := {where: new for where, new in refolded.items() if new and where not in own}:
                self._log("unban", player, changes)
                for where, new in self.with_cohorts(player, changes).items():
                    self.put(self.true, where, player, new)
                self._take_seats(player, changes)

    def _take_back(self, copy, player):
        taken = {where: copy.put_aside.pop((where, p)) for where, p in [*copy.put_aside] if p == player}
        return {where: result for where, result in taken.items() if not self.is_final(where.period)}

    def remove(self, player, group=None, period=None, roster=False):
        """Gives how many entries went."""

        def is_within(where):
            is_spared = group and not period and self.is_final(where.period)
            return group in (None, where.group) and period in (None, where.period) and not is_spared

        def going(copy):
            return [*filter(is_within, copy.of(player))]

        removed, ledger = going(self.true), self.ledgers[player]
        cleared = [*filter(is_within, ledger.rankings())]
        rejected = [
            h for h in self.held if h.score.player == player and all(map(is_within, rankings_of(h.score)))
        ]
        if any(map(going, self.copies)) or cleared or rejected or roster or self.is_banned(player):
            self._log("remove", player)
        self.held = [held for held in self.held if not any(held is other for other in rejected)]
        for where in cleared:
            ledger.clear(where)
        for copy in self.copies:
            for where in going(copy):
                self.put(copy, where, player, None)
            copy.put_aside = {
                (w, p): r for (w, p), r in copy.put_aside.items() if p != player or not is_within(w)
            }
        self.revise((where.period for where in removed), "remove", player)
        if self.league and not (group or period):
            self.league.unseat(player)
        if roster:
            self.unlist(player)
        return len(removed)

    def unlist(self, player):
        self.pinned.discard(player)
        self.set_name(player, None, in_public=True)
        self.members.pop(player, None)
        self.used.pop(player, None)

    def erase(self, player, stand_in):
        super().erase(player, stand_in)
        self._bans.pop(player, None)
        self._teams_to_come.pop(player, None)

    def rename(self, player, name, logged=True):
        """With no name, the player is listed under their id, and may name themself."""
        self.set_name(player, name or player, in_public=True)
        (self.pinned.add if name else self.pinned.discard)(player)
        self.log += [Line("rename", player)] if logged else []

    def sign(self, player, team):
        self.enrol(player, [team] if team else [])
        self.move(player, team)

    def move(self, player, team):
        before, has_moved = self._changeable(player), player in self.banned
        if player in self.banned:
            self._teams_to_come[player] = team
        for copy in self.copies:
            own = self._changeable(player, copy)
            wanted = {where: None for where in own if where.group}
            wanted |= {Where(w.period, team): result for w, result in own.items() if team and not w.group}
            for where, result in wanted.items():
                has_moved |= result != own.get(where)
                self.put(copy, where, player, result)
        if has_moved:
            after, ledger = self._changeable(player), self.ledgers[player]
            self._log("move", player, before)
            for where in {*before, *after}:
                if where.group:
                    ledger.copy(Where(where.period), where) if where in after else ledger.clear(where)


def is_cohort(where):
    return (where.group or "").startswith("league/")
