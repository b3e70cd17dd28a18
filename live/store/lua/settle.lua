#!lua flags=allow-oom
-- Brings a shard up to a board's revision, which shuts out work planned under older ones.
--
-- KEYS: head, log, tickets, a key that never exists.
-- ARGV: revision, the shard's prefix, ticket, log entry, and one of
--   check   only confirm the revision: the first shard changes with the board's document
--   adopt   take it
--   loaded  the same, for a shard that has just been filled
--   note    only log the entry
--   retire  take it, and forget the shard once no worker can still have the board cached
-- Returns the ticket to wait for, and how many jobs are unfinished on the shard.
--
-- Takes from partition: adopt append call head_for_writing last_ticket
-- Takes from unfilled: refusal_if_unfilled

local revision, prefix, ticket, entry, mode = tonumber(ARGV[1]), unpack(ARGV, 2)

local head, closed = head_for_writing()
if not head then return closed end
local refusal = refusal_if_unfilled(prefix, true)
if refusal then return refusal end
local current = tonumber(call('HGET', prefix .. 'state', 'revision')) or 0
if mode == 'check' and current ~= revision then return redis.error_reply('STALE') end
if mode == 'note' then
  append(ticket, entry)
elseif current < revision then
  adopt(head, prefix, revision)
  append(ticket, entry)
end
if mode == 'retire' then call('EXPIRE', prefix .. 'state', 3600) end
return {last_ticket(), call('HLEN', prefix .. 'jobs')}
