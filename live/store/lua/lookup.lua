#!lua flags=no-writes
-- Reads a partition's documents. KEYS: head, their hash, a key that never exists. ARGV is one of
--   'get', names       gives their documents
--   'names', version   gives {the version of the hash, its names if that is not the version given}
--   'recorded'         gives {the log's epoch, how many of its entries are recorded}
--   'logged'           the same with those that still wait in the log, which is then KEYS[2]
--
-- Takes from partition: call open_head
-- Takes from unfilled: refusal_if_unfilled

local head = open_head()
if not head then return redis.error_reply('CLOSED') end
if ARGV[1] == 'get' then  -- The hash may be one of a shard's.
  return refusal_if_unfilled(string.match(KEYS[2], '^.*:'), false) or call('HMGET', KEYS[2], unpack(ARGV, 2))
end
if ARGV[1] == 'recorded' then return {tonumber(head.epoch), head.recorded} end
if ARGV[1] == 'logged' then return {tonumber(head.epoch), head.recorded + call('LLEN', KEYS[2])} end
local version = head.epoch .. string.format('%d', head.term) .. (call('HGET', KEYS[1], KEYS[2]) or '')
return {version, version ~= ARGV[2] and call('HKEYS', KEYS[2])}
