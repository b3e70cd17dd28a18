"""All the boards of a server, and what reaches across them."""

from tests.reference.derived import DerivedBoard
from tests.reference.hosting import HostedBoard


class World:
    def __init__(self):
        self.boards = {}
        """By name. A derived board comes after its sources."""

    @property
    def scored(self):
        return [board for board in self.boards.values() if isinstance(board, HostedBoard)]

    @property
    def derived(self):
        return [board for board in self.boards.values() if isinstance(board, DerivedBoard)]

    def create(self, name, rules, now):
        board = (DerivedBoard if "from" in rules else HostedBoard)(name, rules, now)
        if "from" in rules:
            board.sources = board.matching(self.boards.values())
            for window, until in board.final_until.items():
                board.final_until[window] = min(until, *(s.final_until[window] for s in board.sources))
        elif fed := [
            other for other in self.derived if other.matching([board]) and "season" in other.final_until
        ]:
            board.calendar.season_ends += fed[0].calendar.season_ends
            board.final_until["season"] = board.calendar.at("season", now - board.grace).start
        self.boards[name] = board
        return board

    def settle(self, now):
        """Whatever follows by itself, once nothing more is sent."""
        for board in (*self.scored, *self.derived):
            if isinstance(board, DerivedBoard):
                board.follow(board.matching(self.boards.values()), now)
            board.seal(now)
            board.story.publish(board.shown.names, board.podium)
        for board in self.boards.values():
            board.revisions = []

    def rename(self, player, name, own):
        """On each board where the player has an entry, or is on the roster."""
        for board in self.scored:
            if board.true.of(player) or any(line["player"] == player for line in board.roster()):
                if own:
                    board.set_name(player, name, own=True)
                else:
                    board.rename(player, name)

    def erase(self, player, stand_in):
        for board in self.boards.values():
            board.erase(player, stand_in)
            board.story.erase(player, board.ranks_groups)
