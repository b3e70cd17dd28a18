"""The way into the record: the journal, and applying its effects to the tables."""
