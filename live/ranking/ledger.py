"""Which of a player's attempts each of their results is the fold of.

Not every attempt is kept: most expire, and a board may keep none. But all that is kept says which result it
met and which it left. Where one thing met another result than the last had left, attempts are missing
between them, and one without an id is carried in their place, which leads to the same result.
"""

import secrets
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from operator import sub
from typing import NamedTuple

from msgspec.structs import replace

from live.ranking.addresses import Address
from live.ranking.attempts import Attempt, Kind, Transition
from live.ranking.board import Board
from live.ranking.leagues import COHORT
from live.ranking.rungs import Layout


class Removal(NamedTuple):
    """The rankings that a host has taken a player out of, with all their attempts."""

    group: str | None
    period: str | None
    spared: Sequence[str] = ()
    """Periods that it left as they were."""

    def covers(self, address: Address) -> bool:
        is_within = self.group in (None, address.group) and self.period in (None, address.period)
        return is_within and address.period not in self.spared


class HostAction(NamedTuple):
    serial: int
    transitions: Sequence[Transition]
    edited: Sequence[Attempt] = ()
    """The attempts that it added or changed, as it left them."""
    removal: Removal | None = None
    regroups: bool = False
    """Whether a group that it left a result in has taken over the attempts of the whole board."""
    takes_back: bool = False
    """Whether it withdrew the attempts behind the results that it met, as a withdrawal did in version 0.2."""
    merges: bool = False
    """Whether the attempts that it removed have gone to another player."""
    reworks: Collection[str] = ()
    """The periods that it folded again under new rules. It lists all the attempts that they have had."""


def is_folded(address: Address) -> bool:
    """A cohort and a public copy only repeat another ranking."""
    return not (address.public or address.group.startswith(COHORT))


def gain(layout: Layout, old: bytes, new: bytes) -> list[int]:
    """What each column gains from one result to the other."""
    return [*map(sub, layout.values(new), layout.values(old))] if old else layout.values(new)


def could_follow(board: Board, old: bytes, new: bytes) -> bool:
    """Whether submissions alone can lead from one result to the other."""
    if not old or board.rules.keep == "sum":
        return True
    return new < old if board.rules.keep == "best" else board.layout.time(new) >= board.layout.time(old)


class Ledger:
    def __init__(
        self,
        board: Board,
        attempts: Collection[Attempt],
        actions: Sequence[HostAction],
        results: Mapping[Address, bytes],
    ) -> None:
        """`attempts` are as they came, before any edit. `results` are those that stand now."""
        self.attempts: dict[str, Attempt] = {}
        """By id, oldest first."""
        self.inputs: defaultdict[Address, list[Attempt]] = defaultdict(list)
        """For each ranking, in the order in which they are folded. Those that are withdrawn are there too."""
        self.displaced: dict[str, Attempt] = {}
        """By the id of a result that was set again, the one that counted until then."""
        self.just_corrected: dict[str, set[Address]] = {}
        """If the last thing to happen gave attempts another score or time: by id, where that showed."""
        self.merged_at = max((action.serial for action in actions if action.merges), default=0)
        """When the player was last merged into another."""
        self._actions = actions
        self._board = board
        self._stood: dict[Address, bytes] = {}
        self._makers: dict[Address, Attempt] = {}
        self._versions = {attempt.id: attempt for attempt in attempts}
        """Each as it was after the actions that have been taken so far."""
        self._serial = 1
        """Of the last thing that has been taken."""
        versions = [*attempts, *(attempt for action in actions for attempt in action.edited)]
        self._known = {board.layout.build(attempt.columns, attempt.at) for attempt in versions}
        """The columns and the time of each result that some attempt accounts for, or once did."""
        latest = {attempt.id: attempt for attempt in versions}
        # An attempt that an action has added comes just after that action.
        happened: list[HostAction | Attempt] = [*self._actions, *latest.values()]
        for each in sorted(happened, key=lambda each: (each.serial, isinstance(each, Attempt))):
            transitions = [one for one in each.transitions if is_folded(one.address)]
            for address, old, new in transitions:
                self._carry(address, old)
                self._stood[address] = new
            self._serial = each.serial
            if isinstance(each, Attempt):
                self._take_attempt(each, transitions)
            else:
                self._take_action(each, transitions)
        for address in filter(is_folded, {*self._stood, *results}):
            self._carry(address, results.get(address, b""))

    def add(self, attempt: Attempt) -> None:
        self.attempts[attempt.id] = attempt
        for address in attempt.rankings:
            self.inputs[address].append(attempt)

    def counted(self, address: Address) -> list[Attempt]:
        """Those that have a say in a ranking: none that is withdrawn, and none before the last result."""
        standing = [attempt for attempt in self.inputs.get(address, ()) if not attempt.withdrawn]
        return standing[max((at for at, each in enumerate(standing) if each.kind == "result"), default=0) :]

    def twins(self, attempt: Attempt, address: Address) -> list[Attempt]:
        """With those that are the very same result, as when it was sent again for further groups."""
        if self._is_sum(address):
            return [attempt]
        same, rankings = (attempt.at, *attempt.columns), self.rankings()
        counted = (other for other in self.attempts.values() if not other.withdrawn and other.id in rankings)
        return [other for other in counted if (other.at, *other.columns) == same]

    def has_gaps(self, periods: Collection[str]) -> bool:
        """Whether any is carried in place of attempts that are not kept."""
        return any(not each.id for a, own in self.inputs.items() if a.period in periods for each in own)

    def restated(self, periods: Collection[str]) -> list[Attempt]:
        """All that these periods have had. One that is carried gets an id, and stays where it came."""
        kept = [each for each in self.attempts.values() if any(a.period in periods for a in each.rankings)]
        gaps = [
            (each, a) for a, own in self.inputs.items() for each in own if not each.id and a.period in periods
        ]
        carried: dict[object, Attempt] = {}
        for each, address in sorted(gaps, key=lambda gap: (gap[0].serial, gap[1])):
            named = replace(each, id=secrets.token_hex(10), rankings=[])
            carried.setdefault((each.kind, each.at, *each.columns), named).rankings.append(address)
        return [*kept, *carried.values()]

    def edited_since(self, serial: int) -> set[str]:
        return {each.id for action in self._actions if action.serial > serial for each in action.edited}

    def rankings(self) -> defaultdict[str, list[Address]]:
        """By id, those that each attempt is in now. A host may have moved it, or taken it out of some."""
        found = defaultdict[str, list[Address]](list)
        for address, attempts in sorted(self.inputs.items()):
            for attempt in attempts:
                found[attempt.id].append(address)
        return found

    def _carry(self, address: Address, met: bytes) -> None:
        """Accounts for the result that something has met in a ranking."""
        board = self._board.during(address.period)
        layout, stood = board.layout, self._stood.get(address, b"")
        maker = self._makers.pop(address, None)
        if met[: layout.head] == stood[: layout.head]:
            if maker and maker.meta is None:
                maker.meta = layout.meta(met)
        elif not met:
            self.inputs.pop(address, None)
        else:
            # As a score, it could pass for a repeat of the latest result, and leave that one's time.
            is_repeat = board.rules.keep == "latest" and met[: layout.result] == stood[: layout.result]
            kind: Kind = "score" if could_follow(board, stood, met) and not is_repeat else "result"
            self.inputs[address].append(self._carried(kind, address, stood, met))
            self.just_corrected = {}

    def _carried(self, kind: Kind, address: Address, old: bytes, new: bytes) -> Attempt:
        layout = self._board.layout
        columns = self._board.signed_for(
            address.period, gain(layout, old if self._is_sum(address) else b"", new)
        )
        return Attempt("", self._serial, kind, layout.time(new), columns, layout.meta(new), "", [address])

    def _is_sum(self, address: Address) -> bool:
        return self._board.during(address.period).rules.keep == "sum"

    def _as_known(self, address: Address, result: bytes) -> bytes:
        return self._board.signed_as_attempts(address.period, result[: self._board.layout.head])

    def _take_attempt(self, attempt: Attempt, transitions: Sequence[Transition]) -> None:
        columns = self._board.layout.result
        # An import that changes the score anywhere stays an attempt of its own, so that it can be undone.
        is_news = attempt.part_of and any(old[:columns] != new[:columns] for _, old, new in transitions)
        for address, old, new in transitions:
            self.just_corrected = {}
            self._makers[address], earlier = attempt, self.inputs[address]
            self._known.add(self._as_known(address, new))
            # A result that is set again, as when a file is imported twice, takes the first one's place.
            is_repeated = attempt.kind == "result" and old[:columns] == new[:columns] and not is_news
            if is_repeated and earlier and earlier[-1].kind == "result":
                first = earlier.pop()
                if not first.withdrawn:
                    self.displaced.setdefault(attempt.id, first)
                first.rankings = [other for other in first.rankings if other != address]
                if not first.rankings:
                    self.attempts.pop(first.id, None)
        self.add(attempt)

    def _take_action(self, action: HostAction, transitions: Sequence[Transition]) -> None:
        self._note_corrections(action.edited, transitions)
        if action.reworks:
            return self._take_rework(action.reworks)
        for transition in transitions:
            if action.takes_back:
                self._take_back(transition)
            elif not (self._is_sum(transition.address) or action.regroups):
                self._account_for(transition)
        removed = [*filter(action.removal.covers, {*self.inputs, *self._stood})] if action.removal else []
        for address in removed:
            self.inputs.pop(address, None)
            self._stood.pop(address, None)
        for address, _, new in transitions if action.regroups else ():
            if address.group:
                self.inputs[address] = [*self.inputs[address._replace(group="")]] if new else []

    def _note_corrections(self, edited: Sequence[Attempt], transitions: Sequence[Transition]) -> None:
        """A correction that is sent again changes nothing, and is still the last thing to have happened."""
        earlier, self.just_corrected = self.just_corrected, {}
        changed = {transition.address for transition in transitions}
        for attempt in edited:
            before = self._versions.get(attempt.id, attempt)
            if attempt.id in earlier or (before.at, *before.columns) != (attempt.at, *attempt.columns):
                self.just_corrected[attempt.id] = changed.union(earlier.get(attempt.id, ()))
            self._versions[attempt.id] = attempt

    def _take_rework(self, periods: Collection[str]) -> None:
        """What seems to be missing before it only seems so, since it happened under other rules."""
        self.just_corrected = {}
        for address, attempts in self.inputs.items():
            if address.period in periods:
                attempts[:] = [attempt for attempt in attempts if attempt.id]

    def _account_for(self, edit: Transition) -> None:
        """An edit may have let an attempt stand that had been beaten there, and that has expired since."""
        if (
            edit.new
            and self._as_known(edit.address, edit.new) not in self._known
            and not self._has_carried(edit)
        ):
            inputs = self.inputs[edit.address]
            # Withdrawn results come after it, so that restoring one replaces it again.
            counted = (at for at, attempt in enumerate(inputs, 1) if not attempt.withdrawn)
            inputs.insert(max(counted, default=0), self._carried("score", edit.address, b"", edit.new))

    def _has_carried(self, edit: Transition) -> bool:
        at = self._board.layout.time(edit.new)
        return any(attempt.at == at and not attempt.id for attempt in self.inputs[edit.address])

    def _take_back(self, withdrawal: Transition) -> None:
        """Where the attempt has expired, the result that the withdrawal left is carried instead."""
        address, head = withdrawal.address, self._board.layout.head
        restated = {attempt.id for action in self._actions for attempt in action.edited}
        for attempt in reversed(self.inputs[address]):
            made = (
                transition.new[:head] for transition in attempt.transitions if transition.address == address
            )
            if withdrawal.old[:head] in made:
                attempt.withdrawn = attempt.withdrawn if attempt.id in restated else True
                return
        self._stood[address] = withdrawal.old
