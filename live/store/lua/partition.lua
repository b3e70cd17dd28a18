-- What most scripts need. KEYS[1] is the partition's head; in scripts that append to its log,
-- KEYS[2] and KEYS[3] are the log and its tickets.
--
-- Scripts work out the names of a shard's keys themselves. That is safe on a cluster because those that
-- do also declare a key that never exists, and Redis runs no such script while its slot is moving.
--
-- Offers: adopt ahead_of append call evictions head_for_writing last_ticket open_head publish rung_of
-- Offers: this_node

call = redis.call

local stats

-- Changes at every restart and failover: whenever Redis may have gone back in time.
-- `with_stats` fetches in the same command what `evictions` needs.
function this_node(with_stats)
  local info = with_stats and call('INFO', 'replication', 'stats') or call('INFO', 'replication')
  stats = with_stats and info
  return string.match(info, 'role:master.-master_replid:(%x+)', (string.find(info, 'role:', 1, true)))
end

function evictions()
  stats = stats or call('INFO', 'stats')
  return string.match(stats, 'evicted_keys:(%d+)', (string.find(stats, 'evicted_keys:', 1, true)))
end

-- The head, if the recorder has checked the partition against the record on this very node.
function open_head(with_stats)
  local head = call('HMGET', KEYS[1], 'open_on', 'epoch', 'term', 'stuck_since', 'recorded', 'evicted', 'congested')
  if head[1] and head[1] == this_node(with_stats) then
    return {
      epoch = head[2], term = tonumber(head[3]), stuck_since = tonumber(head[4]),
      recorded = tonumber(head[5]), evicted = head[6], congested = head[7] == '1',
    }
  end
end

-- The head with `next`, the number that a new entry of the log would have; or else the error to return.
-- Writers are turned away while the recorder makes no progress, which bounds the log.
function head_for_writing()
  local head = open_head(true)
  if not head or head.evicted ~= evictions() then return nil, redis.error_reply('CLOSED') end
  local waiting = call('LLEN', KEYS[2])
  head.next = head.recorded + waiting + 1
  head.behind = waiting > 2000 or (waiting > 0 and call('TIME')[1] - head.stuck_since > 3)
  return head
end

function append(ticket, entry)
  call('RPUSH', KEYS[3], ticket)
  if call('RPUSH', KEYS[2], entry) == 1 then
    call('HSET', KEYS[1], 'stuck_since', call('TIME')[1])
    call('SPUBLISH', KEYS[2], '')
  end
end

-- The ticket that a caller must see recorded before relying on what it has read here.
function last_ticket()
  return call('LINDEX', KEYS[3], -1) or ''
end

-- News positions count work (a change is 1, a message 32), so that two of them give a rate.
-- `effects` are packed already; 149 opens a MessagePack array of five. Returns the new position.
function publish(head, prefix, position, revision, changes, effects)
  local reached = position + changes + 32
  call('SPUBLISH', prefix .. 'news', '\149' .. cmsgpack.pack(head.term, position, reached, revision) .. effects)
  return reached
end

-- Give a shard a new revision of its board. The caller appends an entry to the log.
function adopt(head, prefix, revision)
  local position = tonumber(call('HGET', prefix .. 'state', 'position')) or 0
  position = publish(head, prefix, position, revision, 0, '\144')
  call('HSET', prefix .. 'state', 'revision', revision, 'position', position, 'logged', head.next)
  call('HDEL', prefix .. 'state', 'unkept')
end

-- How many rungs with this prefix sort before `key`.
function ahead_of(order, prefix, key)
  return call('ZLEXCOUNT', order, '[' .. prefix, '(' .. prefix .. key)
end

-- `width` is the length of a result's columns and time.
function rung_of(width, prefix, player, result)
  if not result then return '' end
  if #result == width then return prefix == '' and result .. player or prefix .. result .. player end
  return prefix .. string.sub(result, 1, width) .. player .. string.sub(result, width + 1)
end
