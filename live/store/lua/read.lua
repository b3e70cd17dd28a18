#!lua flags=no-writes
-- Answers the questions of live/ranking/pages.py about any ladders of one partition, all at one moment.
--
-- KEYS: head, a key that never exists. ARGV: packed one after the other, each ladder and its questions.
-- Returns the term, and for each ladder {news position, answers}, or false if its revision is not the caller's.
--
-- Takes from seldom: define_the_rest
-- Takes from partition: ahead_of call open_head rung_of
-- Takes from bands: ahead_in_band banded_result open_band

local find, format, sub, min, max = string.find, string.format, string.sub, math.min, math.max

local NONE = {}
local head = open_head()
if not head then return redis.error_reply('CLOSED') end
local SHARD, ORDER, RESULTS, NAMES, width, shared, logged, band, has_names, size  -- of the ladder at hand

local function each_or_empty(hash, fields, count)
  count = count or #fields
  if count == 0 then return NONE end
  local values = call('HMGET', hash, unpack(fields, 1, count))
  for i = 1, count do values[i] = values[i] or '' end
  return values
end

-- Where a group starts in the ladder, and its size.
local function extent(prefix)
  if prefix == '' then
    size = size or call('ZCARD', ORDER)
    return 0, size
  end
  return call('ZLEXCOUNT', ORDER, '-', '(' .. prefix), ahead_of(ORDER, prefix, '\254')
end

local answer, shown = {}, {}  -- `shown` are the players of the page at hand

function answer.Near(prefix, by, anchor, before, after, slide)
  local base, total = extent(prefix)
  local place = anchor
  if by == 'key' then
    place = anchor == '' and 0 or ahead_of(ORDER, prefix, anchor)
  elseif by == 'player' then
    local result = call('HGET', RESULTS, prefix .. anchor)
    if not result then return {total, -1, 0, {}, {}, '', 0} end
    place = call('ZRANK', ORDER, rung_of(width, prefix, anchor, result)) - base
  end
  place = min(place, total)
  local start, stop = place - before, place + after
  if slide then
    start = max(0, min(start, total - before - after))
    stop = start + before + after
  end
  start, stop = max(start, 0), min(stop, total)
  local rungs = start < stop and call('ZRANGE', ORDER, format('%d', base + start), format('%d', base + stop - 1)) or NONE
  if prefix ~= '' then
    for i = 1, #rungs do rungs[i] = sub(rungs[i], #prefix + 1) end
  end
  if has_names == nil then has_names = call('EXISTS', NAMES) == 1 end
  for i = 1, has_names and #rungs or 0 do
    shown[i] = sub(rungs[i], width + 1, (find(rungs[i], '\0', width + 1, true) or 0) - 1)
  end

  local above, above_tie = '', 0
  if shared and start > 0 then
    above = sub(call('ZRANGE', ORDER, base + start - 1, base + start - 1)[1], #prefix + 1, #prefix + width - 7)
    above_tie = ahead_of(ORDER, prefix, above)
  end
  return {total, place, start, rungs, has_names and each_or_empty(NAMES, shown, #rungs) or NONE, above, above_tie}
end

function answer.Find(prefix, players, ranks)
  local base, total = extent(prefix)
  local fields, aheads = players, {}
  if prefix ~= '' then
    fields = {}
    for i = 1, #players do fields[i] = prefix .. players[i] end
  end
  local rungs = (band or #fields == 0) and {} or each_or_empty(RESULTS, fields)
  for i = 1, #players do
    local result = band and banded_result(band, players[i]) or rungs[i] ~= '' and rungs[i]
    rungs[i] = rung_of(width, '', players[i], result)
    aheads[i] = not (ranks and result) and 0
      or band and ahead_in_band(band, rungs[i], shared)
      or shared and ahead_of(ORDER, prefix, sub(result, 1, width - 7))
      or call('ZRANK', ORDER, prefix .. rungs[i]) - base
  end
  return {total, rungs, each_or_empty(NAMES, players), aheads}
end

function answer.Count(prefix, keys)
  local counts = {}
  for i, key in ipairs(keys) do counts[i] = ahead_of(ORDER, prefix, key) end
  return {select(2, extent(prefix)), counts}
end

function answer.Groups(_, after, limit)
  local groups = {}
  while #groups < limit do
    local first = call('ZRANGE', ORDER, '[' .. after .. '\1', '+', 'BYLEX', 'LIMIT', 0, 1)[1]
    if not first then break end
    after = sub(first, 1, find(first, '\0', 1, true) - 1)
    groups[#groups + 1] = {after, ahead_of(ORDER, after .. '\0', '\254')}
  end
  return groups
end

function answer.Names(_, players)
  return each_or_empty(NAMES, players)
end

function answer.Roster(_, players)
  local columns, found = {}, {}
  for c, hash in ipairs({'names', 'pinned', 'bans', 'members'}) do
    columns[c] = call('EXISTS', SHARD .. hash) == 1 and call('HMGET', SHARD .. hash, unpack(players)) or NONE
  end
  for i = 1, #players do
    local name, pinned, banned, groups = columns[1][i], columns[2][i], columns[3][i], columns[4][i]
    if name or banned or groups then found[#found + 1] = {players[i], name or '', pinned or '', banned or '', groups or ''} end
  end
  return {tonumber(logged) or 0, found}
end

function answer.Logged()
  return {tonumber(head.epoch), min(tonumber(logged) or 0, head.recorded)}
end

function answer.Bands()
  local counts = {}
  if band.survey then counts[1] = {band.survey, call('GET', band.base .. ':counts')} end
  if band.next and band.scanned == band.classes then
    counts[#counts + 1] = {band.next, call('GET', band.base .. ':next_counts')}
  end
  return {band.count, band.cut and ahead_of(ORDER, '', band.cut) or band.count, band.worst or 0, counts}
end

function answer.Edges(_, survey)
  return survey == band.survey and call('GET', band.base .. ':edges')
    or survey == band.next and call('GET', band.base .. ':next_edges')
end

-- On a banded ladder these know only the leaders, so their answers come with the cut and the true total.
local OF_LEADERS = {Near = true, Find = true, Count = true}

local parts, told = {cmsgpack.unpack(ARGV[1])}, {}
for i = 1, #parts, 2 do
  local prefix, name, names, revision, is_first, banded
  prefix, name, names, revision, is_first, width, shared, banded = unpack(parts[i])
  local state = call('HMGET', prefix .. 'state', 'revision', 'position', 'logged')
  local current, answers = tonumber(state[1]), false
  -- The first shard changes with the board's document. The others may be a moment behind it.
  if current == revision or (current and current < revision and not is_first) then
    SHARD, ORDER, RESULTS, NAMES = prefix, prefix .. name .. ':order', prefix .. name .. ':results', prefix .. names
    has_names, size = nil, nil
    if banded then define_the_rest() end
    logged, answers, band = state[3], {}, banded and open_band(prefix .. name, width)
    for q, question in ipairs(parts[i + 1]) do
      answers[q] = answer[question[1]](question[2], unpack(question[3]))
      if band and OF_LEADERS[question[1]] then answers[q] = {answers[q], band.cut or '', band.count} end
    end
  end
  told[#told + 1] = answers and {tonumber(state[2]) or 0, answers}
end
return cmsgpack.pack({head.term, told})
