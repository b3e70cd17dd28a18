#!lua
-- A flush that Redis refuses, before any of it runs, when it is full.
return flush()
