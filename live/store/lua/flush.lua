-- One flush to one partition: carries out each shard's commands in order, then logs and publishes the effects.
--
-- KEYS: head, log, tickets, the caller's memo, a key that never exists.
-- ARGV: the term that the caller expects, the flush's number, its ticket, and then, packed one after the
-- other, the time and for each shard: its prefix, revision, origin and rules, how many values follow, and
-- those values. A command is one value, but Scores is two: its manner and its rows.
-- Returns {term} if that is not the one expected. Otherwise it returns {term, the ticket to wait for,
-- whether the record is congested, results}.
--
-- Takes from seldom: define_the_rest
-- Takes from partition: append call head_for_writing last_ticket publish
-- Takes from shard: close_shard commands emit head ladder_named memory now open_shard shard write_all_back
-- Takes from leagues: has_closed_enough
-- Takes from duplicates: write_ids
-- Takes from results: count_ranks packed_results tell tell_entry
-- Takes from submit: ROW take_scores
-- Offers: flush

local format = string.format

-- Rules and manners come as packed strings, so that those which many shards share are unpacked once.
local unpacked = {}

local function shared(packed)
  local value = unpacked[packed]
  if not value then
    value = cmsgpack.unpack(packed)
    unpacked[packed] = value
  end
  return value
end

local function carry_out(c, number)
  define_the_rest()
  local status = commands[c.command](c)
  if c.shown then
    local group = c.shown_group
    tell_entry(number, status, ladder_named(group and c.shown .. '+' or c.shown), group and group .. '\0' or '', c.player)
  elseif (status ~= 'applied' and status ~= 'unchanged') or c.command == 'Reveal' then
    tell(number, status)
  end
end

-- Each command and each score has a number, by which its result is known. Returns the last one.
-- Once a shard's turn is over, the first number of each command that is left is told 'later'.
local function go_through(values, at, last, number, is_current)
  local is_over = false
  while at <= last do
    local value, size = values[at], 1
    if type(value) == 'string' then
      at = at + 1
      size = values[at][1] and #values[at] / ROW or 1
      if is_over then
        tell(number + 1, 'later')
      elseif is_current then
        is_over = take_scores(shared(value), values[at], number)
      end
    elseif value.command == 'ListMark' then
      size = 0
      if is_current and value.list then emit('Listing', value.list) end
      if is_current and not value.list then emit('Listed', not is_over and value.shards or 0) end
    elseif is_current then
      is_over = is_over or shard.league and has_closed_enough()
      if is_over then tell(number + 1, 'later') else carry_out(value, number + 1) end
    end
    for each = 1, is_current and 0 or size do tell(number + each, 'again') end
    at, number = at + 1, number + size
  end
  return number
end

-- Returns the entry for the log, in pieces, and whether anything was written.
local function flush_shards(values)
  local entry, wrote, logged, number, at = {cmsgpack.pack(now)}, false, format('%d', head.next), 0, 2
  while values[at] do
    local prefix, revision, first, last, before = values[at], values[at + 1], at + 5, at + 4 + values[at + 4], number
    local state_key = prefix .. 'state'
    local state = call('HMGET', state_key, 'revision', 'position', 'bests_version', 'plain', 'unkept')
    if tonumber(state[1]) == revision then
      local bests_version, was_plain = tonumber(state[3]) or 0, state[4] == '1'
      open_shard(shared(values[at + 3]), prefix, bests_version, was_plain, state[5])
      if shard.banded or shard.league or shard.max_attempts then define_the_rest() end
      number = go_through(values, first, last, number, true)
      write_all_back()
      if memory.new_ids then write_ids() end
      count_ranks(number > before + 1)
      local effects, is_plain = close_shard(), not (shard.guarded or shard.has_members)
      if effects then
        local position = tonumber(state[2]) or 0
        entry[#entry + 1], entry[#entry + 2], wrote = values[at + 2], effects, true
        if shard.heard > 0 then position = publish(head, prefix, position, revision, shard.heard, effects) end
        -- Redis turns a number into text far more slowly than `format` does.
        call('HSET', state_key, 'position', format('%d', position), 'logged', logged)
      end
      if shard.bests_version ~= bests_version or is_plain ~= was_plain then
        call('HSET', state_key, 'bests_version', shard.bests_version, 'plain', is_plain and '1' or '')
        wrote = true
      end
    else
      number = go_through(values, first, last, number, false)
    end
    at = last + 1
  end
  return entry, wrote
end

function flush()
  local MEMO, number, ticket = KEYS[4], tonumber(ARGV[2]), ARGV[3]
  local closed
  head, closed = head_for_writing()
  if not head then return closed end
  if head.term ~= tonumber(ARGV[1]) then return {head.term} end
  local congested = head.congested and 1 or 0

  -- A flush that is sent again gets its first outcome; one that was overtaken is dropped.
  local memo = call('GET', MEMO)
  if memo then
    local last, told = cmsgpack.unpack(memo)
    if last == number then return {head.term, last_ticket(), congested, told} end
    if last > number then return redis.error_reply('STALE') end
  end
  if head.behind then return redis.error_reply('BEHIND') end

  local values = {cmsgpack.unpack(ARGV[4])}
  now = values[1]
  local entry, wrote = flush_shards(values)
  local told = packed_results()
  if entry[2] then append(ticket, table.concat(entry)) end
  if wrote or memo then call('SET', MEMO, cmsgpack.pack(number, told), 'EX', '60') end
  return {head.term, entry[2] and ticket or last_ticket(), congested, told}
end
