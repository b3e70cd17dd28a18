#!lua flags=allow-oom
-- Raises a roster's fence: see `Documents.fence`. It works in a full Redis, since removals wait for it.
--
-- KEYS: the partition's fences. ARGV: the oldest reading that may stay, the roster, and for how many seconds.

redis.call('ZADD', KEYS[1], 'GT', ARGV[1], ARGV[2])
redis.call('EXPIRE', KEYS[1], ARGV[3])
