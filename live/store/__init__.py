"""All that knows Redis. `keys` describes what is stored; the scripts are in `lua/`."""
