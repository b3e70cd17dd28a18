-- The commands that keep a derived board following its sources: see live/derived/commands.py.
--
-- Seldom needed.
-- Takes from shard: commands has is_locked ladder_named name_of shard stored
-- Takes from hosting: put

local sub = string.sub

-- The ladder of the command's ranking, and what stands in front of its rungs there.
local function ranking_of(c)
  if not c.group or c.group == '' then return c.period, '' end
  return c.period .. '+', c.group .. '\0'
end

function commands.Total(c)
  if is_locked(c.player) then return 'again' end
  local ladder, prefix = ranking_of(c)
  put(ladder, prefix, c.player, c.result)
  return 'applied'
end

function commands.Restate(c)
  if is_locked(c.player) then return 'again' end
  local ladder, prefix = ranking_of(c)
  local copy = ladder_named('~' .. ladder)
  local shown = stored(copy, prefix .. c.player) or ''
  for i, replaced in ipairs(c.replaces) do
    if sub(shown, 1, shard.width) == sub(replaced, 1, shard.width) then
      put(copy.name, prefix, c.player, c.results[i])
      return 'applied'
    end
  end
  for _, result in ipairs(c.results) do
    if shown == result then return 'unchanged' end
  end
  put(copy.name, prefix, c.player, '')
  return 'applied'
end

function commands.TakeName(c)
  local outranks = name_of(c.player) == '' or (c.pinned and not has('pinned', c.player))
  if not (c.replaces or outranks) then return 'unchanged' end
  return commands.Rename({player = c.player, name = c.name, pin = c.pinned or nil, own = not c.pinned})
end

function commands.Forget(c)
  if is_locked(c.player) then return 'again' end
  commands.Erase(c)
  return 'applied'
end
