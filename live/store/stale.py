"""The sign that a board has changed. Only the store raises it, and only `service/current` catches it."""


class Stale(Exception):
    """The work was planned under another revision of the board. Nothing was done."""
