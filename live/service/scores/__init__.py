"""Taking in scores."""
