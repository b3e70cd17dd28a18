"""Keeps derived boards following their sources."""
