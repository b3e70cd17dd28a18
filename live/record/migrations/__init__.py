"""The record's tables, version by version."""
