#!lua flags=allow-oom
-- Brings a shard up to a board's revision, which shuts out work planned under older ones.
--
-- KEYS: head, log, tokens, state. ARGV: revision, feed, token, log entry, and one of
--   check   only confirm the revision: the first shard changes with the board's document
--   adopt   take it
--   retire  take it, and forget the shard once no worker can still have the board cached
-- Returns the token to wait for.
local STATE = KEYS[4]
local revision, channel, token, entry, mode = tonumber(ARGV[1]), unpack(ARGV, 2)

local head = open_head()
if not head then return redis.error_reply('CLOSED') end
local current = tonumber(call('HGET', STATE, 'revision')) or 0
if current < revision then
  if mode == 'check' then return redis.error_reply('STALE') end
  adopt(head, STATE, channel, revision)
  append(token, entry)
end
if mode == 'retire' then call('EXPIRE', STATE, 3600) end
return last_token()
