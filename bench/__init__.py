"""The benchmark: live beside its peers, on loopback. Start it with bench/run."""
