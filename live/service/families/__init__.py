"""What the boards with one prefix have in common: rules for new ones, and one roster for all."""
