#!lua flags=allow-oom
-- Begins or ends the rebuild of a partition. KEYS: head, log, tickets.
-- ARGV: 'begin', epoch, the record's identity, the layout and the epoch's first ticket; or 'end', epoch.
local step, epoch = ARGV[1], ARGV[2]
local head = call('HMGET', KEYS[1], 'epoch', 'building_on')
local node = this_node()
if not node then return redis.error_reply('CLOSED') end

if step == 'begin' then
  if (tonumber(head[1]) or 0) > tonumber(epoch) then return redis.error_reply('CLOSED') end
  call('UNLINK', KEYS[1], KEYS[2], KEYS[3])
  call('HSET', KEYS[1], 'record', ARGV[3], 'layout', ARGV[4], 'epoch', epoch, 'term', epoch,
    'recorded', 0, 'ticket', ARGV[5], 'building_on', node, 'evicted', evictions())
else
  if head[1] ~= epoch or head[2] ~= node then return redis.error_reply('CLOSED') end
  call('HSET', KEYS[1], 'open_on', node)
end
