-- Arguments: a file of seven-character codes, a file of header blocks, the
-- expected status, the prefix of every target, a key, and the size of a batch.
local codes, visitors, status, prefix, key, batch
local at, sent = 1, 0

function init(args)
  codes = assert(io.open(args[1], "rb")):read("*a")
  visitors = {}
  for block in assert(io.open(args[2], "rb")):read("*a"):gmatch(".-\r\n\r\n") do
    table.insert(visitors, " HTTP/1.1\r\n" .. block)
  end
  status, prefix, key, batch = tonumber(args[3]), args[4], args[5], tonumber(args[6])
end

local function code()
  local drawn = codes:sub(at, at + 6)
  at = (at + 7 > #codes) and 1 or at + 7
  return drawn
end

local function link()
  return '{"url":"' .. prefix .. 'articles/2026/' .. code() .. '?utm_source=newsletter&utm_medium=email"}'
end

local function post(path, body)
  return wrk.format("POST", path, { Authorization = "Bearer " .. key, ["Content-Type"] = "application/json" }, body)
end

function request()
  sent = sent + 1
  if status >= 300 then
    return "GET /" .. code() .. visitors[sent % #visitors + 1]
  elseif batch == 0 then
    return post("/v1/links", link())
  end
  local links = {}
  for i = 1, batch do
    links[i] = link()
  end
  return post("/v1/links:batch", '{"links":[' .. table.concat(links, ",") .. "]}")
end

-- There is no response function: with one, wrk is slower than either server.
function done(summary, latency)
  local e = summary.errors
  io.write(string.format("result %d %d %d %d %d\n", summary.requests, summary.duration, latency:percentile(99),
    e.status, e.connect + e.read + e.write + e.timeout))
end
