#!lua flags=allow-oom
-- Renews one entry of a presence hash. KEYS: the hash. ARGV: name, value, seconds until it lapses.
-- Returns the time and the whole hash.
--
-- Takes from partition: call

local time = call('TIME')
call('HSET', KEYS[1], ARGV[1], ARGV[2] .. ' ' .. (time[1] + time[2] / 1e6 + ARGV[3]))
call('EXPIRE', KEYS[1], 60)
return {time, call('HGETALL', KEYS[1])}
