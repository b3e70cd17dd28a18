-- Hashes by player of which a flush reads each field once: lasting groups, seats and tiers.
--
-- Takes from partition: call
-- Takes from shard: key memory runs start_run
-- Offers: cache_of fact_of set_fact set_facts

function cache_of(hash)
  memory[hash] = memory[hash] or {}
  return memory[hash]
end

function fact_of(hash, player)
  local cache = cache_of(hash)
  if cache[player] == nil then cache[player] = call('HGET', key(hash), player) end
  return cache[player]
end

function set_fact(hash, effect, player, value)
  if value then call('HSET', key(hash), player, value) else call('HDEL', key(hash), player) end
  cache_of(hash)[player] = value
  local run = runs[hash] or start_run(hash, {effect, {}, {}})
  run[2][#run[2] + 1], run[3][#run[3] + 1] = player, value or ''
end

-- The same for up to a few thousand players, none of whose values is taken away.
function set_facts(hash, effect, players, values)
  if not players[1] then return end
  local cache, run, fields = cache_of(hash), runs[hash] or start_run(hash, {effect, {}, {}}), {}
  local before = #run[2]
  for i, player in ipairs(players) do
    local value = values[i]
    cache[player], run[2][before + i], run[3][before + i] = value, player, value
    fields[2 * i - 1], fields[2 * i] = player, value
  end
  call('HSET', key(hash), unpack(fields))
end
