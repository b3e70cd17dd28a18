"""Reading rankings."""
