#!lua
-- Keeps a request's answer, unless an erasure has dropped the hash since the request began.

local answers, digest, answer = KEYS[1], ARGV[1], ARGV[2]
if redis.call('HEXISTS', answers, digest) == 1 then redis.call('HSET', answers, digest, answer) end
