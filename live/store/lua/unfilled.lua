-- A shard that waits to be loaded from the record has no revision, so flushes and reads turn its work back.
-- No other script may give it one, or trust its keys.
--
-- Takes from partition: call
-- Offers: refusal_if_unfilled UNFILLED WANTED

local partition = string.sub(KEYS[1], 1, -#'head' - 1)
UNFILLED, WANTED = partition .. 'unfilled', partition .. 'wanted'

function refusal_if_unfilled(prefix, can_write)
  if call('HEXISTS', UNFILLED, prefix) == 0 then return nil end
  if can_write then call('HSET', WANTED, prefix, 1) end
  return redis.error_reply('UNFILLED shard')
end
