#!lua flags=allow-oom
-- Replaces documents of one kind in a partition, each if it is still the one that the caller read.
--
-- KEYS: head, log, tickets, the documents' hash, a key that never exists.
-- ARGV: the ticket, the start of the log's entry, 'grows' if a full Redis should refuse this, and the
-- documents, packed. Each is {name, expected ('' for none, '*' for any), new ('' deletes), its section of the
-- entry}; for a board also its revision and the prefix of its first shard, which changes in the same step.
-- Returns the log's epoch and the number of the entry, or nothing if other documents stand in all their places.
--
-- Takes from partition: adopt append call head_for_writing
-- Takes from unfilled: refusal_if_unfilled

local DOCUMENTS = KEYS[4]
local ticket, entry, grows, documents = ARGV[1], {ARGV[2]}, ARGV[3], cmsgpack.unpack(ARGV[4])

local head, closed = head_for_writing()
if not head then return closed end
if head.behind then return redis.error_reply('BEHIND') end
for _, document in ipairs(documents) do
  local refusal = document[6] and refusal_if_unfilled(document[6], true)
  if refusal then return refusal end
end
if grows == 'grows' then
  local used, most = string.match(call('INFO', 'memory'), 'used_memory:(%d+).-\nmaxmemory:(%d+)')
  if most and most ~= '0' and tonumber(used) > tonumber(most) then return redis.error_reply('OOM Redis is full') end
end

for _, document in ipairs(documents) do
  local name, expected, new, section, revision, prefix = unpack(document)
  if expected == '*' or expected == (call('HGET', DOCUMENTS, name) or '') then
    if new == '' then call('HDEL', DOCUMENTS, name) else call('HSET', DOCUMENTS, name, new) end
    if prefix then adopt(head, prefix, tonumber(revision)) end
    entry[#entry + 1] = section
  end
end
if not entry[2] then return false end
call('HSET', KEYS[1], DOCUMENTS, ticket)
append(ticket, table.concat(entry))
return {tonumber(head.epoch), head.next}
