#!lua flags=no-writes
-- Reads a partition's documents. KEYS: head, the documents' hash.
-- ARGV: 'get' and a name; or 'names' and the version that the caller has, which gives {version, names if newer}.
local head = open_head()
if not head then return redis.error_reply('CLOSED') end
if ARGV[1] == 'get' then return call('HGET', KEYS[2], ARGV[2]) end
local version = head.epoch .. head.term .. (call('HGET', KEYS[1], KEYS[2]) or '')
return {version, version ~= ARGV[2] and call('HKEYS', KEYS[2])}
