-- The command that brings scores. live/ranking/commands.py describes its manner, its rows and their extras.
--
-- Takes from partition: call
-- Takes from fold: folds number_at
-- Takes from shard: NONE change count_unnamed emit has head is_locked key
-- Takes from shard: ladder_named memory name_of now outdate_bests prefetch prefetch_names prefetch_results rename
-- Takes from shard: set_pinned shard size_of stored
-- Takes from allowance: add_attempts has_no_attempts_left
-- Takes from facts: cache_of
-- Takes from groups: EACH_PREFIX lasting_groups
-- Takes from leagues: has_closed_enough needs_archive prefetch_seats take_seat
-- Takes from duplicates: is_duplicate prefetch_ids remember
-- Takes from limits: broken_limit hold
-- Takes from results: tell tell_entry
-- Offers: ROW take_scores

local sub = string.sub

ROW = 6
local MOST_HELD = 100000

-- The rankings of the score at hand, the player's field in each, and the result that the score leaves there.
-- Those of the manner come first.
local ladders, prefixes, fields, results = {}, {}, {}, {}

-- Adds one group's ranking in each period to the first `n`. Returns how many there are.
local function aim_at(n, periods, prefix)
  for p = 1, #periods do
    ladders[n + p], prefixes[n + p] = ladder_named(prefix == '' and periods[p] or periods[p] .. '+'), prefix
  end
  return n + #periods
end

local function aim_at_groups(n, periods, groups, lasting)
  local before = n
  for g = 1, #groups do n = aim_at(n, periods, groups[g] .. '\0') end
  if not lasting then return n end
  local is_named, named = {}, n
  for r = before + 1, named do is_named[prefixes[r]] = true end
  for prefix in string.gmatch(lasting, EACH_PREFIX) do
    if not is_named[prefix] then n = aim_at(n, periods, prefix) end
  end
  count_unnamed(n - named)
  return n
end

-- Adds the player's cohort, where their result is that on the whole board. Call once the score is sure to count.
local function aim_at_cohort(league_period, n, player)
  local whole, grouped = ladder_named(league_period[1]), ladder_named(league_period[1] .. '+')
  local prefix = take_seat(player, league_period, grouped)
  if not prefix then return n end
  count_unnamed(1)
  fields[n + 1] = prefix .. player
  stored(grouped, fields[n + 1])
  for r = 1, n do
    if ladders[r] == whole then ladders[n + 1], prefixes[n + 1], results[n + 1] = grouped, prefix, results[r] end
  end
  return n + 1
end

-- False if a sum would overflow.
local function fold_each(n, fold, player, at, score, extras, limit)
  local subscores, meta = extras.subscores or NONE, extras.meta
  for r = 1, n do
    local t, prefix = ladders[r], prefixes[r]
    local field = prefix == '' and player or prefix .. player
    local result = fold(t.value[field] or stored(t, field), at, score, subscores, meta, limit)
    if not result then return false end
    fields[r], results[r] = field, result
  end
  return true
end

-- Whether the score at hand has made a change that shows, in each of its rankings.
local shows = {}

-- Returns the status. The changes of a logged score have no number, since its line tells of them.
local function change_each(n, player, traces)
  local status, number = 'unchanged', 0
  if not traces then
    number = shard.attempts + 1
    shard.attempts = number
  end
  for r = 1, n do
    local t, new = ladders[r], results[r]
    local old = t.value[fields[r]]
    shows[r] = false
    if new ~= old then
      change(t, prefixes[r], player, old, new, number)
      -- Repeating the latest result changes only its hidden time.
      if shard.keep ~= 'latest' or not old or sub(old, 1, shard.width) ~= sub(new, 1, shard.width) then
        status, shows[r] = 'applied', true
      end
    end
    if traces then traces[r] = {t.name, prefixes[r], old or '', new} end
  end
  return status
end

-- The changes tell all about an attempt, unless one of its groups has none, or a sum has kept a later time.
local function needs_describing(periods, n, at)
  for first = periods + 1, n, periods do
    local has_changed = false
    for r = first, first + periods - 1 do has_changed = has_changed or shows[r] end
    if not has_changed then return true end
  end
  for r = 1, shard.keep == 'sum' and n or 0 do
    if number_at(results[r], shard.width - 6) ~= at then return true end
  end
end

local function describe(periods, n, player, score, at, extras)
  local groups = ''
  for r = periods + 1, n, periods do groups = groups .. prefixes[r] end
  emit('Described', player, shard.attempts, shard.sent, at, score, extras.subscores or NONE, groups, extras.meta or '')
end

-- The record is told, once, that these periods have had a score of which it gets nothing.
local function note_unkept(manner)
  manner.joined = manner.joined or table.concat(manner.periods, ' ')
  if shard.unkept == manner.joined then return end
  shard.unkept = manner.joined
  call('HSET', key('state'), 'unkept', manner.joined)
  emit('Unkept', manner.periods)
end

-- Once a player's score is to be sent again, their later ones must not get ahead of it.
local function refusal_of(manner, player, id, extras)
  if memory.turned_back and memory.turned_back[player] or shard.guarded and is_locked(player) then return 'again' end
  if (id or extras.source) and is_duplicate(player, id, extras, manner.own) then return 'duplicate' end
  if extras.approves and not has('held', extras.approves) then return 'not_found' end
  if shard.guarded and has('bans', player) then return 'banned' end
  if manner.rostered and not (extras.refuse or extras.default_name) and name_of(player) == '' then return 'not_on_roster' end
  return extras.refuse
end

-- Whether a family's roster has changed since it was read for these scores, in a way that they must not miss.
local function has_outdated(readings)
  for _, reading in ipairs(readings) do
    if (tonumber(call('ZSCORE', sub(KEYS[1], 1, -#'head' - 1) .. 'fences', reading[1])) or 0) > reading[2] then return true end
  end
end

local function take_name(manner, player, name, extras)
  if extras.default_name and name_of(player) == '' and (not name or manner.own and extras.default_is_pinned) then
    rename(player, extras.default_name, false, false)
    if extras.default_is_pinned then set_pinned(player, true) end
  end
  if name then rename(player, name, manner.own, false) end
end

-- The worker closes the player's archived cohort and sends the score again. So this is for one that counts.
local function turn_back(player)
  cache_of('turned_back')[player] = true
  return 'unclosed'
end

-- A ladder's size does not show the guests of this flush yet.
local function admits_guest(t, player)
  if stored(t, player) then return true end
  local guests = cache_of('new_guests')
  guests[t] = (guests[t] or 0) + 1
  return size_of(t) + guests[t] <= shard.guest_limit
end

local function submit(manner, n, player, score, at, name, id, extras)
  if manner.attempts_in and has_no_attempts_left(player, manner.attempts_in) then return 'no_attempts_left' end
  if manner.guest and not admits_guest(ladders[1], player) then return 'too_many_guests' end
  local is_unclosed = manner.league_period and needs_archive(player, manner.league_period)
  -- Limits come first, or an overflow would tell a frozen total to someone who may not send such an amount.
  local reason = extras.hold and broken_limit(player, score, extras, manner.gain_over, is_unclosed)
  if reason then return call('HLEN', key('held')) < MOST_HELD and hold(player, id, extras, reason) or 'too_many_held' end
  -- A stored time that lies beyond this was given by a clock that has been set back since.
  local horizon = now + (extras.timed and 301e6 or 1e6)
  if not fold_each(n, folds[shard.keep], player, at, score, extras, horizon) then
    if not manner.discreet then return 'score_overflow' end
    hold(player, id, extras, 'overflow')
    if manner.attempts_in then add_attempts(player, manner.attempts_in, 1) end
    return 'applied'
  end
  if is_unclosed then return turn_back(player) end

  if id or extras.source then remember(player, id, extras) end
  local traces, periods = extras.line and {}, #manner.periods
  local status = change_each(manner.league_period and aim_at_cohort(manner.league_period, n, player) or n, player, traces)
  if traces then
    emit('Noted', player, extras.line, traces, false)
  elseif status == 'unchanged' then
    if shard.max_attempts then describe(periods, n, player, score, at, extras) else note_unkept(manner) end
  elseif (n > periods or shard.keep == 'sum') and needs_describing(periods, n, at) then
    describe(periods, n, player, score, at, extras)
  end
  if name or extras.default_name then take_name(manner, player, name, extras) end
  if manner.attempts_in then add_attempts(player, manner.attempts_in, 1) end
  if extras.approves then
    call('HDEL', key('held'), extras.approves)
    emit('Decided', extras.approves)
  end
  return status
end

local function set(manner, n, player, score, at, name, id, extras)
  if manner.league_period and needs_archive(player, manner.league_period) then return turn_back(player) end
  local heard = shard.heard
  fold_each(n, extras.timed and folds.with_time or folds.keep_time, player, at, score, extras)
  -- A result that is set to what it is keeps its replay.
  for r = 1, n do
    local old = ladders[r].value[fields[r]]
    if old and sub(old, -1) == '\3' and (old == results[r] .. '\3' or old == results[r] .. '\0\3') then results[r] = old end
  end
  remember(player, id, extras)
  change_each(manner.league_period and aim_at_cohort(manner.league_period, n, player) or n, player)
  local status = shard.heard > heard and 'applied' or 'unchanged'
  if status == 'applied' then outdate_bests() end
  if name or extras.default_name then take_name(manner, player, name, extras) end
  return status
end

-- Reads in a few calls what the rows are about to ask for one by one.
local function prefetch_for(manner, rows, named)
  local players, in_groups, ids, has_names, n = {}, {}, {}, manner.shown, 0
  for at = 1, #rows, ROW do
    local player, id, extras = rows[at], rows[at + 4], rows[at + 5]
    n, has_names = n + 1, has_names or rows[at + 3] or extras and extras.default_name
    players[n] = player
    if id then ids[#ids + 1] = id end
    if manner.group then in_groups[#in_groups + 1] = prefixes[1] .. player end
    if extras and extras.groups then
      for _, group in ipairs(extras.groups) do in_groups[#in_groups + 1] = group .. '\0' .. player end
    end
  end
  for r = 1, named do
    if not manner.group then prefetch_results(ladders[r], players) end
    if in_groups[1] then prefetch_results(ladder_named(manner.periods[r] .. '+'), in_groups) end
  end
  if has_names then prefetch_names(players) end
  if ids[1] then prefetch_ids(ids) end
  if shard.has_members then prefetch('HMGET', key('members'), cache_of('members'), players) end
  if manner.league_period then prefetch_seats(players, manner.league_period) end
end

-- The rows have the numbers that follow `number`. Returns true if some have to wait for the next flush.
function take_scores(manner, rows, number)
  if manner.readings and has_outdated(manner.readings) then
    for each = 1, math.max(#rows / ROW, 1) do tell(number + each, 'again') end
    return
  end
  if manner.debounced then
    local version = cmsgpack.pack(head.term, shard.bests_version)
    if manner.assumed and manner.assumed ~= version then return tell(number + 1, 'outdated') end
    tell(number + 1, 'version', version)
    if manner.thinned then note_unkept(manner) end
  end
  local periods, prefix, take = manner.periods, manner.group and manner.group .. '\0' or '', manner.sets and set or submit
  local named = aim_at(0, periods, prefix)
  shard.sent = manner.sent or ''
  local shown = manner.shown and ladder_named(manner.group and manner.shown .. '+' or manner.shown)
  local may_refuse = shard.guarded or manner.league_period or manner.rostered or memory.turned_back
  if #rows > ROW then prefetch_for(manner, rows, named) end
  for at = 1, #rows, ROW do
    if manner.league_period and has_closed_enough() then
      tell(number + 1, 'later')
      return true
    end
    local player, id, extras = rows[at], rows[at + 4], rows[at + 5] or NONE
    local before = shown and stored(shown, prefix .. player)
    local status = (may_refuse or id or extras ~= NONE) and refusal_of(manner, player, id, extras)
    if not status then
      -- A held score names the lasting groups that its player had when it came.
      local lasting = shard.has_members and lasting_groups(player) or extras.default_groups
      lasting = lasting and not (manner.group or extras.approves) and lasting
      local n = (lasting or extras.groups) and aim_at_groups(named, periods, extras.groups or NONE, lasting) or named
      status = take(manner, n, player, rows[at + 1], rows[at + 2], rows[at + 3], id, extras)
    end
    number = number + 1
    if shown then
      tell_entry(number, status, shown, prefix, player, before, manner.league_period)
    elseif status ~= 'applied' and status ~= 'unchanged' then
      tell(number, status)
    end
  end
end
