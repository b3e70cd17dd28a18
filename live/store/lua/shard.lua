-- The shard that commands are being carried out on: its ladders and names, and the effects so far.
-- Changes to a ladder gather here, so that each entry is written once in a flush.
--
-- Takes from partition: call rung_of
-- Takes from bands: banded_result open_band take_survey write_band
-- Offers: change close_shard commands count_unnamed emit has head is_locked key
-- Offers: ladder_named memory name_of NONE now open_shard outdate_bests prefetch prefetch_names
-- Offers: prefetch_results rename runs set_name set_pinned shard show_in_public size_of start_run stored
-- Offers: write_all_back write_back

local sub = string.sub

NONE = {}
commands = {}

-- `now` and `head` are those of the flush. `shard` is the rules of live/store/shard_rules.py, and what
-- `open_shard` adds. `memory` is for whatever else a command wants to keep until the shard is closed.
memory, runs = {}, {}

-- A flush may have one score for each of many shards, and then making tables costs more than Redis'
-- commands do. So all of these are emptied when a shard is closed, and used again for the next.
local effects, names, by_name, opened = {}, {}, {}, {}

local function empty(t)
  for field in pairs(t) do t[field] = nil end
end

-- A plain shard has no bans, locks or lasting groups, so no command has to look for them.
function open_shard(rules, prefix, bests_version, is_plain, unkept)
  shard = rules
  shard.unkept = unkept
  shard.prefix, shard.bests_version, shard.heard = prefix, bests_version, 0
  shard.attempts, shard.sent = 0, ''  -- How many unlogged attempts there have been, and how the last came.
  shard.guarded = not is_plain and call('EXISTS', prefix .. 'bans', prefix .. 'locks', prefix .. 'jobs') > 0
  shard.has_members = not is_plain and call('EXISTS', prefix .. 'members') == 1
end

function key(name) return shard.prefix .. name end

-- Effects with columns gather in runs. They do not depend on each other, and any other effect ends them.
function emit(...)
  effects[#effects + 1] = {...}
  empty(runs)
end

function start_run(name, effect)
  runs[name], effects[#effects + 1] = effect, effect
  return effect
end

-- Call when a result may get worse, or a player may be refused: see live/store/best_cache.py.
function outdate_bests()
  shard.bests_version = shard.bests_version + 1
end

-- Reads into `cache` those of `fields` that it lacks, in one call.
function prefetch(command, name, cache, fields)
  if #fields < 2 then return end
  local values = call(command, name, unpack(fields))
  for i = 1, #fields do
    if cache[fields[i]] == nil then cache[fields[i]] = values[i] end
  end
end

function ladder_named(name)
  local t = by_name[name]
  if t and t.order then return t end
  if not t then
    t = {
      name = name, order = false, results = false, band = false,
      value = {},             -- each field's result, as the flush goes on
      first = {}, last = {},  -- each changed field's rung before and after the flush
      spare_run = {'Changed', name, {}, {}, {}, {}, ''},
    }
    by_name[name] = t
  end
  local prefix = shard.prefix
  t.order, t.results, opened[#opened + 1] = prefix .. name .. ':order', prefix .. name .. ':results', t
  t.band = shard.banded and sub(name, -1) ~= '+' and open_band(prefix .. name, shard.width)
  return t
end

function size_of(t) return t.band and t.band.count or call('HLEN', t.results) end

function prefetch_results(t, fields)
  if not t.band then prefetch('HMGET', t.results, t.value, fields) end
end

function stored(t, field)
  local result = t.value[field]
  if result == nil then
    if t.band then result = banded_result(t.band, field) else result = call('HGET', t.results, field) end
    t.value[field] = result
  end
  return result
end

local function write(t, prefix, player, old, new, attempt)
  local field, width = prefix == '' and player or prefix .. player, shard.width
  local old_rung, new_rung = rung_of(width, prefix, player, old), rung_of(width, prefix, player, new)
  if not t.first[field] then t.first[field] = old_rung end
  t.value[field], t.last[field] = new, new_rung
  local run = runs[t]
  if not run or run[7] ~= shard.sent then
    if run then empty(runs) end
    run = start_run(t, t.spare_run[3][1] and {'Changed', t.name, {}, {}, {}, {}} or t.spare_run)
    run[7] = shard.sent
  end
  local n = #run[3] + 1
  run[3][n], run[4][n], run[5][n], run[6][n] = player, old_rung, new_rung, attempt or 0
  shard.heard = shard.heard + 1
end

function show_in_public(t, prefix, player)
  local copy, field = ladder_named('~' .. t.name), prefix .. player
  local old, new = stored(copy, field), stored(t, field)
  if copy.band and shard.mirrors and not copy.band.survey then take_survey(copy.band, t.band) end
  if old ~= new then write(copy, prefix, player, old, new) end
end

-- `attempt` is the number of the unlogged attempt that has made the change, if one has.
function change(t, prefix, player, old, new, attempt)
  write(t, prefix, player, old, new, attempt)
  if shard.mirrors then show_in_public(t, prefix, player) end
end

local add, set, remove = {}, {}, {}

-- Add before removing, so that a ladder which changes is never empty in between.
function write_back(t)
  if t.band then
    if next(t.first) then write_band(t.band, t.first, t.last, t.value) end
    return empty(t.first)
  end
  local first, last, added, removed = t.first, t.last, 0, 0
  for field, old in pairs(first) do
    local new = last[field]
    first[field] = nil
    if old ~= new then
      if new == '' then
        call('HDEL', t.results, field)
      else
        add[added + 1], add[added + 2], set[added + 1], set[added + 2] = '0', new, field, t.value[field]
        added = added + 2
      end
      if old ~= '' then remove[removed + 1], removed = old, removed + 1 end
    end
  end
  if added > 0 then
    call('ZADD', t.order, unpack(add, 1, added))
    call('HSET', t.results, unpack(set, 1, added))
  end
  if removed > 0 then call('ZREM', t.order, unpack(remove, 1, removed)) end
end

function write_all_back()
  for i = 1, #opened do write_back(opened[i]) end
end

-- Returns the shard's effects, packed, if it has any.
function close_shard()
  local packed = effects[1] and cmsgpack.pack(effects)
  for i = #opened, 1, -1 do
    local t = opened[i]
    local value, last, run = t.value, t.last, t.spare_run
    for field in pairs(value) do value[field], last[field] = nil, nil end
    for n = #run[3], 1, -1 do run[3][n], run[4][n], run[5][n], run[6][n] = nil, nil, nil, nil end
    t.order, opened[i] = false, nil
  end
  for i = #effects, 1, -1 do effects[i] = nil end
  if packed then empty(runs) end
  empty(names)
  if next(memory) then memory = {} end
  return packed
end

-- A flush is sized by the rankings that its commands name, and one call takes only so many arguments.
local MOST_UNNAMED = 1000
function count_unnamed(rankings)
  memory.unnamed = (memory.unnamed or 0) + rankings
  if memory.unnamed < MOST_UNNAMED then return end
  memory.unnamed = 0
  write_all_back()
end

function prefetch_names(players)
  prefetch('HMGET', key('names'), names, players)
end

function name_of(player)
  local name = names[player]
  if name == nil then
    name = call('HGET', shard.prefix .. 'names', player)
    names[player] = name
  end
  return name or ''
end

function set_name(public, player, name)
  local hash = public and '~names' or 'names'
  local old = public and (call('HGET', key(hash), player) or '') or name_of(player)
  if old == name then return end
  if name == '' then call('HDEL', key(hash), player) else call('HSET', key(hash), player, name) end
  if not public then names[player] = name end
  local run = runs[hash] or start_run(hash, {'Named', public, {}, {}, {}})
  local n = #run[3] + 1
  run[3][n], run[4][n], run[5][n] = player, old, name
  shard.heard = shard.heard + 1
end

function has(hash, player)
  return call('HEXISTS', key(hash), player) == 1
end

-- `in_public` is for a host's renames, which show at once on a frozen board.
function rename(player, name, unless_pinned, in_public)
  if unless_pinned and name ~= name_of(player) and has('pinned', player) then return end
  set_name(false, player, name)
  if shard.mirrors or (in_public and shard.frozen) then set_name(true, player, name) end
end

function set_pinned(player, pinned)
  if (pinned and call('HSET', key('pinned'), player, 1) or call('HDEL', key('pinned'), player)) == 1 then
    emit('Pinned', player, pinned)
  end
end

-- A lock whose holder has not used it in time gives way to the next writer. That of a recorded job never does.
local LOCK_LIFE = 5e6
function is_locked(player)
  if not shard.guarded then return false end
  if has('jobs', player) then return true end
  local lock = call('HGET', key('locks'), player)
  if not lock then return false end
  if math.abs(now - select(2, cmsgpack.unpack(lock))) < LOCK_LIFE then return true end
  call('HDEL', key('locks'), player)
  return false
end
