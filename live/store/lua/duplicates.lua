-- Telling a submission that has counted already, by its id or by its source and sequence.
--
-- Takes from partition: call
-- Takes from fold: bytes number_at
-- Takes from shard: commands key memory now prefetch runs shard start_run
-- Takes from facts: cache_of
-- Offers: is_duplicate prefetch_ids remember write_ids

local sub = string.sub

-- A player's sequences are 16 bytes for each source, the one used last at the end: whether it is the
-- player's own, its digest and its highest number. A player's own sources cannot crowd out others'.
local MOST_SOURCES = {o = 16, t = 1024}

-- The player's sequences with this submission's number, or nil if that is not a new one.
local function advanced_sequences(player, extras, is_own)
  local kind, sequence = is_own and 'o' or 't', extras.sequence or 0
  local source, known, kept, alike = kind .. extras.source, call('HGET', key('sequences'), player) or '', {}, {}
  for at = 1, #known, 16 do
    if sub(known, at, at + 8) ~= source then
      kept[#kept + 1] = sub(known, at, at + 15)
      if sub(known, at, at) == kind then alike[#alike + 1] = #kept end
    elseif number_at(known, at + 9) >= sequence then
      return nil
    end
  end
  if #alike >= MOST_SOURCES[kind] then table.remove(kept, alike[1]) end
  return table.concat(kept) .. source .. bytes(sequence)
end

function prefetch_ids(ids)
  prefetch('ZMSCORE', key('seen'), cache_of('seen'), ids)
end

function is_duplicate(player, id, extras, is_own)
  if id then
    local expires = cache_of('seen')[id]
    if expires == nil then expires = call('ZSCORE', key('seen'), id) end
    if expires and tonumber(expires) > now then return true end
  end
  if not extras.source then return false end
  extras.sequences = advanced_sequences(player, extras, is_own)
  return not extras.sequences
end

function remember(player, id, extras)
  if id then
    local expires, new_ids = now + shard.dedupe_for, cache_of('new_ids')
    local run = runs.seen or start_run('seen', {'Seen', expires, {}, {}})
    local n = #run[3] + 1
    run[3][n], run[4][n], memory.seen[id], new_ids[#new_ids + 1] = player, id, expires, id
  end
  if extras.sequences then
    call('HSET', key('sequences'), player, extras.sequences)
    local run = runs.sequences or start_run('sequences', {'Sequenced', {}, {}})
    run[2][#run[2] + 1], run[3][#run[3] + 1] = player, extras.sequences
  end
end

-- Returns whether more ids have run out than it dropped.
local function trim_ids(most)
  local expired = call('ZCOUNT', key('seen'), 0, now - 1)
  if expired > 0 then call('ZREMRANGEBYRANK', key('seen'), 0, math.min(expired, most) - 1) end
  return expired > most
end

function write_ids()
  local add, expires = {}, string.format('%d', now + shard.dedupe_for)
  for i, id in ipairs(memory.new_ids) do add[2 * i - 1], add[2 * i] = expires, id end
  call('ZADD', key('seen'), unpack(add))
  trim_ids(#add + 100)
end

function commands.Trim()
  return trim_ids(2000) and 'more' or 'applied'
end
