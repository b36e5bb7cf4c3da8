package valkey

import (
	"context"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"
)

// limitTimeout is short, because a node can count by itself.
const limitTimeout = 200 * time.Millisecond

// takeScript keeps the time at which a bucket will be empty, in microseconds by the server's clock.
var takeScript = valkey.NewLuaScript(`
	local time = redis.call('TIME')
	local now = time[1] * 1000000 + time[2]
	local debt = math.max((redis.call('GET', KEYS[1]) or 0) - now, 0) + ARGV[1]
	if debt > tonumber(ARGV[2]) then return debt - ARGV[2] end
	redis.call('SET', KEYS[1], string.format('%.0f', now + debt), 'PX', math.ceil(math.max(debt, 1) / 1000))
	return 0`)

// Take adds cost to a bucket that drains in real time and holds window, or else
// returns how long it takes until there is room.
func (c *Client) Take(ctx context.Context, bucket string, cost, window time.Duration) (wait time.Duration, err error) {
	err = c.call(ctx, limitTimeout, func(ctx context.Context, v valkey.Client) error {
		micros, err := takeScript.Exec(ctx, v, []string{c.prefix + "limit:" + bucket},
			[]string{strconv.FormatInt(cost.Microseconds(), 10), strconv.FormatInt(window.Microseconds(), 10)}).AsInt64()
		wait = time.Duration(micros) * time.Microsecond
		return err
	})
	return wait, err
}
