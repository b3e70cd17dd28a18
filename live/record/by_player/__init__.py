"""What the record holds on a player apart from their entries."""
