"""All the boards of a server, and what reaches across them."""

from tests.reference.derived import DerivedBoard
from tests.reference.families import Family
from tests.reference.hosting import HostedBoard


class World:
    def __init__(self):
        self.boards = {}
        """By name. A derived board comes after its sources."""
        self.families = []
        """Innermost first. The last has all the boards."""

    def begin_families(self, prefixes, now):
        self.families = [Family(prefix, self, now) for prefix in prefixes]
        for roster in self.rosters:
            roster.rosters = [family.roster for family in self.families if family.has(roster)]

    @property
    def rosters(self):
        return [family.roster for family in self.families]

    @property
    def scored(self):
        return [board for board in self.boards.values() if isinstance(board, HostedBoard)]

    @property
    def derived(self):
        return [board for board in self.boards.values() if isinstance(board, DerivedBoard)]

    def create(self, name, rules, now):
        board = (DerivedBoard if "from" in rules else HostedBoard)(name, rules, now)
        for other in self.boards.values():
            is_related = (
                board.matching([other])
                if "from" in rules
                else other in self.derived and other.matching([board])
            )
            if is_related and other.calendar.midnights:
                board.calendar.midnights = other.calendar.midnights
                board.final_until = {
                    w: board.calendar.at(w, now - board.grace).start for w in board.final_until
                }
        if "from" in rules:
            board.sources = board.matching(self.boards.values())
            for window, until in board.final_until.items():
                board.final_until[window] = min(
                    until, *(s.final_until.get(window, until) for s in board.sources)
                )
        elif fed := [
            other for other in self.derived if other.matching([board]) and "season" in other.final_until
        ]:
            running_first = sorted(fed, key=lambda other: other.calendar.closes <= now)
            board.calendar.season_ends += running_first[0].calendar.season_ends
            board.final_until["season"] = board.calendar.at("season", now - board.grace).start
        board.rosters = [family.roster for family in self.families if family.has(board)]
        self.boards[name] = board
        return board

    def settle(self, now):
        """Whatever follows by itself, once nothing more is sent."""
        for board in (*self.scored, *self.derived):
            if isinstance(board, DerivedBoard):
                board.follow([*self.boards.values()], now)
            board.seal(now)
            board.story.publish(board.shown.names, board.podium)
        for board in self.boards.values():
            board.revisions = []

    def rename(self, player, name, own):
        """With a token for all the boards."""
        for board in (*self.scored, *self.rosters):
            if board.shows(player) or board is self.rosters[-1]:
                if not own:
                    board.rename(player, name)
                elif not board.is_pinned(player):
                    board.set_name(player, name, own=True)

    def merge_adjustments(self, giver, taker):
        """Gives on how many boards there were any."""
        return sum(board.merge(giver, taker) for board in self.derived)

    def erase(self, player, stand_in):
        for board in (*self.boards.values(), *self.rosters):
            board.erase(player, stand_in)
            board.story.erase(player, board.ranks_groups)
