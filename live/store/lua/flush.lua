-- One flush to one partition: carries out each shard's commands in order, then logs and publishes the effects.
--
-- KEYS: head, log, tickets, the caller's memo, a key that never exists.
-- ARGV: the term that the caller expects, the flush's number, its ticket, and then, packed one after the
-- other, the time and each shard's terms and commands.
-- Returns {term} if that is not the one expected. Otherwise it returns {term, the ticket to wait for,
-- whether the record is congested, results}, where a shard's results are false if its revision is not
-- the caller's, and else a list of {index, Result}.

local function shown_result(c)
  local group = c.shown_group
  local t, prefix = table_named(group and c.shown .. '+' or c.shown), group and group .. '\0' or ''
  return stored(t, prefix .. c.player), t, prefix
end

-- On a banded table this only tells whether the member is one of the leaders.
local function ahead_on_shard(t, prefix, member, stands)
  if t.band then return is_ahead(sub(member, 1, shard.shared and shard.width - 7 or -1), t.band.cut) and 0 or -1 end
  if shard.shared then return ahead_of(t.order, prefix, sub(member, 1, shard.width - 7)) end
  return stands and prefix == '' and call('ZRANK', t.order, member) or ahead_of(t.order, prefix, member)
end

local function placing(c)
  local result, t, prefix = shown_result(c)
  local width, player = shard.width, c.player
  local member, latest = member_of(width, '', player, c.after), member_of(width, '', player, result)
  local before, ahead = member_of(width, '', player, c.before), ahead_on_shard(t, prefix, member, member == latest)
  local ahead_of_before = c.before and c.before ~= c.after and ahead_on_shard(t, prefix, before, false) or ahead
  local placed = {member, name_of(player), ahead, latest, before, ahead_of_before}
  local cohort = c.round and open_seat(player, c.round)
  local grouped = cohort and table_named(c.round[1] .. '+')
  local seated = cohort and stored(grouped, cohort .. player)
  if seated then
    placed[7], placed[8] = sub(cohort, 1, -2), ahead_on_shard(grouped, cohort, member_of(width, '', player, seated), false)
  end
  return placed
end

local function carry_out(list)
  local told = {}
  if #list > 1 then prefetch_for(list) end
  for i = 1, #list do
    local c = list[i]
    if c.shown then c.before = shown_result(c) end
    local status, result = commands[c.command](c)
    if c.shown then c.after = shown_result(c) end
    if result or c.shown or (status ~= 'applied' and status ~= 'unchanged') or c.command == 'Reveal' then
      told[#told + 1] = {i - 1, result or {status}}
    end
  end
  for _, t in pairs(shard.tables) do write_back(t) end
  if shard.new_ids then write_ids() end
  for i = 1, #told do
    local c = list[told[i][1] + 1]
    if c.after then told[i][2][2] = placing(c) end
  end
  return told
end

local function flush()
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

  local parts, told, entry, wrote = {cmsgpack.unpack(ARGV[4])}, {}, {}, false
  now = parts[1]
  for i = 2, #parts, 2 do
    local terms = parts[i]
    local state = call('HMGET', terms.prefix .. 'state', 'revision', 'position', 'overruled')
    told[i / 2] = false
    if tonumber(state[1]) == terms.revision then
      open_shard(terms, state)
      told[i / 2] = carry_out(parts[i + 1])
      if #shard.effects > 0 then
        local effects, position = cmsgpack.pack(shard.effects), tonumber(state[2]) or 0
        entry[#entry + 1], entry[#entry + 2] = shard.origin, effects
        if shard.heard > 0 then position = publish(head, shard.prefix, position, shard.revision, shard.heard, effects) end
        -- Redis turns a number into text far more slowly than this does.
        call('HSET', key('state'), 'position', string.format('%d', position), 'logged', string.format('%d', head.next))
      end
      if shard.restated then call('HSET', key('state'), 'overruled', shard.overruled) end
      wrote = wrote or shard.restated or #shard.effects > 0
    end
  end

  told = cmsgpack.pack(told)
  if #entry > 0 then append(ticket, cmsgpack.pack(now) .. table.concat(entry)) end
  if wrote then call('SET', MEMO, cmsgpack.pack(number, told), 'EX', 60) end
  return {head.term, #entry > 0 and ticket or last_ticket(), congested, told}
end
