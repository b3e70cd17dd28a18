#!lua flags=no-writes
-- Answers the questions of live/ranking/pages.py about any tables of one partition, all at one moment.
--
-- KEYS: head, a key that never exists. ARGV: packed one after the other, each table and its questions.
-- Returns the term, and for each table {feed position, answers}, or false if its revision is not the caller's.
local find, min, max = string.find, math.min, math.max

local head = open_head()
if not head then return redis.error_reply('CLOSED') end
local ORDER, RESULTS, NAMES, width, shared, logged, band  -- of the table at hand

local function each_or_empty(hash, fields)
  if #fields == 0 then return fields end
  local values = call('HMGET', hash, unpack(fields))
  for i = 1, #fields do values[i] = values[i] or '' end
  return values
end

-- Where a group starts in the table, and its size.
local function extent(prefix)
  if prefix == '' then return 0, call('ZCARD', ORDER) end
  return call('ZLEXCOUNT', ORDER, '-', '(' .. prefix), ahead_of(ORDER, prefix, '\254')
end

local answer = {}

function answer.Near(prefix, by, anchor, before, after, slide)
  local base, total = extent(prefix)
  local place = anchor
  if by == 'key' then
    place = anchor == '' and 0 or ahead_of(ORDER, prefix, anchor)
  elseif by == 'player' then
    local result = call('HGET', RESULTS, prefix .. anchor)
    if not result then return {total, -1, 0, {}, {}, '', 0} end
    place = call('ZRANK', ORDER, member_of(width, prefix, anchor, result)) - base
  end
  place = min(place, total)
  local start, stop = place - before, place + after
  if slide then
    start = max(0, min(start, total - before - after))
    stop = start + before + after
  end
  start, stop = max(start, 0), min(stop, total)
  local members = start < stop and call('ZRANGE', ORDER, base + start, base + stop - 1) or {}
  local named, players = call('EXISTS', NAMES) == 1, {}
  if named or prefix ~= '' then
    for i = 1, #members do
      local row = sub(members[i], #prefix + 1)
      members[i], players[i] = row, sub(row, width + 1, (find(row, '\0', width + 1, true) or 0) - 1)
    end
  end
  local above, above_tie = '', 0
  if shared and start > 0 then
    above = sub(call('ZRANGE', ORDER, base + start - 1, base + start - 1)[1], #prefix + 1, #prefix + width - 7)
    above_tie = ahead_of(ORDER, prefix, above)
  end
  return {total, place, start, members, named and each_or_empty(NAMES, players) or {}, above, above_tie}
end

function answer.Find(prefix, players, ranks)
  local base, total = extent(prefix)
  local fields, aheads = players, {}
  if prefix ~= '' then
    fields = {}
    for i = 1, #players do fields[i] = prefix .. players[i] end
  end
  local members = band and {} or each_or_empty(RESULTS, fields)
  for i = 1, #players do
    local result = band and banded_result(band, players[i]) or members[i] ~= '' and members[i]
    members[i] = member_of(width, '', players[i], result)
    aheads[i] = not (ranks and result) and 0
      or shared and ahead_of(ORDER, prefix, sub(result, 1, width - 7))
      or call('ZRANK', ORDER, prefix .. members[i]) - base
  end
  return {total, members, each_or_empty(NAMES, players), aheads}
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

-- On a banded table these know only the leaders, so their answers come with the cut and the true total.
local OF_LEADERS = {Near = true, Find = true, Count = true}

local parts, told = {cmsgpack.unpack(ARGV[1])}, {}
for i = 1, #parts, 2 do
  local prefix, name, names, revision, is_first, banded
  prefix, name, names, revision, is_first, width, shared, banded = unpack(parts[i])
  local state = call('HMGET', prefix .. 'state', 'revision', 'position', 'logged')
  local current, answers = tonumber(state[1]), false
  -- The first shard changes with the board's document. The others may be a moment behind it.
  if current == revision or (current and current < revision and not is_first) then
    ORDER, RESULTS, NAMES = prefix .. name .. ':order', prefix .. name .. ':results', prefix .. names
    logged, answers, band = state[3], {}, banded and open_band(prefix .. name, width)
    for q, question in ipairs(parts[i + 1]) do
      answers[q] = answer[question[1]](question[2], unpack(question[3]))
      if band and OF_LEADERS[question[1]] then answers[q] = {answers[q], band.cut or '', band.count} end
    end
  end
  told[#told + 1] = answers and {tonumber(state[2]) or 0, answers}
end
return cmsgpack.pack({head.term, told})
