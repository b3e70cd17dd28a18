#!lua flags=allow-oom
-- Checks or drops a banded ladder. KEYS: head, a key that never exists. ARGV: its base, and one of
--   'drop'                     drops some of it, and returns 1 if there is more
--   'check', width, rungs    returns those of the rungs that it does not hold as it should
--
-- Takes from partition: call
-- Takes from bands: banded_result drop_some is_ahead open_band taken_apart

local band = open_band(ARGV[1], tonumber(ARGV[3]))
if ARGV[2] == 'drop' then return drop_some(band) and 1 or 0 end

local wrong = {}
for i = 4, #ARGV do
  local rung = ARGV[i]
  local player, result = taken_apart(band.width, rung)
  local leads = call('ZSCORE', band.base .. ':order', rung)
  if banded_result(band, player) ~= result or (leads and not is_ahead(rung, band.kept))
    or (not leads and is_ahead(rung, band.cut)) then
    wrong[#wrong + 1] = rung
  end
end
return wrong
