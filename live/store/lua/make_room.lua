#!lua flags=allow-oom
-- A flush of commands that a full Redis carries out all the same, since they are the way to empty it.
--
-- Takes from flush: flush

return flush()
