-- How many of `max_attempts` a player has used. live/ranking/allowance.py says how that is stored.
--
-- Seldom needed.
-- Takes from partition: call
-- Takes from shard: commands emit key shard
-- Offers: add_attempts has_no_attempts_left set_attempts

local format = string.format

-- How many there are in the span, and the pairs of the other periods that are not final.
local function read(player, span)
  local used, others = 0, ''
  for time, count in string.gmatch(call('HGET', key('attempts'), player) or '', '(%d+) (%d+)') do
    if tonumber(time) >= span[1] and tonumber(time) < span[2] then
      used = used + count
    elseif tonumber(time) >= shard.attempts_since then
      others = others .. time .. ' ' .. count .. ' '
    end
  end
  return used, others
end

function set_attempts(player, text)
  if text == '' then
    if call('HDEL', key('attempts'), player) == 0 then return end
  else
    call('HSET', key('attempts'), player, text)
  end
  emit('Used', false, player, text)
  if shard.mirrors then emit('Used', true, player, text) end
end

function has_no_attempts_left(player, span)
  return read(player, span) >= shard.max_attempts
end

function add_attempts(player, span, more)
  local used, others = read(player, span)
  set_attempts(player, used + more > 0 and others .. format('%d %d', span[1], used + more) or others)
end

function commands.CountAttempts(c)
  add_attempts(c.player, c.span, c.more)
end
