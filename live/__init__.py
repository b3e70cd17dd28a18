"""A real-time leaderboard server."""

__version__ = "0.3.0"
