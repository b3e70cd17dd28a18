#!lua flags=allow-oom
-- Closes and opens a partition around its repair or its rebuild. KEYS: head, log, tickets.
-- ARGV: the name of a step below, and its arguments.
--
-- Takes from partition: call evictions this_node

local HEAD, LOG, TICKETS = unpack(KEYS)
local node, steps, CLOSED = this_node(), {}, redis.error_reply('CLOSED')
if not node then return CLOSED end

local head = {}
local fields = call('HGETALL', HEAD)
for i = 1, #fields, 2 do head[fields[i]] = fields[i + 1] end

-- Closes it, and returns where it stands: its epoch, count and ticket, and what it has logged beyond those.
-- All that stays as it is until a repair has ended, so one that is cut short can be done again.
-- Returns nothing if the keys may differ from what its log led to.
function steps.inspect(identity, layout, token)
  local checked_on = head.open_on or head.inspected_on
  if head.record ~= identity or head.layout ~= layout or not checked_on then return false end
  if checked_on == node and head.evicted ~= evictions() then return false end
  call('HDEL', HEAD, 'open_on', 'building_on')
  call('HSET', HEAD, 'inspected_on', node, 'inspected_by', token, 'evicted', evictions())
  return {tonumber(head.epoch), tonumber(head.recorded), head.ticket, call('LRANGE', LOG, 0, -1)}
end

function steps.repair(epoch, token)
  if head.inspected_by ~= token then return CLOSED end
  call('HSET', HEAD, 'term', epoch, 'building_on', node)
end

function steps.rebuild(epoch, identity, layout, ticket)
  if (tonumber(head.epoch) or 0) > tonumber(epoch) then return CLOSED end
  call('UNLINK', HEAD, LOG, TICKETS)
  call('HSET', HEAD, 'record', identity, 'layout', layout, 'epoch', epoch, 'term', epoch,
    'recorded', 0, 'ticket', ticket, 'building_on', node, 'evicted', evictions())
end

function steps.open(epoch, ticket)
  if head.term ~= epoch or head.building_on ~= node then return CLOSED end
  if head.open_on then return end
  call('UNLINK', LOG, TICKETS)
  call('HDEL', HEAD, 'inspected_on', 'inspected_by')
  call('HSET', HEAD, 'epoch', epoch, 'recorded', 0, 'ticket', ticket, 'open_on', node)
end

-- A new term shuts out whoever was loading its shards before. A resharding starts again too.
function steps.take_over(term)
  if head.open_on ~= node then return CLOSED end
  term = math.max(tonumber(term), head.term + 1)
  call('HSET', HEAD, 'term', string.format('%d', term))
  return term
end

return steps[ARGV[1]](unpack(ARGV, 2))
