"""A real-time leaderboard server."""
