#!lua flags=allow-oom
-- Replaces one document of a partition, if it is still the one that the caller read.
--
-- KEYS: head, log, tickets, the documents' hash, a key that never exists.
-- ARGV: name, expected ('' for none, '*' for any), new ('' deletes), ticket, log entry, and 'grows' if a
-- full Redis should refuse it; for a board also its revision and the prefix of its first shard, which
-- changes in the same step.
-- Returns the log's epoch and the number of the entry, or nothing if another document stands.
--
-- Takes from partition: adopt append call head_for_writing
-- Takes from unfilled: refusal_if_unfilled

local DOCUMENTS = KEYS[4]
local name, expected, new, ticket, entry, grows, revision, prefix = unpack(ARGV)

local head, closed = head_for_writing()
if not head then return closed end
if head.behind then return redis.error_reply('BEHIND') end
local refusal = prefix and refusal_if_unfilled(prefix, true)
if refusal then return refusal end
if expected ~= '*' and expected ~= (call('HGET', DOCUMENTS, name) or '') then return false end
if grows == 'grows' then
  local used, most = string.match(call('INFO', 'memory'), 'used_memory:(%d+).-\nmaxmemory:(%d+)')
  if most and most ~= '0' and tonumber(used) > tonumber(most) then return redis.error_reply('OOM Redis is full') end
end

if new == '' then call('HDEL', DOCUMENTS, name) else call('HSET', DOCUMENTS, name, new) end
call('HSET', KEYS[1], DOCUMENTS, ticket)
if prefix then adopt(head, prefix, tonumber(revision)) end
append(ticket, entry)
return {tonumber(head.epoch), head.next}
