#!lua flags=no-writes
-- Reads a partition's documents. KEYS: head, the documents' hash. ARGV is one of
--   'get', names       gives their documents
--   'names', version   gives {the version of the hash, its names if that is not the version given}
--   'recorded'         gives {the log's epoch, how many of its entries are recorded}
local head = open_head()
if not head then return redis.error_reply('CLOSED') end
if ARGV[1] == 'get' then return call('HMGET', KEYS[2], unpack(ARGV, 2)) end
if ARGV[1] == 'recorded' then return {tonumber(head.epoch), head.recorded} end
local version = head.epoch .. string.format('%d', head.term) .. (call('HGET', KEYS[1], KEYS[2]) or '')
return {version, version ~= ARGV[2] and call('HKEYS', KEYS[2])}
