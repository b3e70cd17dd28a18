"""The files that attempts carry, for ghost races and for judging a held score."""
