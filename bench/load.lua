-- Arguments: a file of seven-character codes, a file of header blocks, the
-- expected status, the prefix of every target, and a key.
local codes, visitors, status, prefix, key
local at, sent = 1, 0

function init(args)
  codes = assert(io.open(args[1], "rb")):read("*a")
  visitors = {}
  for block in assert(io.open(args[2], "rb")):read("*a"):gmatch(".-\r\n\r\n") do
    table.insert(visitors, " HTTP/1.1\r\n" .. block)
  end
  status, prefix, key = tonumber(args[3]), args[4], args[5]
end

function request()
  local code = codes:sub(at, at + 6)
  at, sent = (at + 7 > #codes) and 1 or at + 7, sent + 1
  if status == 201 then
    return wrk.format("POST", "/v1/links",
      { Authorization = "Bearer " .. key, ["Content-Type"] = "application/json" },
      '{"url":"' .. prefix .. 'articles/2026/' .. code .. '?utm_source=newsletter&utm_medium=email"}')
  end
  return "GET /" .. code .. visitors[sent % #visitors + 1]
end

-- There is no response function: with one, wrk is slower than either server.
function done(summary, latency)
  local e = summary.errors
  io.write(string.format("result %d %d %d %d %d\n", summary.requests, summary.duration, latency:percentile(99),
    e.status, e.connect + e.read + e.write + e.timeout))
end
