-- What one submission does to one stored result. See live/ranking/rungs.py for the bytes;
-- a stored result is a rung without its group and player. Strings are never compared for
-- order here, because Lua's `<` follows the locale.
--
-- Offers: bytes folds number_at

local sub, pack, read = string.sub, struct.pack, struct.unpack
local MAX_UNITS = 2 ^ 53 - 1

-- A double cannot hold a number plus its offset, so each is packed in two parts.
local function parts(number)
  local low = number % 4294967296
  return (number - low) / 4294967296 + 8388608, low
end

function bytes(number)
  return pack('>I3I4', parts(number))
end

function number_at(result, position)
  local high, low = read('>I3I4', result, position)
  return (high - 8388608) * 4294967296 + low
end

local function time_of(result, subscores)
  return number_at(result, 8 + 7 * #subscores)
end

local function build(score, subscores, at, meta, newest)
  local between, high, low = '', parts(score)
  for i = 1, #subscores do between = between .. bytes(subscores[i]) end
  local result = pack('>I3I4c0I3I4', high, low, between, parts(at))
  if newest then return result .. '\0\1' .. bytes(newest) .. (meta or '') end
  return meta and result .. '\0' .. meta or result
end

-- The hidden time of a result, if it has one, and its meta.
local function tail_of(result, subscores)
  local tail = sub(result, 16 + 7 * #subscores)
  if sub(tail, 1, 1) == '\1' then return number_at(tail, 2), #tail > 8 and sub(tail, 9) or nil end
  return nil, tail ~= '' and tail or nil
end

-- Negative if the submission beats the result, 0 if they are tied.
local function compare(result, score, subscores)
  local difference = score - number_at(result, 1)
  for i = 1, #subscores do
    if difference ~= 0 then break end
    difference = subscores[i] - number_at(result, 1 + 7 * i)
  end
  return difference
end

-- Each takes the stored result, or false, and returns the one that stands; nil is an overflow.
-- A stored time beyond `horizon` came from a clock that was wrong, and gives way.
folds = {}

function folds.best(old, at, score, subscores, meta)
  if old then
    local difference = compare(old, score, subscores)
    if difference > 0 or (difference == 0 and at >= time_of(old, subscores)) then return old end
  end
  return build(score, subscores, at, meta)
end

-- The hidden time is the newest `at` that repeated the result, which a late submission must not beat.
function folds.latest(old, at, score, subscores, meta, horizon)
  if old then
    local reached = time_of(old, subscores)
    local newest, old_meta = tail_of(old, subscores)
    if (newest or reached) > math.max(at, horizon) then return build(score, subscores, at, meta) end
    if at < (newest or reached) then return old end
    if compare(old, score, subscores) == 0 then
      return build(score, subscores, reached, old_meta, at > reached and at or nil)
    end
  end
  return build(score, subscores, at, meta)
end

-- A hidden time marks a sum of nothing but zeros, whose time gives way to any real amount's.
function folds.sum(old, at, score, subscores, meta, horizon)
  local zero = score == 0
  for i = 1, #subscores do zero = zero and subscores[i] == 0 end
  if not old then return build(score, subscores, at, meta, zero and at or nil) end
  if zero then return old end
  local reached = time_of(old, subscores)
  local only_zeros, old_meta = tail_of(old, subscores)
  if at < reached and reached <= horizon and not only_zeros then at, meta = reached, old_meta end
  local total, totals = score + number_at(old, 1), {}
  if math.abs(total) > MAX_UNITS then return nil end
  for i = 1, #subscores do
    totals[i] = subscores[i] + number_at(old, 1 + 7 * i)
    if math.abs(totals[i]) > MAX_UNITS then return nil end
  end
  return build(total, totals, at, meta)
end

function folds.with_time(_, at, score, subscores, meta)
  return build(score, subscores, at, meta)
end

function folds.keep_time(old, at, score, subscores, meta)
  return build(score, subscores, old and time_of(old, subscores) or at, meta)
end
