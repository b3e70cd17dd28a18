"""The recorder process: it records each log, rebuilds what Redis has lost, and does timed chores."""
