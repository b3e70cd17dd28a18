-- The commands with which the recorder moves a banded ladder's cut and edges. They change no result.
--
-- Seldom needed.
-- Takes from partition: call rung_of
-- Takes from fold: number_at
-- Takes from bands: counter each_in_bucket is_ahead set_cuts set_edges
-- Takes from shard: commands ladder_named

local sub = string.sub

function commands.BeginRecount(c)
  local band = ladder_named(c.ladder).band
  set_edges(band, 'next_', c.edges)
  band.next, band.scanned, band.classes = c.survey, 0, band.span
  call('HSET', band.base .. ':band', 'next', c.survey, 'scanned', 0, 'classes', band.span)
  if c.keeps_all or (c.cut and band.kept and is_ahead(band.kept, c.cut)) then set_cuts(band, band.cut, c.cut) end
  return 'applied'
end

function commands.Recount(c)
  local band, seen = ladder_named(c.ladder).band, 0
  if band.next ~= c.survey then return 'lapsed' end
  local count, save = counter(band, 'next_')
  local refills = band.cut ~= band.kept
  local function visit(player, result)
    count(number_at(result, 1), 1)
    local rung = refills and rung_of(band.width, '', player, result)
    if rung and is_ahead(rung, band.kept) then call('ZADD', band.base .. ':order', '0', rung) end
  end
  while seen < 1000 and band.scanned < band.classes do
    for number = band.scanned, band.buckets - 1, band.classes do seen = seen + 5 + each_in_bucket(band, number, visit) end
    band.scanned = band.scanned + 1
  end
  save()
  call('HSET', band.base .. ':band', 'scanned', band.scanned)
  return band.scanned < band.classes and 'more' or 'applied'
end

function commands.EndRecount(c)
  local band = ladder_named(c.ladder).band
  if band.next ~= c.survey or band.scanned < band.classes then return 'lapsed' end
  for _, name in ipairs({'edges', 'counts'}) do call('RENAME', band.base .. ':next_' .. name, band.base .. ':' .. name) end
  band.survey, band.next = c.survey, false
  call('HSET', band.base .. ':band', 'survey', c.survey)
  call('HDEL', band.base .. ':band', 'next', 'scanned', 'classes')
  set_cuts(band, band.kept, band.kept)
  return 'applied'
end

-- Each step takes the cut no further than the leaders that it drops, so the sorted set is never wrong.
function commands.RaiseCut(c)
  local t = ladder_named(c.ladder)
  local band, cut = t.band, c.cut
  if not band.survey or not is_ahead(cut, band.kept) then return 'applied' end
  local rung = call('ZRANGE', t.order, -2000, -2000)[1]
  local step = rung and sub(rung, 1, band.width)  -- A cut holds no id.
  if step and is_ahead(cut, step) then cut = step end
  call('ZREMRANGEBYLEX', t.order, '[' .. cut, '+')
  set_cuts(band, is_ahead(cut, band.cut) and cut or band.cut, cut)
  return cut == c.cut and 'applied' or 'more'
end
