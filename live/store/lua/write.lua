#!lua
-- One flush to one shard: folds the items in order, writes each entry once, then logs and publishes.
--
-- KEYS: head, log, tokens, state, memo, the seven of keys.FACTS, then each table's order and results.
-- Items come as five columns: player, target, at, score and extras. Extras may be:
--   subscores, meta, name, id   as submitted (id as a digest)
--   set      the fold to use in place of the board's
--   refuse   a code to refuse it with, unless it is a duplicate
--   hold     {id, ...}: the board's limits apply, and this is recorded if it is held
--   breaks   the limit that it is already known to break
--   resolve  the id of a held submission that it decides
--   edits    no submission, but for each ranking {result or '', expected result or false, replays}
--   ban, refund (an attempt), erase, public_name (for the public copy)
--   log      a line for the log;  forget  entries for the record to drop;  notice  an event for the feed
--   answer   report the player's entry
-- Returns {epoch} if that is not the one expected, or else {epoch, token to wait for, {outcomes, mark}},
-- with the mark that live/store/bests.py describes.
local STATE, MEMO, NAMES, PUBLIC_NAMES, BANS, ATTEMPTS, RATES, HELD, SEEN = unpack(KEYS, 4, 12)
local epoch, number, token, channel, for_record = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4], ARGV[5]
local revision, keep, sign, width, shared, dedupe_for, max_attempts, max_gain, per_minute = cmsgpack.unpack(ARGV[6])
local MOST_HELD, NONE = 100000, {}

local head = open_head()
if not head then return redis.error_reply('CLOSED') end
if head.epoch ~= epoch then return {head.epoch} end

-- A flush that is sent again gets its first outcome; one that was overtaken is dropped.
local memo = call('GET', MEMO)
if memo then
  local last, outcomes = cmsgpack.unpack(memo)
  if last == number then return {epoch, last_token(), outcomes} end
  if last > number then return redis.error_reply('STALE') end
end
local state = call('HMGET', STATE, 'revision', 'overruled')
if tonumber(state[1]) ~= revision then return redis.error_reply('STALE') end
if is_behind(head) then return redis.error_reply('BEHIND') end

local now, table_names, targets, target_of, players, times, scores, extras_of = cmsgpack.unpack(ARGV[7])
local tables = {}
for i, name in ipairs(table_names) do
  tables[i] = {
    order = KEYS[11 + 2 * i], results = KEYS[12 + 2 * i],
    fields = {}, value = {},      -- what is stored, as the flush goes on
    changed = {}, first = {}, last = {},  -- each changed field's member before and after the flush
    name = name, players = {}, olds = {}, news = {},  -- every change, in order
  }
end

-- A target is {rankings, the ranking shown in answers}; a ranking is {table, prefix}.
for i = 1, #players do
  local player, rankings = players[i], targets[target_of[i]][1]
  for r = 1, #rankings do
    local t, field = tables[rankings[r][1]], rankings[r][2] .. player
    if t.value[field] == nil then
      t.value[field] = false
      t.fields[#t.fields + 1] = field
    end
  end
end
for _, t in ipairs(tables) do
  if #t.fields > 0 then
    local fields, value = t.fields, t.value
    local stored = call('HMGET', t.results, unpack(fields))
    for i = 1, #fields do value[fields[i]] = stored[i] end
  end
end

local function stored(ranking, player)
  local t, field = tables[ranking[1]], ranking[2] .. player
  if t.value[field] == nil then t.value[field] = call('HGET', t.results, field) end
  return t.value[field]
end

local function member(prefix, player, result)
  if not result then return '' end
  if #result == width then return prefix .. result .. player end
  return prefix .. sub(result, 1, width) .. player .. sub(result, width + 1)
end

local changes, facts, renamed, renamed_in_public, notices = 0, {}, {}, {}, {}
local function fact(...) facts[#facts + 1] = {...} end

local function change(ranking, player, old, new)
  local t, prefix = tables[ranking[1]], ranking[2]
  local field, n = prefix .. player, #t.players + 1
  local old_member, new_member = member(prefix, player, old), member(prefix, player, new)
  if not t.first[field] then
    t.first[field] = old_member
    t.changed[#t.changed + 1] = field
  end
  t.value[field], t.last[field] = new, new_member
  t.players[n], t.olds[n], t.news[n] = player, old_member, new_member
  changes = changes + 1
end

local function rename(key, list, player, name)
  if (call('HGET', key, player) or '') == name then return end
  if name == '' then call('HDEL', key, player) else call('HSET', key, player, name) end
  list[#list + 1] = {player, name}
end

local function broken_limit(player, target, score, extras)
  if extras.breaks then return extras.breaks end
  local old = stored(target[2], player)
  local gain = keep == 'sum' and sign * score or old and number_at(old, 1) - score or 0
  if gain > max_gain then return 'max_gain' end
  if per_minute > 0 then
    local since, count = cmsgpack.unpack(call('HGET', RATES, player) or '\0\0')
    if now - since >= 60e6 then since, count = now, 0 end
    if count >= per_minute then return 'per_minute' end
    call('HSET', RATES, player, cmsgpack.pack(since, count + 1))
  end
end

local ids = 0
local function remember(player, id)
  if not id then return end
  call('ZADD', SEEN, now + dedupe_for, id)
  fact('seen', player, id, now + dedupe_for)
  ids = ids + 1
end

local overruled = false
local anyone_banned = call('EXISTS', BANS) == 1
local results = {}

-- Works out the item's result for each ranking. Returns a status if it must go no further.
local function submit(player, target, at, score, extras)
  if anyone_banned and call('HEXISTS', BANS, player) == 1 then return 'banned' end
  if extras.refuse then return extras.refuse end
  local counted = max_attempts > 0 and not extras.set
  if counted and (tonumber(call('HGET', ATTEMPTS, player)) or 0) >= max_attempts then return 'no_attempts_left' end
  local fold, rankings = folds[extras.set or keep], target[1]
  for r = 1, #rankings do
    results[r] = fold(stored(rankings[r], player), at, score, extras.subscores or NONE, extras.meta)
    if not results[r] then return 'score_overflow' end
  end
  local reason = extras.hold and broken_limit(player, target, score, extras)
  if reason and call('HLEN', HELD) >= MOST_HELD then return 'too_many_held' end
  remember(player, extras.id)
  if reason then
    call('HSET', HELD, extras.hold[1], 1)
    fact('held', player, reason, extras.hold)
    if extras.log then fact('log', player, extras.log, NONE, true) end
    return 'held'
  end
  if counted then fact('attempts', player, call('HINCRBY', ATTEMPTS, player, 1)) end
end

local function edit(player, target, extras)
  for r, ranking in ipairs(target[1]) do
    local result, expected, replays = unpack(extras.edits[r])
    if expected and expected ~= (stored(ranking, player) or '') then return 'conflict' end
    result = result ~= '' and result
    for _, replay in ipairs(replays) do
      result = folds[keep](result, replay[1], replay[2], replay[3].subscores or NONE, replay[3].meta)
      if not result then return 'score_overflow' end
    end
    results[r] = result
  end
  remember(player, extras.id)
  if extras.ban ~= nil then
    if extras.ban then call('HSET', BANS, player, 1) else call('HDEL', BANS, player) end
    anyone_banned = true
    fact('ban', player, extras.ban)
  end
  if extras.refund and (tonumber(call('HGET', ATTEMPTS, player)) or 0) > 0 then
    fact('attempts', player, call('HINCRBY', ATTEMPTS, player, -1))
  end
  if extras.erase then
    for _, key in ipairs({NAMES, PUBLIC_NAMES, BANS, ATTEMPTS, RATES}) do call('HDEL', key, player) end
    fact('erase', player)
  end
  if extras.forget then fact('forget', player, extras.forget) end
  if extras.notice then notices[#notices + 1] = extras.notice end
end

local function apply(player, target, at, score, extras)
  if extras.id and (tonumber(call('ZSCORE', SEEN, extras.id)) or 0) > now then return 'duplicate' end
  if extras.resolve and call('HEXISTS', HELD, extras.resolve) == 0 then return 'not_found' end
  local status
  if extras.edits then status = edit(player, target, extras) else status = submit(player, target, at, score, extras) end
  if status then return status end
  status = 'unchanged'
  local rankings, logged = target[1], extras.log and {}
  for r = 1, #rankings do
    local ranking, new = rankings[r], results[r]
    local old = tables[ranking[1]].value[ranking[2] .. player]
    if new ~= old then
      change(ranking, player, old, new)
      if keep ~= 'latest' or extras.set or not (old and new) or sub(old, 1, width) ~= sub(new, 1, width) then
        status = 'applied'
      end
    end
    if logged then logged[r] = {tables[ranking[1]].name, ranking[2], old or '', new or ''} end
  end
  if extras == NONE then return status end
  overruled = overruled or extras.edits or extras.set
  if extras.name then rename(NAMES, renamed, player, extras.name) end
  if extras.public_name then rename(PUBLIC_NAMES, renamed_in_public, player, extras.public_name) end
  if extras.resolve then
    call('HDEL', HELD, extras.resolve)
    fact('resolved', player, extras.resolve)
  end
  if logged then fact('log', player, extras.log, logged, false) end
  return status
end

local outcomes, answers = {}, {}
for i = 1, #players do
  local player, target, extras = players[i], targets[target_of[i]], extras_of[i] or NONE
  local status = apply(player, target, times[i], scores[i], extras)
  if extras.answer and target[2] then
    local outcome = {i - 1, status, member('', player, stored(target[2], player))}
    outcomes[#outcomes + 1] = outcome
    if outcome[3] ~= '' then answers[#answers + 1] = {outcome, player, target[2]} end
  elseif status ~= 'applied' and status ~= 'unchanged' then
    outcomes[#outcomes + 1] = {i - 1, status}
  end
end

-- Add before removing: a key that is emptied while its slot moves cannot be made again.
local news = {}
for _, t in ipairs(tables) do
  local add, set, remove, unset, n = {}, {}, {}, {}, 0
  for _, field in ipairs(t.changed) do
    local old, new = t.first[field], t.last[field]
    if old ~= new then
      if new == '' then
        unset[#unset + 1] = field
      else
        add[n + 1], add[n + 2], set[n + 1], set[n + 2] = '0', new, field, t.value[field]
        n = n + 2
      end
      if old ~= '' then remove[#remove + 1] = old end
    end
  end
  if n > 0 then
    call('ZADD', t.order, unpack(add))
    call('HSET', t.results, unpack(set))
  end
  if #remove > 0 then call('ZREM', t.order, unpack(remove)) end
  if #unset > 0 then call('HDEL', t.results, unpack(unset)) end
  if #t.players > 0 then news[#news + 1] = {t.name, t.players, t.olds, t.news} end
end

-- Each answer gains the name, how many are ahead on this shard, and the player's member now.
for _, answer in ipairs(answers) do
  local outcome, player, ranking = unpack(answer)
  local order, prefix, own = tables[ranking[1]].order, ranking[2], outcome[3]
  local latest = member('', player, stored(ranking, player))
  outcome[4] = call('HGET', NAMES, player) or ''
  outcome[5] = not shared and own == latest and prefix == '' and call('ZRANK', order, own)
    or ahead_of(order, prefix, shared and sub(own, 1, width - 7) or own)
  outcome[6] = latest
end

if ids > 0 then
  local expired = math.min(call('ZCOUNT', SEEN, 0, now - 1), 2 * ids + 100)
  if expired > 0 then call('ZREMRANGEBYRANK', SEEN, 0, expired - 1) end
end

overruled = overruled and call('HINCRBY', STATE, 'overruled', 1) or tonumber(state[2]) or 0
outcomes = cmsgpack.pack({outcomes, {head.term, overruled}})
local heard = changes + #renamed + #renamed_in_public + #notices
if heard + #facts > 0 then
  news = cmsgpack.pack({news, renamed, renamed_in_public, notices})
  append(token, '\148' .. cmsgpack.pack('flush') .. for_record .. news .. cmsgpack.pack(facts))
  if heard > 0 then publish(head, STATE, channel, revision, heard, news) end
  call('SET', MEMO, cmsgpack.pack(number, outcomes), 'EX', 60)
end
return {epoch, last_token(), outcomes}
