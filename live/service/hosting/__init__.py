"""What hosts and scorekeepers do to players and their results."""
