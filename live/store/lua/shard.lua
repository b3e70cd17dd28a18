-- The shard that commands are being carried out on: its tables and names, and the effects so far.
-- Changes to a table gather here, so that each entry is written once in a flush.
local NONE = {}
local now, head  -- of the flush
local shard      -- its Terms (see live/store/terms.py), and what `open_shard` adds
local commands = {}

local function open_shard(terms, state)
  shard = terms
  shard.overruled = tonumber(state[3]) or 0
  shard.tables, shard.effects, shard.runs, shard.heard = {}, {}, {}, 0
  local prefix = shard.prefix
  -- Most shards have none of these, and then no command has to look at them.
  shard.guarded = call('EXISTS', prefix .. 'bans', prefix .. 'locks', prefix .. 'jobs', prefix .. 'undoable') > 0
end

local function key(name) return shard.prefix .. name end

-- Effects with columns gather in runs. They do not depend on each other, and any other effect ends them.
local function emit(...)
  shard.effects[#shard.effects + 1] = {...}
  if next(shard.runs) then shard.runs = {} end
end

local function start_run(name, effect)
  shard.runs[name], shard.effects[#shard.effects + 1] = effect, effect
  return effect
end

-- Call when a result may get worse, or a player may be refused: see live/store/best_cache.py.
local function overrule()
  shard.overruled, shard.restated = shard.overruled + 1, true
end

-- Reads into `cache` those of `fields` that it lacks, in one call.
local function prefetch(command, name, cache, fields)
  if #fields < 2 then return end
  local values = call(command, name, unpack(fields))
  for i = 1, #fields do
    if cache[fields[i]] == nil then cache[fields[i]] = values[i] end
  end
end

local function table_named(name)
  local t = shard.tables[name]
  if not t then
    t = {
      name = name, order = shard.prefix .. name .. ':order', results = shard.prefix .. name .. ':results',
      value = {},             -- each field's result, as the flush goes on
      first = {}, last = {},  -- each changed field's member before and after the flush
    }
    t.band = shard.banded and sub(name, -1) ~= '+' and open_band(shard.prefix .. name, shard.width)
    shard.tables[name] = t
  end
  return t
end

local function size_of(t) return t.band and t.band.count or call('HLEN', t.results) end

local function prefetch_results(t, fields)
  if not t.band then prefetch('HMGET', t.results, t.value, fields) end
end

local function stored(t, field)
  local result = t.value[field]
  if result == nil then
    if t.band then result = banded_result(t.band, field) else result = call('HGET', t.results, field) end
    t.value[field] = result
  end
  return result
end

local function write(t, prefix, player, old, new)
  local field, width = prefix .. player, shard.width
  local old_member, new_member = member_of(width, prefix, player, old), member_of(width, prefix, player, new)
  if not t.first[field] then t.first[field] = old_member end
  t.value[field], t.last[field] = new, new_member
  local run = shard.runs[t] or start_run(t, {'Changed', t.name, {}, {}, {}})
  local n = #run[3] + 1
  run[3][n], run[4][n], run[5][n] = player, old_member, new_member
  shard.heard = shard.heard + 1
end

local function show_in_public(t, prefix, player)
  local copy, field = table_named('~' .. t.name), prefix .. player
  local old, new = stored(copy, field), stored(t, field)
  if old ~= new then write(copy, prefix, player, old, new) end
end

local function change(t, prefix, player, old, new)
  write(t, prefix, player, old, new)
  if shard.mirrors then show_in_public(t, prefix, player) end
end

-- Add before removing, so that a table which changes is never empty in between.
local function write_back(t)
  if t.band then return next(t.first) and write_band(t.band, t.first, t.last, t.value) end
  local add, set, remove, unset, n = {}, {}, {}, nil, 0
  for field, old in pairs(t.first) do
    local new = t.last[field]
    if old ~= new then
      if new == '' then
        unset = unset or {}
        unset[#unset + 1] = field
      else
        add[n + 1], add[n + 2], set[n + 1], set[n + 2] = '0', new, field, t.value[field]
        n = n + 2
      end
      if old ~= '' then remove[#remove + 1] = old end
    end
  end
  if n > 0 then
    call('ZADD', t.order, unpack(add))
    call('HSET', t.results, unpack(set))
  end
  if #remove > 0 then call('ZREM', t.order, unpack(remove)) end
  if unset then call('HDEL', t.results, unpack(unset)) end
end

local function name_of(player)
  local name = shard.names and shard.names[player]
  if name == nil then name = call('HGET', key('names'), player) end
  return name or ''
end

local function set_name(public, player, name)
  local hash = public and '~names' or 'names'
  local old = public and (call('HGET', key(hash), player) or '') or name_of(player)
  if old == name then return end
  if name == '' then call('HDEL', key(hash), player) else call('HSET', key(hash), player, name) end
  if shard.names and not public then shard.names[player] = name end
  local run = shard.runs[hash] or start_run(hash, {'Named', public, {}, {}, {}})
  local n = #run[3] + 1
  run[3][n], run[4][n], run[5][n] = player, old, name
  shard.heard = shard.heard + 1
end

local function has(hash, player)
  return call('HEXISTS', key(hash), player) == 1
end

local function add_attempts(player, count)
  local attempts = call('HINCRBY', key('attempts'), player, count)
  if attempts == 0 then call('HDEL', key('attempts'), player) end
  emit('Attempted', false, player, attempts)
  if shard.mirrors then emit('Attempted', true, player, attempts) end
end

local function attempts_of(player)
  return tonumber(call('HGET', key('attempts'), player)) or 0
end

-- A lock whose holder has not used it in time gives way to the next writer. That of a recorded job never does.
local LOCK_LIFE = 5e6
local function is_locked(player)
  if not shard.guarded then return false end
  if has('jobs', player) then return true end
  local lock = call('HGET', key('locks'), player)
  if not lock then return false end
  if math.abs(now - select(2, cmsgpack.unpack(lock))) < LOCK_LIFE then return true end
  call('HDEL', key('locks'), player)
  return false
end
