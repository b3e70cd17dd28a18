-- The groups that a score counts in without naming them: its player's lasting groups, and their cohort.
-- live/ranking/leagues.py says how a league works, and what a seat holds.

-- Both are hashes by player, of which a flush reads each field once.
local function cache_of(hash)
  shard[hash] = shard[hash] or {}
  return shard[hash]
end

local function fact_of(hash, player)
  local cache = cache_of(hash)
  if cache[player] == nil then cache[player] = call('HGET', key(hash), player) end
  return cache[player]
end

local function set_fact(hash, effect, player, value)
  if value then call('HSET', key(hash), player, value) else call('HDEL', key(hash), player) end
  cache_of(hash)[player] = value
  local run = shard.runs[hash] or start_run(hash, {effect, {}, {}})
  run[2][#run[2] + 1], run[3][#run[3] + 1] = player, value or ''
end

local function write_back_early(t)
  write_back(t)
  t.first, t.last = {}, {}
end

-- A flush is sized by the rankings that its commands name, and one call takes only so many arguments.
local MOST_UNNAMED = 1000
local function count_unnamed(rankings)
  shard.unnamed = (shard.unnamed or 0) + rankings
  if shard.unnamed < MOST_UNNAMED then return end
  shard.unnamed = 0
  for name, t in pairs(shard.tables) do
    if sub(name, -1) == '+' then write_back_early(t) end
  end
end

-- Lasting groups are stored with a NUL after each, which makes each the prefix of its ranking.
local MOST_GROUPS, EACH_PREFIX = 8, '%Z+%z'

local function has_members()
  if shard.has_members == nil then shard.has_members = call('EXISTS', key('members')) == 1 end
  return shard.has_members
end

local function lasting_groups(player)
  return has_members() and fact_of('members', player)
end

local function set_lasting_groups(player, groups)
  if groups == fact_of('members', player) then return end
  set_fact('members', 'Enrolled', player, groups)
  shard.has_members = true
  overrule()  -- A score that is beaten on the whole board may be the first in a new group.
end

function commands.Enrol(c)
  if is_locked(c.player) then return 'again' end
  local old, prefixes = fact_of('members', c.player), {}
  if c.guest and not old and call('HLEN', key('members')) >= shard.guest_limit then return 'too_many_guests' end
  if c.among then
    local may_leave = {}
    for _, group in ipairs(c.among) do may_leave[group .. '\0'] = true end
    for prefix in string.gmatch(old or '', EACH_PREFIX) do
      if not may_leave[prefix] then prefixes[#prefixes + 1] = prefix end
    end
  end
  for _, group in ipairs(c.groups) do prefixes[#prefixes + 1] = group .. '\0' end
  if #prefixes > MOST_GROUPS then return 'too_many_groups' end
  set_lasting_groups(c.player, #prefixes > 0 and table.concat(prefixes))
  return 'applied'
end

local OPEN = 0  -- The place in a seat whose cohort has not closed.

local function seat_of(player)
  local text = fact_of('seats', player)
  if not text then return nil end
  local start, period, place, cohort = string.match(text, '^(%S+) (%S+) (%S+) (.*)$')
  return {start = tonumber(start), period = period, place = tonumber(place), cohort = cohort}
end

local function set_seat(player, seat)
  local text = string.format('%d %s %d ', seat.start, seat.period, seat.place) .. seat.cohort
  set_fact('seats', 'Seated', player, text)
end

-- The number of a cohort's tier, and its own number. A tier that the league no longer has is the first.
local function tier_and_number(cohort)
  local name, number = string.match(cohort, '^league/(.*)/(%d+)$')
  for tier, each in ipairs(shard.league.tiers) do
    if each == name then return tier, tonumber(number) end
  end
  return 1, tonumber(number)
end

-- The shard counts the seats that it has given out in each period and tier, and numbers cohorts from that.
local function counter(period, tier)
  return period .. ' ' .. shard.league.tiers[tier]
end

local function add_seats(period, tier, count)
  local field = counter(period, tier)
  local taken = call('HINCRBY', key('seated'), field, count)
  local run = shard.runs['seated ' .. field] or start_run('seated ' .. field, {'Counted', shard.league.route, field})
  run[4] = taken
  return taken
end

local function cohort_number(seat_index)
  local league = shard.league
  return math.floor(seat_index / league.size) * league.shards + league.shard + 1
end

local function cohort_members(seat)
  local t, prefix = table_named(seat.period .. '+'), seat.cohort .. '\0'
  write_back_early(t)
  local players, places, previous = {}, {}, nil
  for i, member in ipairs(call('ZRANGE', t.order, '[' .. prefix, '(' .. prefix .. '\254', 'BYLEX')) do
    local from = #prefix + shard.width + 1
    local columns = sub(member, 1, from - 8)
    players[i] = sub(member, from, (string.find(member, '\0', from, true) or 0) - 1)
    places[i], previous = shard.shared and columns == previous and places[i - 1] or i, columns
  end
  prefetch('HMGET', key('seats'), cache_of('seats'), players)
  return players, places
end

local function give_places(period, players, places)
  for i, player in ipairs(players) do
    local seat = seat_of(player)
    if seat and seat.period == period and seat.place == OPEN then
      seat.place = places[i]
      set_seat(player, seat)
    end
  end
end

local function close_cohort(seat)
  give_places(seat.period, cohort_members(seat))
  local tier, number = tier_and_number(seat.cohort)
  local taken = tonumber(call('HGET', key('seated'), counter(seat.period, tier))) or 0
  if cohort_number(taken) == number then  -- A latecomer must get a seat in another.
    add_seats(seat.period, tier, shard.league.size - taken % shard.league.size)
  end
end

local function has_entry(player, seat)
  return stored(table_named(seat.period .. '+'), seat.cohort .. '\0' .. player)
end

-- Closing gives a place only to those who have an entry. Anyone else has to tell by the others' seats.
local function is_closed(player, seat)
  if seat.place ~= OPEN then return true end
  if has_entry(player, seat) then return false end
  for _, other in ipairs((cohort_members(seat))) do
    local theirs = seat_of(other)
    if theirs and (theirs.start > seat.start or theirs.place ~= OPEN) then return true end
  end
  return false
end

local function next_tier(player, seat)
  if seat.place == OPEN and has_entry(player, seat) then
    close_cohort(seat)
    seat = seat_of(player)
  end
  local league, tier = shard.league, tier_and_number(seat.cohort)
  if seat.place < 1 then return tier end
  if seat.place <= league.promote then return math.min(tier + 1, #league.tiers) end
  return seat.place > league.size - league.relegate and math.max(tier - 1, 1) or tier
end

-- The prefix of the player's cohort, if they have a seat in this Round that has no place yet.
local function open_seat(player, round)
  round.open = round.open or string.format('%d %s %d ', round[2], round[1], OPEN)
  local text = fact_of('seats', player)
  return text and sub(text, 1, #round.open) == round.open and sub(text, #round.open + 1) .. '\0'
end

-- Whether the player's next tier depends on a cohort that has left Redis, so that a Close must come first.
local function needs_archive(player, round)
  local seat = not open_seat(player, round) and seat_of(player)
  return seat and seat.place == OPEN and seat.start < shard.league.archived
end

-- The prefix of the cohort that a score of this Round counts in, if any. A first score takes a seat.
local function take_seat(player, round, grouped)
  local prefix = open_seat(player, round)
  if prefix then return (stored(grouped, prefix .. player) or not is_closed(player, seat_of(player))) and prefix end
  local period, start, last = round[1], round[2], seat_of(player)
  if last and last.start >= start then return false end
  local tier = last and next_tier(player, last) or 1
  local number = cohort_number(add_seats(period, tier, 1) - 1)
  local cohort = 'league/' .. shard.league.tiers[tier] .. string.format('/%d', number)
  set_seat(player, {start = start, period = period, place = OPEN, cohort = cohort})
  return cohort .. '\0'
end

-- Reads in a few calls what the scores of these players are about to ask for.
local function prefetch_groups(players, round)
  if has_members() then prefetch('HMGET', key('members'), cache_of('members'), players) end
  if not round then return end
  prefetch('HMGET', key('seats'), cache_of('seats'), players)
  local fields = {}
  for i = 1, #players do
    local prefix = open_seat(players[i], round)
    if prefix then fields[#fields + 1] = prefix .. players[i] end
  end
  prefetch_results(table_named(round[1] .. '+'), fields)
end

-- Whether a host's action must not put a result in this ranking, since it is a cohort that has closed.
-- One who had a place there may be put back.
local function is_decided(player, t, prefix)
  local seat = sub(prefix, 1, 7) == 'league/' and sub(t.name, 1, 1) ~= '~' and seat_of(player)
  if not seat then return false end
  if seat.place ~= OPEN or seat.period .. '+' ~= t.name then return stored(t, prefix .. player) end
  return is_closed(player, seat)
end

function commands.Close(c)
  give_places(c.period, c.players, c.places)
  return 'applied'
end

function commands.TakeSeat(c)
  local grouped, result = table_named(c.round[1] .. '+'), stored(table_named(c.round[1]), c.player)
  local prefix = result and not needs_archive(c.player, c.round) and take_seat(c.player, c.round, grouped)
  local old = prefix and stored(grouped, prefix .. c.player)
  if prefix and old ~= result then change(grouped, prefix, c.player, old, result) end
end

function commands.Unseat(c)
  if fact_of('seats', c.player) then set_fact('seats', 'Seated', c.player, false) end
end
