-- A league's seats and cohorts.
-- live/ranking/leagues.py says how a league works, and what a seat holds.
--
-- Seldom needed.
-- Takes from partition: call
-- Takes from shard: change commands key ladder_named prefetch prefetch_results runs shard start_run stored
-- Takes from shard: write_back
-- Takes from facts: cache_of fact_of set_fact set_facts
-- Offers: has_closed_enough is_decided needs_archive open_seat prefetch_seats take_seat

local sub = string.sub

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
  local run = runs['seated ' .. field] or start_run('seated ' .. field, {'Counted', shard.league.route, field})
  run[4] = taken
  return taken
end

local function cohort_number(seat_index)
  local league = shard.league
  return math.floor(seat_index / league.size) * league.shards + league.shard + 1
end

-- One score can close a cohort of a thousand, and the flush was sized without knowing of that.
local MOST_CLOSED, closed = 300, 0
function has_closed_enough()
  return closed >= MOST_CLOSED
end

local function cohort_rungs(seat)
  local t, prefix = ladder_named(seat.period .. '+'), seat.cohort .. '\0'
  write_back(t)
  local players, places, previous = {}, {}, nil
  for i, rung in ipairs(call('ZRANGE', t.order, '[' .. prefix, '(' .. prefix .. '\254', 'BYLEX')) do
    local from = #prefix + shard.width + 1
    local columns = sub(rung, 1, from - 8)
    players[i] = sub(rung, from, (string.find(rung, '\0', from, true) or 0) - 1)
    places[i], previous = shard.shared and columns == previous and places[i - 1] or i, columns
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
      seats[#placed] = sub(text, 1, to - 2) .. string.format('%d', places[i]) .. sub(text, to)
    end
  end
  set_facts('seats', 'Seated', placed, seats)
end

local function close_cohort(seat)
  give_places(seat.period, cohort_rungs(seat))
  local tier, number = tier_and_number(seat.cohort)
  local taken = tonumber(call('HGET', key('seated'), counter(seat.period, tier))) or 0
  if cohort_number(taken) == number then  -- A latecomer must get a seat in another.
    add_seats(seat.period, tier, shard.league.size - taken % shard.league.size)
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
  local tier = last and next_tier(player, last) or 1
  local number = cohort_number(add_seats(period, tier, 1) - 1)
  local cohort = 'league/' .. shard.league.tiers[tier] .. string.format('/%d', number)
  set_seat(player, {start = start, period = period, place = OPEN, cohort = cohort})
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
end

function commands.GiveSeat(c)
  set_fact('seats', 'Seated', c.player, c.seat)
end

function commands.GiveFirstSeat(c)
  if not fact_of('seats', c.player) then commands.GiveSeat(c) end
  return 'applied'
end
