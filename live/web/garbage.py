"""Collects a worker's garbage in short pauses.

Left to itself, Python collects by the count of allocations less frees. A full cache that takes in new boards
as it drops old ones never moves that count, so all of it stays young. One later collection then walks it
whole, and stops every request for a quarter of a second.
"""

import gc
import sys

_NEVER = 10**9
_LEAST_GROWTH = 100_000
"""Blocks of memory."""


class Collector:
    def __init__(self) -> None:
        # By default every array of submissions would set off a collection.
        gc.set_threshold(10_000, 5, _NEVER)
        self._blocks_kept = sys.getallocatedblocks()

    def collect(self) -> None:
        """Call it ten times a second. Old objects are walked only once memory has grown by a quarter."""
        if sys.getallocatedblocks() > self._blocks_kept + max(self._blocks_kept // 4, _LEAST_GROWTH):
            gc.collect()
            self._blocks_kept = sys.getallocatedblocks()
        else:
            gc.collect(1)
