-- The commands that keep a derived board following its sources: see live/ranking/derived_commands.py.

function commands.Total(c)
  if is_locked(c.player) then return 'again' end
  commands.Put({player = c.player, table = c.period, prefix = '', result = c.result})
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
