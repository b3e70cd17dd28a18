"""What a recorder asks of the record: its chores, and the rows that Redis is filled from."""
