-- The commands that bring scores: Scores, Submit and Set. Each returns a status.
local MOST_HELD = 100000
local MINUTE = 60e6

local function is_banned(player)
  return shard.guarded and has('bans', player)
end

-- A stored time that lies beyond this was given by a clock that has been set back since.
local function horizon(timed)
  return now + (timed and 301e6 or 1e6)
end

local function overtake(player)
  if shard.guarded and call('HDEL', key('undoable'), player) == 1 then emit('Overtaken', player) end
end

-- The rankings of the score at hand, and the result that it leaves in each.
local tables, prefixes, results = {}, {}, {}

local function aim(c)
  local periods, groups, n = c.periods or NONE, c.groups or NONE, 0
  for p = 1, #periods do
    for g = c.command == 'Set' and 1 or 0, #groups do
      local group = groups[g] or ''
      n = n + 1
      if group == '' then
        tables[n], prefixes[n] = table_named(periods[p]), ''
      else
        tables[n], prefixes[n] = table_named(periods[p] .. '+'), group .. '\0'
      end
    end
  end
  return n
end

-- Adds lasting groups to the first `n` rankings, but for those that the command names. Returns how many there are.
local function aim_at_lasting(c, n, lasting)
  local periods, named, before = c.periods, {}, n
  for _, group in ipairs(c.groups or NONE) do named[group .. '\0'] = true end
  for prefix in string.gmatch(lasting, EACH_PREFIX) do
    for p = 1, named[prefix] and 0 or #periods do
      n = n + 1
      tables[n], prefixes[n] = table_named(periods[p] .. '+'), prefix
    end
  end
  count_unnamed(n - before)
  return n
end

-- Adds the player's cohort, where their result is that on the whole board. Call once the score is sure to count.
local function aim_at_cohort(round, n, player)
  local whole, grouped = table_named(round[1]), table_named(round[1] .. '+')
  local prefix = take_seat(player, round, grouped)
  if not prefix then return n end
  count_unnamed(1)
  stored(grouped, prefix .. player)
  for r = 1, n do
    if tables[r] == whole then tables[n + 1], prefixes[n + 1], results[n + 1] = grouped, prefix, results[r] end
  end
  return n + 1
end

-- False if a sum would overflow.
local function fold_each(n, fold, player, at, score, subscores, meta, limit)
  for r = 1, n do
    results[r] = fold(stored(tables[r], prefixes[r] .. player), at, score, subscores, meta, limit)
    if not results[r] then return false end
  end
  return true
end

-- Returns the status, and whether some ranking was left as it was.
local function change_each(n, player, traces)
  local status, passed_over, width = 'unchanged', false, shard.width
  for r = 1, n do
    local t, prefix, new = tables[r], prefixes[r], results[r]
    local old = t.value[prefix .. player]
    if new == old then
      passed_over = true
    else
      change(t, prefix, player, old, new)
      -- Repeating the latest result changes only its hidden time.
      if shard.keep ~= 'latest' or not old or sub(old, 1, width) ~= sub(new, 1, width) then status = 'applied' end
    end
    if traces then traces[r] = {t.name, prefix, old or '', new} end
  end
  return status, passed_over
end

function commands.Scores(c)
  local version = cmsgpack.pack(head.term, shard.overruled)
  if c.assumed and c.assumed ~= version then return 'outdated' end
  local players, scores, offsets, refused = c.players, c.scores, c.offsets, {}
  for i = 1, shard.guarded and #players or 0 do
    if is_locked(players[i]) then return 'again' end
  end
  local round, has_lasting = c.round, #players > 0 and has_members()
  if round or has_lasting then prefetch_groups(players, round) end
  for i = 1, round and #players or 0 do
    if needs_archive(players[i], round) then return 'unclosed' end
  end
  local named, fold, limit = aim(c), folds[shard.keep], horizon(false)
  for r = 1, named do prefetch_results(tables[r], players) end
  for i = 1, #players do
    local player = players[i]
    local lasting = has_lasting and lasting_groups(player)
    local n = lasting and aim_at_lasting(c, named, lasting) or named
    if shard.guarded and is_banned(player) then
      refused[#refused + 1] = {i - 1, 'banned'}
    elseif not fold_each(n, fold, player, c.at + offsets[i], scores[i], NONE, nil, limit) then
      refused[#refused + 1] = {i - 1, 'score_overflow'}
    else
      local _, passed_over = change_each(round and aim_at_cohort(round, n, player) or n, player)
      if passed_over and shard.guarded then overtake(player) end
    end
  end
  return 'applied', {'applied', false, version, refused}
end

-- Reads in a few calls what many commands are about to ask for one by one.
local function prefetch_for(list)
  local fields, named, ids, players, round = {}, {}, {}, {}, nil
  for _, c in ipairs(list) do
    if c.command == 'Submit' or c.command == 'Set' then
      for r = 1, aim(c) do
        local own = fields[tables[r]] or {}
        fields[tables[r]], own[#own + 1] = own, prefixes[r] .. c.player
      end
      if c.name or c.shown then named[#named + 1] = c.player end
      ids[#ids + 1], players[#players + 1], round = c.id, c.player, c.round or round
    end
  end
  for t, own in pairs(fields) do prefetch_results(t, own) end
  if #players > 1 then prefetch_groups(players, round) end
  shard.names, shard.seen = {}, {}
  prefetch('HMGET', key('names'), shard.names, named)
  prefetch('ZMSCORE', key('seen'), shard.seen, ids)
end

-- A player's sequences are 16 bytes for each source, the one used last at the end: whether it is the
-- player's own, its digest and its highest number. A player's own sources cannot crowd out others'.
local MOST_SOURCES = {o = 16, t = 1024}

-- The player's sequences with this submission's number, or nil if that is not a new one.
local function advanced_sequences(c)
  local kind = c.own and 'o' or 't'
  local source, known, kept, alike = kind .. c.source, call('HGET', key('sequences'), c.player) or '', {}, {}
  for at = 1, #known, 16 do
    if sub(known, at, at + 8) ~= source then
      kept[#kept + 1] = sub(known, at, at + 15)
      if sub(known, at, at) == kind then alike[#alike + 1] = #kept end
    elseif number_at(known, at + 9) >= (c.sequence or 0) then
      return nil
    end
  end
  if #alike >= MOST_SOURCES[kind] then table.remove(kept, alike[1]) end
  return table.concat(kept) .. source .. bytes(c.sequence or 0)
end

local function is_duplicate(c)
  if c.id then
    local expires = shard.seen and shard.seen[c.id]
    if expires == nil then expires = call('ZSCORE', key('seen'), c.id) end
    if expires and tonumber(expires) > now then return true end
  end
  if not c.source then return false end
  c.sequences = advanced_sequences(c)
  return not c.sequences
end

local function remember(c)
  if c.id then
    local expires = now + shard.dedupe_for
    local run = shard.runs.seen or start_run('seen', {'Seen', expires, {}, {}})
    run[3][#run[3] + 1], run[4][#run[4] + 1] = c.player, c.id
    shard.seen, shard.new_ids = shard.seen or {}, shard.new_ids or {}
    shard.seen[c.id], shard.new_ids[#shard.new_ids + 1] = expires, c.id
  end
  if c.sequences then
    call('HSET', key('sequences'), c.player, c.sequences)
    local run = shard.runs.sequences or start_run('sequences', {'Sequenced', {}, {}})
    run[2][#run[2] + 1], run[3][#run[3] + 1] = c.player, c.sequences
  end
end

-- Returns whether more ids have run out than it dropped.
local function trim_ids(most)
  local expired = call('ZCOUNT', key('seen'), 0, now - 1)
  if expired > 0 then call('ZREMRANGEBYRANK', key('seen'), 0, math.min(expired, most) - 1) end
  return expired > most
end

local function write_ids()
  local add, expires = {}, string.format('%d', now + shard.dedupe_for)
  for i, id in ipairs(shard.new_ids) do add[2 * i - 1], add[2 * i] = expires, id end
  call('ZADD', key('seen'), unpack(add))
  trim_ids(#add + 100)
end

local function is_over(rate)
  return math.abs(now - cmsgpack.unpack(rate)) >= MINUTE
end

-- Each new minute that is counted drops some that are over, so the hash holds little more than it needs.
local function count_in_minute(player)
  local rates = key('rates')
  local rate = call('HGET', rates, player)
  local since, count = now, 0
  if rate and not is_over(rate) then since, count = cmsgpack.unpack(rate) end
  if count >= shard.per_minute then return false end
  call('HSET', rates, player, cmsgpack.pack(since, count + 1))
  if count == 0 then
    local sample = call('HRANDFIELD', rates, 4, 'WITHVALUES')
    for i = 1, #sample, 2 do
      if is_over(sample[i + 1]) then call('HDEL', rates, sample[i]) end
    end
    call('EXPIRE', rates, 61)
  end
  return true
end

local function broken_limit(c)
  if c.breaks then return c.breaks end
  local old = stored(table_named(c.gain_over), c.player)
  local gain = shard.keep == 'sum' and shard.sign * c.score or old and number_at(old, 1) - c.score or 0
  if shard.max_gain and gain > shard.max_gain then return 'max_gain' end
  if shard.per_minute and not count_in_minute(c.player) then return 'per_minute' end
end

local function hold(c, reason)
  if call('HLEN', key('held')) >= MOST_HELD then return 'too_many_held' end
  remember(c)
  call('HSET', key('held'), c.hold[1], 1)
  emit('Held', c.player, reason, c.hold, c.id or '', lasting_groups(c.player) or '')
  if c.line then emit('Noted', c.player, c.line, NONE, true) end
  return 'held'
end

-- `in_public` is for a host's renames, which show at once on a frozen board.
local function rename(player, name, unless_pinned, in_public)
  if unless_pinned and name ~= name_of(player) and has('pinned', player) then return end
  set_name(false, player, name)
  if shard.mirrors or (in_public and shard.frozen) then set_name(true, player, name) end
end

local function refusal_of(c)
  if is_locked(c.player) then return 'again' end
  if is_duplicate(c) then return 'duplicate' end
  if c.approves and not has('held', c.approves) then return 'not_found' end
  if is_banned(c.player) then return 'banned' end
  return c.refuse or c.round and needs_archive(c.player, c.round) and 'unclosed'
end

-- A table's size does not show the guests of this flush yet.
local function admits_guest(t, player)
  if stored(t, player) then return true end
  t.new_guests = (t.new_guests or 0) + 1
  return size_of(t) + t.new_guests <= shard.guest_limit
end

function commands.Submit(c)
  local player, refusal = c.player, refusal_of(c)
  if refusal then return refusal end
  if shard.max_attempts and attempts_of(player) >= shard.max_attempts then return 'no_attempts_left' end
  -- A held score names the lasting groups that its player had when it came.
  local n, lasting = aim(c), not c.approves and lasting_groups(player)
  if lasting then n = aim_at_lasting(c, n, lasting) end
  if c.guest and not admits_guest(tables[1], player) then return 'too_many_guests' end
  -- Limits come first, or an overflow would tell a frozen total to someone who may not send such an amount.
  local reason = c.hold and broken_limit(c)
  if reason then return hold(c, reason) end
  if not fold_each(n, folds[shard.keep], player, c.at, c.score, c.subscores or NONE, c.meta, horizon(c.timed)) then
    return 'score_overflow'
  end

  remember(c)
  if c.round then n = aim_at_cohort(c.round, n, player) end
  local traces = c.line and {}
  local status, passed_over = change_each(n, player, traces)
  if c.name then rename(player, c.name, c.own, false) end
  if shard.max_attempts then add_attempts(player, 1) end
  if c.approves then
    call('HDEL', key('held'), c.approves)
    emit('Decided', c.approves)
  end
  if traces then
    call('HSET', key('undoable'), player, 1)
    shard.guarded = true
    emit('Noted', player, c.line, traces, false)
  elseif passed_over then
    overtake(player)
  end
  return status
end

function commands.Set(c)
  local refusal = refusal_of(c)
  if refusal then return refusal end
  local n, heard, lasting = aim(c), shard.heard, c.groups[1] == '' and lasting_groups(c.player)
  if lasting then n = aim_at_lasting(c, n, lasting) end
  fold_each(n, c.timed and folds.with_time or folds.keep_time, c.player, c.at, c.score, c.subscores or NONE, c.meta)
  remember(c)
  change_each(c.round and aim_at_cohort(c.round, n, c.player) or n, c.player)
  local status = shard.heard > heard and 'applied' or 'unchanged'
  if status == 'applied' then overrule() end
  if c.name then rename(c.player, c.name, c.keep_name, false) end
  return status
end

function commands.Trim()
  return trim_ids(2000) and 'more' or 'applied'
end
