-- A board's limits, and holding the submissions that break one.
--
-- Takes from partition: call
-- Takes from fold: number_at
-- Takes from shard: NONE emit key ladder_named now shard stored
-- Takes from groups: lasting_groups
-- Takes from duplicates: remember
-- Offers: broken_limit hold

local MINUTE = 60e6

local function is_over(rate)
  return math.abs(now - cmsgpack.unpack(rate)) >= MINUTE
end

-- Each new minute that is counted drops some that are over, so the hash holds little more than it needs.
local function count_in_minute(player)
  local rates = key('rates')
  local rate = call('HGET', rates, player)
  local since, count = now, 0
  if rate and not is_over(rate) then since, count = cmsgpack.unpack(rate) end
  if count >= shard.per_minute then return false end
  call('HSET', rates, player, cmsgpack.pack(since, count + 1))
  if count == 0 then
    local sample = call('HRANDFIELD', rates, 4, 'WITHVALUES')
    for i = 1, #sample, 2 do
      if is_over(sample[i + 1]) then call('HDEL', rates, sample[i]) end
    end
    call('EXPIRE', rates, 61)
  end
  return true
end

-- A score that `comes_again` is counted in its minute then.
function broken_limit(player, score, extras, gain_over, comes_again)
  if extras.breaks then return extras.breaks end
  local old = stored(ladder_named(gain_over), player)
  local gain = shard.keep == 'sum' and shard.sign * score or old and number_at(old, 1) - score or 0
  if shard.max_gain and gain > shard.max_gain then return 'max_gain' end
  if shard.per_minute and not (comes_again or count_in_minute(player)) then return 'per_minute' end
end

function hold(player, id, extras, reason)
  remember(player, id, extras)
  call('HSET', key('held'), extras.hold[1], 1)
  emit('Held', player, reason, extras.hold, id or '', lasting_groups(player) or extras.default_groups or '')
  if extras.line then emit('Noted', player, extras.line, NONE, true) end
  return 'held'
end
