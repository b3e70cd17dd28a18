"""The rules of ranking. No I/O and no clock: times come in as microseconds since 1970."""
