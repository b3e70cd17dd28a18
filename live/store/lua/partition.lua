-- Shared by every script. KEYS[1] is the partition's head; in scripts that append to its log,
-- KEYS[2] and KEYS[3] are the log and its tokens.
local call = redis.call

-- Changes at every restart and failover: whenever Redis may have gone back in time.
local function this_node()
  return string.match(call('INFO', 'replication'), 'role:master.-master_replid:(%x+)')
end

-- The head, if the recorder has checked the partition against the record on this very node.
local function open_head()
  local head = call('HMGET', KEYS[1], 'open_on', 'epoch', 'term', 'stuck_since')
  if head[1] and head[1] == this_node() then
    return {epoch = head[2], term = tonumber(head[3]), stuck_since = tonumber(head[4])}
  end
end

-- Writers are turned away while the recorder makes no progress, which bounds the log.
local function is_behind(head)
  local waiting = call('LLEN', KEYS[2])
  return waiting > 2000 or (waiting > 0 and call('TIME')[1] - head.stuck_since > 3)
end

local function append(token, entry)
  call('RPUSH', KEYS[3], token)
  if call('RPUSH', KEYS[2], entry) == 1 then
    call('HSET', KEYS[1], 'stuck_since', call('TIME')[1])
    call('SPUBLISH', KEYS[2], '')
  end
end

-- The token that a caller must see recorded before relying on what it has read here.
local function last_token()
  return call('LINDEX', KEYS[3], -1) or ''
end

-- Feed positions count work (a change is 1, a message 32), so that two of them give a rate.
-- `news` is packed already; 149 opens a MessagePack array of five.
local function publish(head, state, channel, revision, changes, news)
  local position = call('HINCRBY', state, 'position', changes + 32)
  call('SPUBLISH', channel, '\149' .. cmsgpack.pack(head.term, position - changes - 32, position, revision) .. news)
end

local function adopt(head, state, channel, revision)
  call('HSET', state, 'revision', revision)
  publish(head, state, channel, revision, 0, cmsgpack.pack({{}, {}, {}, {}}))
end

-- How many members with this prefix sort before `key`.
local function ahead_of(order, prefix, key)
  return call('ZLEXCOUNT', order, '[' .. prefix, '(' .. prefix .. key)
end
