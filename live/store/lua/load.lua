#!lua flags=allow-oom
-- Fills or clears keys from the record, unless the partition has changed hands since the job began.
--
-- KEYS: head, a key that never exists. ARGV: the term, and a list of {command, key, arguments}.
local head = call('HMGET', KEYS[1], 'term', 'open_on', 'building_on')
if head[1] ~= ARGV[1] or (head[2] or head[3]) ~= this_node() then return redis.error_reply('CLOSED') end
for _, step in ipairs(cmsgpack.unpack(ARGV[2])) do
  call(step[1], step[2], unpack(step[3]))
end
