"""The names that a derived board takes from its sources."""


class FollowedNames:
    def __init__(self, board):
        self._board = board
        self._seen = {}
        """By source and player, the name there and whether a host gave it."""
        self._frozen_sources = set()

    def follow(self, new_origins, newcomers, unfollowed):
        """`new_origins` have just given a first part in an open period, and `newcomers` in a final one."""
        board = self._board
        for source, player in newcomers:
            name, pinned = source.shown.names.get(player), player in source.pinned
            if source not in board.sources and name and self._is_outranked(player, pinned):
                self._take(player, name, pinned)
        were_frozen, self._frozen_sources = self._frozen_sources, {s for s in board.sources if s.public}
        self._seen |= {
            (source, player): (name, player in source.pinned)
            for source in unfollowed
            for player, name in source.shown.names.items()
        }
        for source in board.sources:
            has_thawed = source in were_frozen and not source.public
            joined = {o.player for o in new_origins if o.source is source}
            joined |= {player for own, player in newcomers if own is source}
            rankings = source.shown.rankings.items()
            playing = {
                player for where, own in rankings if board.counts(source, where.period) for player in own
            }
            for player, name in source.shown.names.items():
                pinned = player in source.pinned
                was, was_pinned = self._seen.get((source, player), (None, False))
                self._seen[source, player] = name, pinned
                if has_thawed:
                    renamed = player in playing and not pinned
                else:
                    renamed = name != was or pinned > was_pinned
                outranks = self._is_outranked(player, pinned)
                if name and (renamed or (outranks and player in (playing if has_thawed else joined))):
                    self._take(player, name, pinned)

    def _is_outranked(self, player, pinned):
        return not self._board.true.names.get(player) or (pinned and player not in self._board.pinned)

    def _take(self, player, name, pinned):
        self._board.set_name(player, name, own=not pinned, in_public=pinned)
        self._board.pinned |= {player} if pinned else set()

    def erase(self, player):
        self._seen = {key: seen for key, seen in self._seen.items() if key[1] != player}
