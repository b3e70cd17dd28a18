"""Gives an operation what it needs: a current board, tables that have caught up, a locked player."""
