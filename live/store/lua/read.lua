#!lua flags=no-writes
-- Answers the questions of live/ranking/pages.py about one table of one shard, all at one moment.
--
-- KEYS: head, state, order, results, names. Returns {term, feed position, answers}.
local STATE, ORDER, RESULTS, NAMES = unpack(KEYS, 2, 5)
local revision, is_first, width, shared, questions = cmsgpack.unpack(ARGV[1])
local sub, find, min, max = string.sub, string.find, math.min, math.max

local head = open_head()
if not head then return redis.error_reply('CLOSED') end
local state = call('HMGET', STATE, 'revision', 'position')
-- The first shard changes with the board's document. The others may be a moment behind it.
local current = tonumber(state[1])
if not current or current > revision or (is_first and current < revision) then return redis.error_reply('STALE') end
local named = call('EXISTS', NAMES) == 1

local function member(player, result)
  return sub(result, 1, width) .. player .. sub(result, width + 1)
end

local function names_of(players)
  if not named or #players == 0 then return {} end
  local names = call('HMGET', NAMES, unpack(players))
  for i = 1, #players do names[i] = names[i] or '' end
  return names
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
    place = call('ZRANK', ORDER, prefix .. member(anchor, result)) - base
  end
  place = min(place, total)
  local start, stop = place - before, place + after
  if slide then
    start = max(0, min(start, total - before - after))
    stop = start + before + after
  end
  start, stop = max(start, 0), min(stop, total)
  local members = start < stop and call('ZRANGE', ORDER, base + start, base + stop - 1) or {}
  local players = {}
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
  return {total, place, start, members, names_of(players), above, above_tie}
end

function answer.Find(prefix, players, ranks)
  local base, total = extent(prefix)
  local members, aheads = {}, {}
  for i, player in ipairs(players) do
    local result = call('HGET', RESULTS, prefix .. player)
    members[i] = result and member(player, result) or ''
    aheads[i] = not (ranks and result) and 0
      or shared and ahead_of(ORDER, prefix, sub(result, 1, width - 7))
      or call('ZRANK', ORDER, prefix .. members[i]) - base
  end
  return {total, members, names_of(players), aheads}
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

local answers = {}
for i, question in ipairs(questions) do
  answers[i] = answer[question[1]](question[2], unpack(question[3]))
end
return cmsgpack.pack({head.term, tonumber(state[2]) or 0, answers})
