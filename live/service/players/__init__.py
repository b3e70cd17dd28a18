"""One player across boards."""
