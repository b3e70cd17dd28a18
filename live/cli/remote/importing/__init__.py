"""`live import`: read a file, check all of it, and only then set its results on a board."""
