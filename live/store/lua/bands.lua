-- A ladder of a board with exact_top. Its keys start with `base`; see live/ranking/bands.py for the idea.
--
--   <n>        hashes  player → result, in buckets that are small enough for Redis to pack
--   results    hash    the results that are too long for that; their buckets hold ''
--   order      zset    the leaders: every rung ahead of `cut`, and none from `kept` on
--   edges      string  where the bands meet, as doubles
--   counts     string  how many entries each band has, as 32-bit numbers
--   band       hash    count, buckets, cut, kept, worst, survey; and for a recount next, scanned, classes
--
-- A recount fills next_edges and next_counts, and the leaders between `cut` and `kept`, from one class of
-- buckets after another. Writes meanwhile keep the classes that it has passed up to date.
--
-- Seldom needed.
-- Takes from partition: ahead_of call
-- Takes from fold: number_at
-- Offers: ahead_in_band banded_result counter drop_some each_in_bucket is_ahead open_band set_cuts set_edges
-- Offers: take_survey taken_apart write_band

local sha1, format, tonumber = redis.sha1hex, string.format, tonumber
local sub, read = string.sub, struct.unpack

local PER_BUCKET, LONGEST_PACKED = 40, 64

function open_band(base, width)
  local s = call('HMGET', base .. ':band', 'count', 'buckets', 'cut', 'kept', 'worst', 'survey', 'next', 'scanned', 'classes')
  local band = {
    base = base, width = width, count = tonumber(s[1]) or 0, buckets = tonumber(s[2]) or 1, cut = s[3], kept = s[4],
    worst = tonumber(s[5]), survey = s[6], next = s[7], scanned = tonumber(s[8]), classes = tonumber(s[9]),
    homes = {},
  }
  band.span = 2 ^ (select(2, math.frexp(band.buckets)) - 1)  -- the largest power of two within `buckets`
  return band
end

local function hash_of(player)
  return tonumber(sub(sha1(player), 1, 8), 16)
end

local function bucket_key(band, number)
  return format('%s:%d', band.base, number)
end

-- Linear hashing: buckets are split one at a time, in turn, as the ladder grows.
local function home_of(band, player)
  local home = band.homes[player]
  if not home then
    local number = hash_of(player) % (2 * band.span)
    home = bucket_key(band, number < band.buckets and number or number - band.span)
    band.homes[player] = home
  end
  return home
end

local function in_full(band, player, result)
  return result == '' and call('HGET', band.base .. ':results', player) or result
end

function banded_result(band, player)
  local result = call('HGET', band.homes[player] or home_of(band, player), player)
  return result == '' and in_full(band, player, result) or result
end

function each_in_bucket(band, number, visit)
  local found = call('HGETALL', bucket_key(band, number))
  for i = 1, #found, 2 do visit(found[i], in_full(band, found[i], found[i + 1])) end
  return #found / 2
end

local function split_bucket(band)
  local old, new = bucket_key(band, band.buckets - band.span), bucket_key(band, band.buckets)
  local found, staying, moving = call('HGETALL', old), {}, {}
  for i = 1, #found, 2 do
    local half = hash_of(found[i]) % (2 * band.span) < band.span and staying or moving
    half[#half + 1], half[#half + 2] = found[i], found[i + 1]
  end
  call('DEL', old)
  -- Players who chose their ids to share a bucket could make it longer than `unpack` allows.
  for key, half in pairs({[old] = staying, [new] = moving}) do
    for at = 1, #half, 2000 do call('HSET', key, unpack(half, at, math.min(at + 1999, #half))) end
  end
  band.buckets = band.buckets + 1
  if band.buckets == 2 * band.span then band.span = band.buckets end
end

-- Whether a rung sorts before a cut. Every rung does if there is none.
function is_ahead(rung, cut)
  if not cut then return true end
  for at = 1, #cut do
    local own, other = string.byte(rung, at), string.byte(cut, at)
    if own ~= other then return not own or own < other end
  end
  return false
end

-- How many leaders rank higher than a rung, or -1 if it lies in the tail, where that does not tell its rank.
function ahead_in_band(band, rung, shares_ties)
  local key = shares_ties and sub(rung, 1, band.width - 7) or rung
  return is_ahead(key, band.cut) and ahead_of(band.base .. ':order', '', key) or -1
end

-- `which` is '' or 'next_'. Returns a function that counts a score in or out, and one that saves the counts.
function counter(band, which)
  local packed, edges, moves = call('GET', band.base .. ':' .. which .. 'edges'), {}, {}
  local last = #packed / 8
  local longest_step = 2 ^ (select(2, math.frexp(last)) - 1)
  local function count(score, by)
    local passed, step = 0, longest_step  -- `passed` becomes the number of edges up to the score
    while step >= 1 do
      local probe = passed + step
      if probe <= last then
        local edge = edges[probe]
        if not edge then
          edge = read('>d', packed, 8 * probe - 7)
          edges[probe] = edge
        end
        if score >= edge then passed = probe end
      end
      step = step / 2
    end
    moves[passed] = (moves[passed] or 0) + by
  end
  local function save()
    local steps, n = {}, 0
    for index, by in pairs(moves) do
      if by ~= 0 then
        steps[n + 1], steps[n + 2], steps[n + 3] = 'INCRBY', 'u32', string.format('#%d', index)
        steps[n + 4], n = by == 1 and '1' or by == -1 and '-1' or string.format('%d', by), n + 4
      end
    end
    for at = 1, n, 4000 do
      call('BITFIELD', band.base .. ':' .. which .. 'counts', unpack(steps, at, math.min(at + 3999, n)))
    end
  end
  return count, save
end

-- `olds` and `news` are rungs by player, with '' for none; `results` are the new ones' results.
function write_band(band, olds, news, results)
  local count, save, count_next, save_next
  if band.survey then count, save = counter(band, '') end
  if band.next then count_next, save_next = counter(band, 'next_') end
  local order, long, changed = band.base .. ':order', band.base .. ':results', false
  local kept_score = band.kept and #band.kept >= 7 and number_at(band.kept, 1)
  local function move(rung, player, by)
    local score = number_at(rung, 1)
    band.count = band.count + by
    if count then count(score, by) end
    if count_next and hash_of(player) % band.classes < band.scanned then count_next(score, by) end
    if not band.worst or score > band.worst then band.worst = score end
    if kept_score and score ~= kept_score then return score < kept_score end
    return is_ahead(rung, band.kept)
  end
  for player, old in pairs(olds) do
    local new, home, result = news[player], band.homes[player] or home_of(band, player), results[player]
    if old ~= new then
      changed = true
      if #old - #player > LONGEST_PACKED then call('HDEL', long, player) end
      if old ~= '' and move(old, player, -1) then call('ZREM', order, old) end
      if new == '' then
        call('HDEL', home, player)
      else
        if #result > LONGEST_PACKED then call('HSET', long, player, result) end
        call('HSET', home, player, #result > LONGEST_PACKED and '' or result)
        if move(new, player, 1) then call('ZADD', order, '0', new) end
      end
    end
  end
  if not changed then return end
  if save then save() end
  if save_next then save_next() end
  while band.count > PER_BUCKET * band.buckets do split_bucket(band) end
  band.homes = {}
  call('HSET', band.base .. ':band', 'count', band.count, 'buckets', band.buckets, 'worst', band.worst)
end

function set_cuts(band, cut, kept)
  band.cut, band.kept = cut, kept
  for field, value in pairs({cut = cut or '', kept = kept or ''}) do
    if value == '' then call('HDEL', band.base .. ':band', field) else call('HSET', band.base .. ':band', field, value) end
  end
end

function set_edges(band, which, edges)
  call('SET', band.base .. ':' .. which .. 'edges', edges)
  call('SET', band.base .. ':' .. which .. 'counts', string.rep('\0', #edges / 2 + 4))
end

-- An empty band takes over the cut and the edges of the one that it is to be a copy of.
function take_survey(band, original)
  if band.count > 0 or band.next or not original.survey then return end
  set_edges(band, '', call('GET', original.base .. ':edges'))
  set_cuts(band, original.cut, original.cut)
  band.survey = original.survey
  call('HSET', band.base .. ':band', 'survey', band.survey)
end

-- Returns whether buckets are left.
function drop_some(band)
  local keys, left = {}, math.max(0, band.buckets - 1000)
  for number = left, band.buckets - 1 do keys[#keys + 1] = bucket_key(band, number) end
  for _, name in ipairs(left == 0 and {'band', 'edges', 'counts', 'next_edges', 'next_counts'} or {}) do
    keys[#keys + 1] = band.base .. ':' .. name
  end
  call('UNLINK', unpack(keys))
  band.buckets = math.max(1, left)
  if left > 0 then call('HSET', band.base .. ':band', 'buckets', left) end
  return left > 0
end

-- The player in a rung, and its result.
function taken_apart(width, rung)
  local tail = string.find(rung, '\0', width + 1, true) or #rung + 1
  return sub(rung, width + 1, tail - 1), sub(rung, 1, width) .. sub(rung, tail)
end
