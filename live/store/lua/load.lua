#!lua flags=allow-oom
-- Fills or clears keys from the record, unless the partition has changed hands since the job began.
--
-- KEYS: head, a key that never exists. ARGV: the term, and a list of {command, key, arguments}.
local head = call('HMGET', KEYS[1], 'term', 'open_on', 'building_on')
if head[1] ~= ARGV[1] or (head[2] or head[3]) ~= this_node() then return redis.error_reply('CLOSED') end

-- Two more commands, whose key is the base of a banded table.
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

for _, step in ipairs(cmsgpack.unpack(ARGV[2])) do
  if load[step[1]] then load[step[1]](step[2], step[3]) else call(step[1], step[2], unpack(step[3])) end
end
