-- Lasting groups: those that a player's scores count in without naming them.
--
-- Takes from partition: call
-- Takes from shard: commands is_locked key outdate_bests shard
-- Takes from facts: fact_of set_fact
-- Offers: EACH_PREFIX lasting_groups set_lasting_groups

-- Lasting groups are stored with a NUL after each, which makes each the prefix of its ranking.
EACH_PREFIX = '%Z+%z'
local MOST_GROUPS = 8

function lasting_groups(player)
  return shard.has_members and fact_of('members', player)
end

function set_lasting_groups(player, groups)
  if groups == fact_of('members', player) then return end
  set_fact('members', 'Enrolled', player, groups)
  shard.has_members = true
  outdate_bests()  -- A score that is beaten on the whole board may be the first in a new group.
end

function commands.Enrol(c, locked_by_caller)
  if not locked_by_caller and is_locked(c.player) then return 'again' end
  local old, prefixes = fact_of('members', c.player), {}
  if c.guest and not old and call('HLEN', key('members')) >= shard.guest_limit then return 'too_many_guests' end
  if c.among then
    local may_leave = {}
    for _, group in ipairs(c.among) do may_leave[group .. '\0'] = true end
    for prefix in string.gmatch(old or c.inherited or '', EACH_PREFIX) do
      if not may_leave[prefix] then prefixes[#prefixes + 1] = prefix end
    end
  end
  for _, group in ipairs(c.groups) do prefixes[#prefixes + 1] = group .. '\0' end
  if #prefixes > MOST_GROUPS then return 'too_many_groups' end
  local groups = (c.kept and '\0\0' or '') .. table.concat(prefixes)
  set_lasting_groups(c.player, groups ~= '' and groups or c.inherited and '\0' or false)
  return 'applied'
end
