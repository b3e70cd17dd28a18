#!lua
-- Replaces one document of a partition, if it is still the one that the caller read.
--
-- KEYS: head, log, tokens, the documents' hash. For a board also its first shard's state, which
-- changes in the same step, and then pairs of a true key and its public copy.
-- ARGV: name, expected ('' for none, '*' for any), new ('' deletes), token, log entry; for a
-- board also its revision, its feed, and 'freeze' if the copies are to be made and not only dropped.
local DOCUMENTS, STATE = KEYS[4], KEYS[5]
local name, expected, new, token, entry, revision, channel, copies = unpack(ARGV)

local head = open_head()
if not head then return redis.error_reply('CLOSED') end
if is_behind(head) then return redis.error_reply('BEHIND') end
if expected ~= '*' and expected ~= (call('HGET', DOCUMENTS, name) or '') then return redis.error_reply('STALE') end

if new == '' then call('HDEL', DOCUMENTS, name) else call('HSET', DOCUMENTS, name, new) end
call('HSET', KEYS[1], DOCUMENTS, token)
for i = 6, #KEYS, 2 do
  call('UNLINK', KEYS[i + 1])
  if copies == 'freeze' then call('COPY', KEYS[i], KEYS[i + 1]) end
end
if STATE then adopt(head, STATE, channel, tonumber(revision)) end
append(token, entry)
return token
