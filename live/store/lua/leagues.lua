-- A league's seats and cohorts.
-- live/ranking/leagues.py says how a league works, and what a seat holds.
--
-- Seldom needed.
-- Takes from partition: call
-- Takes from fold: number_at
-- Takes from shard: NONE change commands key ladder_named prefetch prefetch_results runs shard start_run
-- Takes from shard: stored write_back
-- Takes from facts: cache_of fact_of set_fact set_facts
-- Offers: has_closed_enough is_decided needs_archive open_seat prefetch_seats take_seat

local sub = string.sub

local OPEN = 0  -- The place in a seat whose cohort has not closed.

local function seat_of(player)
  local text = fact_of('seats', player)
  if not text then return nil end
  local start, period, place, mark, cohort = string.match(text, '^(%S+) (%S+) (%-?%d+)(!?) (.*)$')
  local tier, number = string.match(cohort, '^league/(.*)/(%d+)$')
  return {
    start = tonumber(start), period = period, place = tonumber(place), is_short = mark ~= '',
    cohort = cohort, tier = tier, number = tonumber(number),
  }
end

-- The league's rules for a period that starts at this time, and the number of their era.
local function rules_at(start)
  local league = shard.league
  league.unpacked = league.unpacked or cmsgpack.unpack(league.eras)
  for era, rules in ipairs(league.unpacked) do
    if start < rules.before then return rules, era end
  end
end

local function position_of(rules, tier)
  for position, each in ipairs(rules.tiers or NONE) do
    if each == tier then return position end
  end
end

-- What has become of a tier between two times.
local function tier_at(start, tier, since)
  local _, first = rules_at(since)
  local _, last = rules_at(start)
  for era = math.min(first, last), last do
    local rules = shard.league.unpacked[era]
    if rules.tiers and not position_of(rules, tier) then tier = rules.merged and rules.merged[tier] or rules.tiers[1] end
  end
  return tier
end

-- The shard counts the seats that it has given out in each period and tier, and numbers cohorts from that.
local function add_seats(period, tier, count)
  local field = period .. ' ' .. tier
  local taken = call('HINCRBY', key('seated'), field, count)
  local run = runs['seated ' .. field] or start_run('seated ' .. field, {'Counted', shard.league.route, field})
  run[4] = taken
  return taken
end

local function cohort_number(rules, seat_index)
  return math.floor(seat_index / rules.size) * shard.league.shards + shard.league.shard + 1
end

-- One score can close a cohort of a thousand, and the flush was sized without knowing of that.
local MOST_CLOSED, closed = 300, 0
function has_closed_enough()
  return closed >= MOST_CLOSED
end

-- The cohort's players, best first, and their places as seats hold them.
local function cohort_rungs(seat)
  local t, prefix = ladder_named(seat.period .. '+'), seat.cohort .. '\0'
  write_back(t)
  local rules, players, places, place, previous = rules_at(seat.start), {}, {}, 0, nil
  for i, rung in ipairs(call('ZRANGE', t.order, '[' .. prefix, '(' .. prefix .. '\254', 'BYLEX')) do
    local from = #prefix + shard.width + 1
    local columns = sub(rung, 1, from - 8)
    players[i] = sub(rung, from, (string.find(rung, '\0', from, true) or 0) - 1)
    place, previous = rules.shared and columns == previous and place or i, columns
    local is_short = rules.worst_to_go_up and number_at(rung, #prefix + 1) > rules.worst_to_go_up
    places[i] = string.format(is_short and '%d!' or '%d', place)
  end
  prefetch('HMGET', key('seats'), cache_of('seats'), players)
  closed = closed + #players
  return players, places
end

local function give_places(period, players, places)
  local open, placed, seats = ' ' .. period .. ' ' .. OPEN .. ' ', {}, {}
  for i, player in ipairs(players) do
    local text = fact_of('seats', player)
    local from, to = string.find(text or '', open, 1, true)
    if from and from == string.find(text, ' ', 1, true) then
      placed[#placed + 1] = player
      seats[#placed] = sub(text, 1, to - 2) .. places[i] .. sub(text, to)
    end
  end
  set_facts('seats', 'Seated', placed, seats)
end

local function close_cohort(seat)
  give_places(seat.period, cohort_rungs(seat))
  local rules = rules_at(seat.start)
  local taken = tonumber(call('HGET', key('seated'), seat.period .. ' ' .. seat.tier)) or 0
  if rules.size and cohort_number(rules, taken) == seat.number then  -- A latecomer must get a seat in another.
    add_seats(seat.period, seat.tier, rules.size - taken % rules.size)
  end
end

local function has_entry(player, seat)
  return stored(ladder_named(seat.period .. '+'), seat.cohort .. '\0' .. player)
end

-- Closing gives a place only to those who have an entry. Anyone else has to tell by the others' seats.
local function is_closed(player, seat)
  if seat.place ~= OPEN then return true end
  if has_entry(player, seat) then return false end
  for _, other in ipairs((cohort_rungs(seat))) do
    local theirs = seat_of(other)
    if theirs and (theirs.start > seat.start or theirs.place ~= OPEN) then return true end
  end
  return false
end

local function tier_after(player, seat)
  if seat.place == OPEN and has_entry(player, seat) then
    close_cohort(seat)
    seat = seat_of(player)
  end
  local rules = rules_at(seat.start)
  local position = seat.place > OPEN and position_of(rules, seat.tier)
  if not position then return seat.tier end
  if seat.place <= rules.promote[position] then return not seat.is_short and rules.tiers[position + 1] or seat.tier end
  return seat.place > rules.size - rules.relegate[position] and rules.tiers[position - 1] or seat.tier
end

-- A tier that a host has set goes before the one that the last seat leads to, and is used once.
local function next_tier(player, last, start)
  local earned = last and tier_after(player, last)
  local since, given = string.match(fact_of('tiers', player) or '', '^(%d+) (.*)$')
  if since and tonumber(since) <= math.max(start, 0) then
    set_fact('tiers', 'Placed', player, false)
    return tier_at(start, given, tonumber(since))
  end
  return earned and tier_at(start, earned, last.start) or rules_at(start).tiers[1]
end

-- The prefix of the player's cohort, if they have a seat in this LeaguePeriod that has no place yet.
function open_seat(player, league_period)
  league_period.open = league_period.open or string.format('%d %s %d ', league_period[2], league_period[1], OPEN)
  local text = fact_of('seats', player)
  return text and sub(text, 1, #league_period.open) == league_period.open and sub(text, #league_period.open + 1) .. '\0'
end

-- Whether the player's next tier depends on a cohort that has left Redis, so that a Close must come first.
function needs_archive(player, league_period)
  local seat = not open_seat(player, league_period) and seat_of(player)
  return seat and seat.place == OPEN and seat.start < shard.league.archived
end

-- The prefix of the cohort that a score of this LeaguePeriod counts in, if any. A first score takes a seat.
function take_seat(player, league_period, grouped)
  local prefix = open_seat(player, league_period)
  if prefix then return (stored(grouped, prefix .. player) or not is_closed(player, seat_of(player))) and prefix end
  local period, start, last = league_period[1], league_period[2], seat_of(player)
  if last and last.start >= start then return false end
  local tier = next_tier(player, last, start)
  local cohort = 'league/' .. tier .. string.format('/%d', cohort_number(rules_at(start), add_seats(period, tier, 1) - 1))
  set_fact('seats', 'Seated', player, string.format('%d %s %d ', start, period, OPEN) .. cohort)
  return cohort .. '\0'
end

-- Reads in a few calls what the scores of these players are about to ask for.
function prefetch_seats(players, league_period)
  prefetch('HMGET', key('seats'), cache_of('seats'), players)
  local fields = {}
  for i = 1, #players do
    local prefix = open_seat(players[i], league_period)
    if prefix then fields[#fields + 1] = prefix .. players[i] end
  end
  prefetch_results(ladder_named(league_period[1] .. '+'), fields)
end

-- Whether a host's action must not put a result in this ranking, since it is a cohort that has closed.
-- One who had a place there may be put back.
function is_decided(player, t, prefix)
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
  local grouped, result = ladder_named(c.round[1] .. '+'), stored(ladder_named(c.round[1]), c.player)
  local prefix = result and not needs_archive(c.player, c.round) and take_seat(c.player, c.round, grouped)
  local old = prefix and stored(grouped, prefix .. c.player)
  if prefix and old ~= result then change(grouped, prefix, c.player, old, result) end
end

function commands.Unseat(c)
  if fact_of('seats', c.player) then set_fact('seats', 'Seated', c.player, false) end
  if fact_of('tiers', c.player) then set_fact('tiers', 'Placed', c.player, false) end
end

function commands.GiveSeat(c)
  set_fact('seats', 'Seated', c.player, c.seat)
end

function commands.SetTier(c)
  set_fact('tiers', 'Placed', c.player, c.placement ~= '' and c.placement)
end
