"""Derived boards: those that are made from others, and the rounds of an event."""
