-- What hosts do to a player. The steps of an action run inside Act, under the player's lock.

local function set_pinned(player, pinned)
  if (pinned and call('HSET', key('pinned'), player, 1) or call('HDEL', key('pinned'), player)) == 1 then
    emit('Pinned', player, pinned)
  end
end

function commands.Rename(c)
  if is_locked(c.player) then return 'again' end
  rename(c.player, c.name, c.own, not (c.own or c.hidden))
  if c.pin ~= nil then set_pinned(c.player, c.pin) end
  if c.line then emit('Noted', c.player, c.line, NONE, false) end
  return 'applied'
end

function commands.Reject(c, locked_by_caller)
  if not locked_by_caller and is_locked(c.player) then return 'again' end
  if call('HDEL', key('held'), c.held) == 0 then return 'not_found' end
  emit('Decided', c.held)
  if c.line then emit('Noted', c.player, c.line, NONE, false) end
  return 'applied'
end

function commands.Put(c)
  local t = table_named(c.table)
  local old, new = stored(t, c.prefix .. c.player), c.result ~= '' and c.result
  if new and shard.league and is_decided(c.player, t, c.prefix) then return end
  if old ~= new then change(t, c.prefix, c.player, old, new) end
end

function commands.Amend(c)
  emit('Amended', c.player, c.period, c.group, c.old, c.new)
end

function commands.Undo(c)
  local traces = {}
  for r, refold in ipairs(c.refolds) do
    local result = refold.start ~= '' and refold.start
    for _, replay in ipairs(refold.replays) do
      local at, score, rest = unpack(cmsgpack.unpack(replay))
      result = folds[shard.keep](result, at, score, rest.subscores or NONE, rest.meta, math.huge)
      if not result then return 'score_overflow' end
    end
    local old = stored(table_named(refold.table), refold.prefix .. c.player)
    traces[r] = {refold.table, refold.prefix, old or '', result or ''}
  end
  for _, trace in ipairs(traces) do
    commands.Put({player = c.player, table = trace[1], prefix = trace[2], result = trace[4]})
  end
  if attempts_of(c.player) > 0 then add_attempts(c.player, -1) end
  emit('Noted', c.player, c.line, traces, false)
end

local function tell_ban(player, banned)
  emit('Banned', false, player, banned)
  if shard.mirrors or shard.frozen then emit('Banned', true, player, banned) end
end

function commands.Ban(c)
  call('HSET', key('bans'), c.player, 1)
  tell_ban(c.player, true)
end

function commands.Unban(c)
  call('HDEL', key('bans'), c.player)
  tell_ban(c.player, false)
end

function commands.Unlist(c)
  rename(c.player, '', false, true)
  set_pinned(c.player, false)
  set_lasting_groups(c.player, false)
  if attempts_of(c.player) > 0 then add_attempts(c.player, -attempts_of(c.player)) end
  if shard.frozen then emit('Attempted', true, c.player, 0) end
end

function commands.Erase(c)
  rename(c.player, '', false, true)
  set_lasting_groups(c.player, false)
  commands.Unseat(c)
  for _, hash in ipairs({'~names', 'pinned', 'bans', 'attempts', 'rates', 'sequences', 'undoable'}) do
    call('HDEL', key(hash), c.player)
  end
  local revealed = call('HGET', key('state'), 'revealed')
  if revealed and select(2, cmsgpack.unpack(revealed)) == c.player then call('HDEL', key('state'), 'revealed') end
  emit('Erased', c.player)
end

function commands.Note(c)
  emit('Noted', c.player, c.line, c.traces or NONE, false)
end

function commands.Lock(c)
  if is_locked(c.player) then return 'again' end
  call('HSET', key('locks'), c.player, cmsgpack.pack(c.lock, now))
  call('EXPIRE', key('locks'), 60)
  shard.guarded = true
  overrule()
  return 'applied'
end

local function holds_lock(c)
  local lock = call('HGET', key('locks'), c.player)
  return lock and cmsgpack.unpack(lock) == c.lock
end

function commands.Begin(c)
  if not holds_lock(c) then return 'lapsed' end
  call('HDEL', key('locks'), c.player)
  call('HSET', key('jobs'), c.player, c.lock)
  emit('Begun', c.player, c.lock, c.plan)
  return 'applied'
end

-- A step that can fail comes first, and fails before it has changed anything.
function commands.Act(c)
  local is_job, heard, failure = call('HGET', key('jobs'), c.player) == c.lock, shard.heard, nil
  if not (is_job or holds_lock(c)) then return 'lapsed' end
  overrule()
  for _, step in ipairs(c.steps or NONE) do
    if commands[step.command](step, true) == 'score_overflow' then
      failure = 'score_overflow'
      break
    end
  end
  if c.last then
    call('HDEL', key(is_job and 'jobs' or 'locks'), c.player)
    if is_job then emit('Finished', c.player) end
  end
  return failure or shard.heard > heard and 'applied' or 'unchanged'
end
