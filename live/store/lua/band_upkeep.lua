#!lua flags=allow-oom
-- Checks or drops a banded table. KEYS: head, a key that never exists. ARGV: its base, and one of
--   'drop'                     drops some of it, and returns 1 if there is more
--   'check', width, members    returns those of the members that it does not hold as it should
local band = open_band(ARGV[1], tonumber(ARGV[3]))
if ARGV[2] == 'drop' then return drop_some(band) and 1 or 0 end

local wrong = {}
for i = 4, #ARGV do
  local member = ARGV[i]
  local player, result = taken_apart(band.width, member)
  local leads = call('ZSCORE', band.base .. ':order', member)
  if banded_result(band, player) ~= result or (leads and not is_ahead(member, band.kept))
    or (not leads and is_ahead(member, band.cut)) then
    wrong[#wrong + 1] = member
  end
end
return wrong
