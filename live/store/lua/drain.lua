#!lua flags=allow-oom
-- The recorder's visit to a partition: drops what the record now holds and hands over what is next.
--
-- KEYS: head, log, tickets, receipts.
-- ARGV: the record's identity, the layout; the record's epoch, count of entries and last ticket for
-- this partition; a new term; the node as it was seen before that checkpoint was read, or ''; and '1'
-- if the tables are so far behind that large writes should wait.
-- Returns {'ok', tickets, entries, whether shards wait to be loaded}, or what is wrong and this node:
--   lost     Redis lacks something that the record holds: repair or rebuild
--   ahead    the record lacks something that was recorded: the checkpoint is old, or the record is
--   moved    Redis restarted or failed over: read the checkpoint again and confirm
--   foreign  it belongs to another record
--
-- Takes from partition: call evictions this_node

local LOG, TICKETS, RECEIPTS = KEYS[2], KEYS[3], KEYS[4]
local identity, layout, epoch, count, ticket, term, confirmed, congested = unpack(ARGV)
local node = this_node(true)
if not node then return redis.error_reply('CLOSED') end
local head = call('HMGET', KEYS[1], 'record', 'layout', 'epoch', 'recorded', 'ticket', 'open_on', 'evicted', 'congested',
  'has_unfilled')

local function wrong(what) return {what, node} end
if head[1] and head[1] ~= identity then return wrong('foreign') end
if not head[1] or head[2] ~= layout or tonumber(head[3]) < tonumber(epoch) then return wrong('lost') end
if not head[6] then return wrong('lost') end
local done = count - head[4]
if head[3] ~= epoch or done < 0 then return wrong('ahead') end
if ticket ~= (done == 0 and head[5] or call('LINDEX', TICKETS, done - 1)) then return wrong('lost') end
if head[6] ~= node then
  if confirmed ~= node then return wrong('moved') end
  call('HSET', KEYS[1], 'open_on', node, 'term', term, 'evicted', evictions(), 'stuck_since', call('TIME')[1])
elseif done == 0 and head[7] ~= evictions() then  -- Each flush checks this itself, and then none follows.
  return wrong('lost')
end
if head[8] ~= congested then call('HSET', KEYS[1], 'congested', congested) end

if done > 0 then
  local receipts = table.concat(call('LPOP', TICKETS, done))
  call('LTRIM', LOG, done, -1)
  call('HSET', KEYS[1], 'recorded', count, 'ticket', ticket, 'stuck_since', call('TIME')[1])
  if call('LPUSH', RECEIPTS, receipts) > 600 then call('LTRIM', RECEIPTS, 0, 499) end
  call('SPUBLISH', RECEIPTS, receipts)
end
local tickets = call('LRANGE', TICKETS, 0, 127)
return {'ok', tickets, #tickets > 0 and call('LRANGE', LOG, 0, 127) or {}, head[9] and 1 or 0}
