-- The public copy: filling it a little at a time, revealing players in it, and dropping it.
--
-- Seldom needed.
-- Takes from partition: call
-- Takes from bands: drop_some each_in_bucket
-- Takes from shard: commands emit head is_locked key ladder_named name_of set_name shard show_in_public

local sub = string.sub

local copy_fact = {
  names = function(player) set_name(true, player, name_of(player)) end,
  bans = function(player) emit('Banned', true, player, true) end,
  attempts = function(player, used) emit('Used', true, player, used) end,
}

-- As HSCAN does. A split moves players only to a later bucket, so none is missed.
local function scan_buckets(band, cursor)
  local number, found = tonumber(cursor), {}
  while #found < 200 and number < band.buckets and number < cursor + 50 do
    each_in_bucket(band, number, function(player, result) found[#found + 1], found[#found + 2] = player, result end)
    number = number + 1
  end
  return {number < band.buckets and string.format('%d', number) or '0', found}
end

-- Where the copying of each ladder and hash has got to is kept here, so any number of callers share the work.
-- A cursor means nothing on another node, so each term starts over.
function commands.Copy(c)
  local progress = c.name .. ' ' .. string.format('%d', head.term)
  local cursor = call('HGET', key('copied'), progress) or '0'
  if cursor == 'done' then return 'applied' end
  local t = not copy_fact[c.name] and ladder_named(c.name)
  local hash = t and t.results or key(c.name)
  local following, found = unpack(t and t.band and scan_buckets(t.band, cursor) or call('HSCAN', hash, cursor, 'COUNT', 120))
  for i = 1, #found, 2 do
    local field = found[i]
    if t then
      local cut = sub(c.name, -1) == '+' and string.find(field, '\0', 1, true) or 0
      if t.value[field] == nil then t.value[field] = found[i + 1] end
      show_in_public(t, sub(field, 1, cut), sub(field, cut + 1))
    else
      copy_fact[c.name](field, found[i + 1])
    end
  end
  call('HSET', key('copied'), progress, following == '0' and 'done' or following)
  return following == '0' and 'applied' or 'more'
end

function commands.DropCopy(c)
  for _, period in ipairs(c.periods) do
    local whole, grouped = ladder_named('~' .. period), ladder_named('~' .. period .. '+')
    if whole.band and drop_some(whole.band) then return 'more' end
    call('UNLINK', whole.order, whole.results, grouped.order, grouped.results)
  end
  call('UNLINK', key('~names'), key('copied'))
  emit('CopyDropped')
  return 'applied'
end

function commands.Reveal(c)
  if is_locked(c.player) then return 'again' end
  local heard = shard.heard
  for i, name in ipairs(c.ladders) do show_in_public(ladder_named(name), c.prefixes[i], c.player) end
  local status = shard.heard > heard and 'applied' or 'unchanged'
  set_name(true, c.player, name_of(c.player))
  emit('Revealed', c.player)
  return status
end

function commands.Announce(c)
  emit('Announced', c.period, c.group, c.step)
  shard.heard = shard.heard + 1
  return 'applied'
end
