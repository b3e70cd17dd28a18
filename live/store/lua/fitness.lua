#!lua flags=no-writes
-- Finds what this Redis forbids, and changes nothing.
-- ARGV: 'rights', a key's name, and 1 on a cluster; returns the commands that the user may not run.
-- Or: 'scripts' and the name of KEYS[1]; returns what scripts may not do here, with the cause.
local step, key, clustered = ARGV[1], ARGV[2], ARGV[3] == '1'

if step == 'scripts' then
  for section, field in pairs({replication = 'master_replid:', stats = 'evicted_keys:'}) do
    local info = redis.pcall('INFO', section)
    if type(info) ~= 'string' then return {'info', info.err} end
    if not string.find(info, field) then return {'info', 'its answer lacks ' .. field} end
  end
  local found = redis.pcall('EXISTS', key .. ':undeclared')
  if type(found) == 'table' then return {'keys', found.err} end
  return {}
end

-- K stands for the key, or for a channel of that name. The other arguments only fill their places.
local commands = {
  'BITFIELD K', 'DEL K', 'EVALSHA 0 1 K', 'EXISTS K', 'EXPIRE K 0', 'GET K', 'PING', 'RENAME K K',
  'SCAN 0', 'SET K 0', 'TIME', 'UNLINK K',
  'HDEL K 0', 'HEXISTS K 0', 'HGET K 0', 'HGETALL K', 'HINCRBY K 0 0', 'HKEYS K', 'HLEN K', 'HMGET K 0',
  'HRANDFIELD K', 'HSCAN K 0', 'HSET K 0 0',
  'LINDEX K 0', 'LLEN K', 'LPOP K', 'LPUSH K 0', 'LRANGE K 0 0', 'LTRIM K 0 0', 'RPUSH K 0',
  'SPUBLISH K 0', 'SSUBSCRIBE K', 'SUNSUBSCRIBE K',
  'ZADD K 0 0', 'ZCARD K', 'ZCOUNT K 0 0', 'ZLEXCOUNT K 0 0', 'ZMSCORE K 0', 'ZRANGE K 0 0', 'ZRANK K 0',
  'ZREM K 0', 'ZREMRANGEBYLEX K 0 0', 'ZREMRANGEBYRANK K 0 0', 'ZSCAN K 0', 'ZSCORE K 0',
}
if clustered then
  table.insert(commands, 'CLUSTER SLOTS')
  table.insert(commands, 'COMMAND')
end

local denied = {}
for _, command in ipairs(commands) do
  local words = {}
  for word in string.gmatch(command, '%S+') do table.insert(words, word == 'K' and key or word) end
  if not redis.acl_check_cmd(unpack(words)) then table.insert(denied, words[1]) end
end
return denied
