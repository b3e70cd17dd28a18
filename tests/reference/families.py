"""What a host does to all the boards of a prefix."""

from tests.reference.hosting import HostedBoard


class Family:
    def __init__(self, prefix, world, now):
        self.prefix, self._world = prefix, world
        self.roster = HostedBoard(prefix, {}, now)

    def has(self, board):
        return board is not self.roster and board.name.startswith(self.prefix[:-1])

    @property
    def boards(self):
        """Oldest first, after the rosters of the families inside it."""
        return [*filter(self.has, (*self._world.rosters[::-1], *self._world.scored))]

    def ban(self, player):
        self.roster.ban(player)
        for board in self.boards:
            if board.holds(player) and player not in board.banned:
                board.ban(player)

    def unban(self, player):
        if refusal := self.roster.unban(player):
            return refusal
        for board in self.boards:
            board.unban(player, only_if_banned=True)

    def remove(self, player, **scope):
        self.roster.remove(player, **scope)
        self.roster.known.add(player)
        boards = [board for board in self.boards if board.holds(player)]
        return sum(board.remove(player, **scope) for board in boards if board.has_period(scope.get("period")))

    def rename(self, player, name):
        self.roster.rename(player, name)
        for board in self.boards:
            if board.shows(player):
                board.rename(player, name, logged=False)

    def enrol(self, player, groups, boards=None):
        self.roster.enrol(player, groups)
        self.roster.known.add(player)
        for board in boards or self.boards:
            board.members.pop(player, None)

    def sign(self, player, team, since=None):
        groups, boards = [team] if team else [], self.boards
        first = boards.index(since) if since else 0
        for board in boards[:first]:
            if player not in board.members and board.groups_of(player) != groups:
                board.members[player] = board.groups_of(player)
                board.known.add(player)
        self.enrol(player, groups, boards[first:])
        for board in boards[first:]:
            if not board.league:
                board.move(player, team)
