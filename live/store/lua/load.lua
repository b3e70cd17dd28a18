#!lua flags=allow-oom
-- Fills or clears keys from the record, unless the partition has changed hands since the job began.
--
-- KEYS: head, a key that never exists. ARGV: the term, and a list of {command, key, arguments}.
--
-- Takes from partition: call this_node
-- Takes from unfilled: UNFILLED WANTED
-- Takes from bands: drop_some open_band set_cuts set_edges taken_apart write_band
-- Takes from shard: change close_shard ladder_named open_shard stored write_all_back

local head = call('HMGET', KEYS[1], 'term', 'open_on', 'building_on')
if head[1] ~= ARGV[1] or (head[2] or head[3]) ~= this_node() then return redis.error_reply('CLOSED') end

-- Further commands. The key of the first three is the base of a banded ladder, and of the others a shard's prefix.
local load = {}

function load.survey(base, arguments)
  local band, name, cut, edges = open_band(base), unpack(arguments)
  set_edges(band, '', edges)
  set_cuts(band, cut, cut)
  call('HSET', base .. ':band', 'survey', name)
end

function load.band(base, arguments)
  local band, olds, news, results = open_band(base, arguments[1]), {}, {}, {}
  for i = 2, #arguments do
    local player, result = taken_apart(band.width, arguments[i])
    olds[player], news[player], results[player] = '', arguments[i], result
  end
  write_band(band, olds, news, results)
end

function load.unband(base)
  local band = open_band(base)
  repeat until not drop_some(band)
end

-- Gives players their rungs in one ladder, whatever it holds for them. An empty rung is no entry.
function load.put(prefix, arguments)
  if call('HEXISTS', UNFILLED, prefix) == 1 then return end  -- Its keys may be in any state.
  local name, width, banded = unpack(arguments, 1, 3)
  open_shard({width = width, banded = banded}, prefix, 0, true)
  local t = ladder_named(name)
  for i = 4, #arguments, 3 do
    local group, player, rung = unpack(arguments, i, i + 2)
    local old, new = stored(t, group .. player), rung ~= '' and select(2, taken_apart(width, rung))
    if old ~= new then change(t, group, player, old, new) end
  end
  write_all_back()
  close_shard()
end

function load.close(prefix, arguments)
  call('UNLINK', prefix .. 'state')
  call('HSET', UNFILLED, prefix, arguments[1])
  call('HSET', KEYS[1], 'has_unfilled', 1)
end

function load.revise(prefix, arguments)
  if call('HEXISTS', UNFILLED, prefix) == 0 then call('HSET', prefix .. 'state', 'revision', arguments[1]) end
end

-- Without a revision, the shard is gone for good.
function load.open(prefix, arguments)
  call('HDEL', UNFILLED, prefix)
  call('HDEL', WANTED, prefix)
  if arguments[1] then load.revise(prefix, arguments) end
  if call('EXISTS', UNFILLED) == 0 then call('HDEL', KEYS[1], 'has_unfilled') end
end

for _, step in ipairs(cmsgpack.unpack(ARGV[2])) do
  if load[step[1]] then load[step[1]](step[2], step[3]) else call(step[1], step[2], unpack(step[3])) end
end
