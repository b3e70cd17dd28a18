-- Redis defines a script's functions anew at each call, which takes longer than a few commands do. So in a
-- script that takes from this file, those that are marked "Seldom needed" wait until they are asked for.
--
-- Offers: define_later define_the_rest

local waiting = {}

function define_later(file)
  waiting[#waiting + 1] = file
end

function define_the_rest()
  for i = 1, #waiting do waiting[i]() end
  waiting = {}
end
