#!lua flags=no-writes
-- Folds attempts into a result as their submissions were folded, and touches no key.
--
-- ARGV, packed: the board's `keep`, the length of a result's columns and time, the horizon of fold.lua,
-- the result so far, and the attempts, each as {whether it is a result, time, score, subscores, meta}.
-- Returns {the result, the number of the last attempt that changed it or 0, whether one would overflow}.
-- One that would overflow is left out.
--
-- Takes from fold: folds

local keep, width, horizon, result, attempts = cmsgpack.unpack(ARGV[1])
local last, overflows = 0, 0
for number, attempt in ipairs(attempts) do
  local is_result, at, score, subscores, meta = unpack(attempt)
  local fold = is_result and folds.with_time or folds[keep]
  local new = fold(result ~= '' and result, at, score, subscores, meta ~= '' and meta or nil, horizon)
  if new and (is_result or string.sub(new, 1, width) ~= string.sub(result, 1, width)) then last = number end
  result, overflows = new or result, new and overflows or 1
end
return {result, last, overflows}
