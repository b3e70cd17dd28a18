-- What the caller is told of a flush: for some of its commands and scores, a number and a Result.
-- They lie side by side in one list. See live/ranking/commands.py for the fields.
--
-- Takes from partition: ahead_of call rung_of
-- Takes from bands: ahead_in_band
-- Takes from shard: ladder_named name_of shard stored
-- Takes from leagues: open_seat
-- Offers: count_ranks packed_results tell tell_entry

local sub = string.sub

local STATUS, RUNG, NAME, AHEAD, LATEST, BEFORE, AHEAD_OF_BEFORE, COHORT = 2, 3, 4, 5, 6, 7, 8, 9
local told, length = {}, 0

-- Those whose ranks are yet to be counted: where they are in the list, and in which ranking.
local waiting, ladders, prefixes, league_periods, waiting_count = {}, {}, {}, {}, 0

function tell(number, status, rung)
  local at = length
  told[at + 1], told[at + STATUS], told[at + RUNG], told[at + NAME], told[at + AHEAD] = number, status, rung or '', '', 0
  told[at + LATEST], told[at + BEFORE], told[at + AHEAD_OF_BEFORE], told[at + COHORT] = '', '', 0, false
  length = at + COHORT
end

-- With the player's entry in one ranking, where their result was `before`. Call `count_ranks` afterwards.
function tell_entry(number, status, t, prefix, player, before, league_period)
  local at, after, width = length, stored(t, prefix .. player), shard.width
  tell(number, status)
  if not after then return end
  local rung = rung_of(width, '', player, after)
  told[at + RUNG], told[at + NAME] = rung, player
  told[at + BEFORE] = before == after and rung or rung_of(width, '', player, before)
  local n = waiting_count + 1
  waiting[n], ladders[n], prefixes[n], league_periods[n], waiting_count = at, t, prefix, league_period or false, n
end

local function ahead_on_shard(t, prefix, rung, stands)
  if t.band then return ahead_in_band(t.band, rung, shard.shared) end
  if shard.shared then return ahead_of(t.order, prefix, sub(rung, 1, shard.width - 7)) end
  return stands and prefix == '' and call('ZRANK', t.order, rung) or ahead_of(t.order, prefix, rung)
end

local function in_cohort(player, league_period)
  local prefix, grouped = open_seat(player, league_period), ladder_named(league_period[1] .. '+')
  local result = prefix and stored(grouped, prefix .. player)
  if not result then return false end
  return {sub(prefix, 1, -2), ahead_on_shard(grouped, prefix, rung_of(shard.width, '', player, result), false), result}
end

-- Call once the shard's ladders are written. Unless `several` were changed, each rung is the player's latest.
function count_ranks(several)
  for n = 1, waiting_count do
    local at, t, prefix = waiting[n], ladders[n], prefixes[n]
    local player, rung, before = told[at + NAME], told[at + RUNG], told[at + BEFORE]
    local latest = several and rung_of(shard.width, '', player, t.value[prefix .. player]) or rung
    local ahead = ahead_on_shard(t, prefix, rung, rung == latest)
    told[at + NAME], told[at + AHEAD], told[at + LATEST] = name_of(player), ahead, latest
    told[at + AHEAD_OF_BEFORE] = before ~= rung and before ~= '' and ahead_on_shard(t, prefix, before, false) or ahead
    if league_periods[n] then told[at + COHORT] = in_cohort(player, league_periods[n]) end
  end
  waiting_count = 0
end

function packed_results()
  return cmsgpack.pack(told)
end
