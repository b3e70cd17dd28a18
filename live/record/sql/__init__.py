"""Transactions on SQLite and PostgreSQL, whatever the tables hold."""
