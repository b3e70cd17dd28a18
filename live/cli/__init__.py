"""The `live` command, and the processes that it runs."""
