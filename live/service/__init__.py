"""The operations, whichever interface calls them."""
