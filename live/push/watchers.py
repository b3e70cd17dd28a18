"""The peers of one view, and sending to them."""

from collections.abc import Collection
from typing import Any

from live.batching import give_way
from live.errors import Refusal
from live.push.peers import Message, Peer

BURST = 128
"""Deliveries between two chances for requests to be served: about half a millisecond's worth."""
_ROWS_IN_A_BURST = 4000

Joiner = tuple[Peer, Any]
"""With the `ref` of its subscription, or None."""


class Watchers:
    __slots__ = ("current", "joining", "peers")

    def __init__(self) -> None:
        self.peers: dict[Peer, bool] = {}
        """Each peer, and whether it takes diffs."""
        self.current: dict[Peer, bool] = {}
        """Those of them that have had every message since their last snapshot."""
        self.joining: list[Joiner] = []
        """Those that wait for a snapshot."""

    def add(self, peer: Peer, ref: object, diffs: bool) -> None:
        self.peers[peer] = diffs
        self.joining.append((peer, ref))

    def remove(self, peer: Peer) -> None:
        del self.peers[peer]
        self.current.pop(peer, None)

    def newcomers(self) -> set[Peer]:
        return {peer for peer, ref in self.joining if ref is not None and peer not in self.current}

    def refuse(self, peers: Collection[Peer], refusal: Refusal, view: int) -> None:
        """A subscription that is still unanswered gets the refusal as its answer."""
        newcomers = self.newcomers()
        for peer, ref in self.joining:
            if ref is not None and peer in peers:
                peer.refuse(ref, refusal)
        for peer in peers:
            if peer not in newcomers:
                peer.refuse(None, refusal, view=view)
        self.joining = [joiner for joiner in self.joining if joiner[0] not in peers]

    def push(self, peers: list[Peer], diff: Message, whole: Message) -> int:
        current = self.current
        for peer in peers:
            diffs = current.get(peer)
            if peer.stalled:
                current.pop(peer, None)
            elif diffs is not None:
                try:
                    peer.write((diff if diffs else whole)[peer.form])
                except RuntimeError:  # The connection has failed, which its handler is about to hear.
                    peer.stalled = True
        return len(peers)

    async def push_in_bursts(self, diff: Message, whole: Message) -> int:
        peers = list(self.current)
        for start in range(0, len(peers), BURST):
            if start:
                await give_way()
            self.push(peers[start : start + BURST], diff, whole)
        return len(peers)

    async def welcome(self, joiners: list[Joiner], snapshot: dict[str, Any], rows: int) -> int:
        """Answer those of `joiners` that still wait. Each `ref` costs an encoding of all the rows."""
        due, by_ref = set(map(id, joiners)), dict[Any, Message]()
        joiners = [joiner for joiner in self.joining if id(joiner) in due]
        self.joining = [joiner for joiner in self.joining if id(joiner) not in due]
        for count, (peer, ref) in enumerate(joiners, 1):
            if peer in self.peers:
                if ref not in by_ref:
                    by_ref[ref] = Message(snapshot if ref is None else {**snapshot, "ref": ref})
                peer.tell(by_ref[ref])
                self.current[peer] = self.peers[peer]
            if not count % BURST or len(by_ref) * rows >= _ROWS_IN_A_BURST:
                by_ref.clear()
                await give_way()
        return len(joiners)
