"""Who is asking, and what their role lets them do on a board."""

from collections.abc import Hashable, Iterable, Sequence

from msgspec import Struct

from live.errors import Refusal, quoted, unknown_board
from live.ranking import patterns
from live.ranking.board import Board
from live.ranking.times import NEVER
from live.wire import ROLES

ANYONE, VIEWER, PLAYER, SUBMITTER, HOST, ADMIN = range(len(ROLES))


class Caller(Struct, frozen=True, gc=False):
    level: int
    boards: Sequence[str] = ()
    id: str = ""
    name: str | None = None
    player: str | None = None
    groups: Sequence[str] = ()
    guest: bool = False
    expires: int = NEVER
    made_by: Sequence[str] = ()
    """The tokens whose revocation ends this one too."""

    @property
    def role(self) -> str:
        return ROLES[self.level]

    @property
    def sender(self) -> int | str:
        """How attempts name it. A player's token may be named after the player, so that goes by its role."""
        return self.name if self.name and self.level >= SUBMITTER else self.level

    def covers(self, pattern: str) -> bool:
        """Whether the credential reaches a board, or every board that a pattern does."""
        return self.level == ADMIN or patterns.reach(self.boards, pattern)

    def require(self, level: int, board: str | None = None) -> None:
        """Decided without looking at the board, so that the answer tells nothing about it."""
        if level == ANYONE or self.level == ADMIN:
            return
        if self.level == ANYONE:
            raise Refusal("unauthorized", "This needs a key or a token: send Authorization: Bearer …")
        if self.level < level:
            raise Refusal("forbidden", f"role is {quoted(self.role)}: this needs at least {ROLES[level]}")
        if board is not None and not self.covers(board):
            raise Refusal("forbidden", f"board is {quoted(board)}: the token does not reach it")

    def check_own(self, board: Board, player: str, groups: Iterable[str]) -> None:
        """Raises unless a player's token may speak for this player, and name these groups."""
        if player != self.player:
            raise Refusal("forbidden", f"player is {quoted(player)}: this token acts only as its own")
        for group in groups:
            if group not in self.groups and group not in board.rules.open_groups:
                raise Refusal(
                    "forbidden", f"groups has {quoted(group)}: neither the token nor open_groups names it"
                )

    def rights_on(self, board: str) -> Hashable:
        """Callers with equal rights are treated alike on that board, but for who their own player is."""
        return self.level, self.guest, self.covers(board)

    def level_on(self, board: Board) -> int:
        """Raises if the caller may not even read the board."""
        rules = board.rules
        reaches = self.level == ADMIN or (self.covers(board.name) and (rules.guests or not self.guest))
        if reaches and not (rules.concealed and self.level <= VIEWER):
            return self.level
        if rules.concealed or not rules.public:
            raise unknown_board(board.name)
        return ANYONE


ANONYMOUS = Caller(ANYONE)
OWNER = Caller(ADMIN, ("*",), "admin")
