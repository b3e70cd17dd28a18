#!lua
-- A flush that Redis refuses, before any of it runs, when it is full.
--
-- Takes from flush: flush

return flush()
