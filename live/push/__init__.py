"""Which peers watch which views, and keeping those views current."""
