-- What hosts do to a player. The steps of an action run inside Act, under the player's lock.
--
-- Seldom needed.
-- Takes from partition: call rung_of
-- Takes from shard: NONE change commands emit is_locked key ladder_named name_of now
-- Takes from shard: outdate_bests rename set_pinned shard stored
-- Takes from allowance: set_attempts
-- Takes from groups: set_lasting_groups
-- Takes from leagues: is_decided
-- Takes from facts.py: PLAYER_HASHES
-- Offers: put

function commands.Rename(c, locked_by_caller)
  if not locked_by_caller and is_locked(c.player) then return 'again' end
  if c.guest and name_of(c.player) == '' and call('HLEN', key('names')) >= shard.guest_limit then return 'too_many_guests' end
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

function put(ladder, prefix, player, result)
  local t = ladder_named(ladder)
  local old, new = stored(t, prefix .. player), result ~= '' and result
  if new and shard.league and is_decided(player, t, prefix) then return end
  if old ~= new then change(t, prefix, player, old, new) end
end

function commands.Put(c)
  put(c.table, c.prefix, c.player, c.result)
end

function commands.Amend(c)
  -- A cohort that has closed since the action was planned has not taken the result.
  if c.is_revised_later and not c.archived and c.group ~= '' then
    local result = stored(ladder_named(c.period .. '+'), c.group .. '\0' .. c.player)
    if rung_of(shard.width, '', c.player, result) ~= c.new then return end
  end
  emit('Amended', c.player, c.period, c.group, c.old, c.new, c.archived or false, c.is_revised_later or false)
end

function commands.Revise(c)
  emit('Revised', c.period, c.players, c.cause, c.about)
  return 'applied'
end

local function tell_ban(player, banned)
  emit('Banned', false, player, banned)
  if shard.mirrors or shard.frozen then emit('Banned', true, player, banned) end
end

function commands.Ban(c)
  call('HSET', key('bans'), c.player, 1)
  shard.guarded = true
  tell_ban(c.player, true)
  return 'applied'
end

function commands.Unban(c)
  call('HDEL', key('bans'), c.player)
  tell_ban(c.player, false)
  return 'applied'
end

function commands.Unlist(c)
  rename(c.player, '', false, true)
  set_pinned(c.player, false)
  set_lasting_groups(c.player, false)
  set_attempts(c.player, '')
  if shard.frozen then emit('Used', true, c.player, '') end
end

function commands.Erase(c)
  rename(c.player, '', false, true)
  set_lasting_groups(c.player, false)
  commands.Unseat(c)
  for hash in string.gmatch(PLAYER_HASHES, '%S+') do call('HDEL', key(hash), c.player) end
  emit('Erased', c.player)
end

function commands.Note(c)
  emit('Noted', c.player, c.line, c.traces or NONE, false)
end

function commands.Together(c)
  if is_locked(c.player) then return 'again' end
  for _, step in ipairs(c.steps) do commands[step.command](step, true) end
  return 'applied'
end

function commands.Lock(c)
  if is_locked(c.player) then return 'again' end
  call('HSET', key('locks'), c.player, cmsgpack.pack(c.lock, now))
  call('EXPIRE', key('locks'), 60)
  shard.guarded = true
  outdate_bests()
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

function commands.Act(c)
  local is_job, heard = call('HGET', key('jobs'), c.player) == c.lock, shard.heard
  if not (is_job or holds_lock(c)) then return 'lapsed' end
  outdate_bests()
  for _, step in ipairs(c.steps or NONE) do commands[step.command](step, true) end
  if c.last then
    call('HDEL', key(is_job and 'jobs' or 'locks'), c.player)
    if is_job then emit('Finished', c.player) end
  end
  return shard.heard > heard and 'applied' or 'unchanged'
end
