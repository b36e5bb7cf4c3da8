package valkey

import (
	"context"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/valkey-io/valkey-go"

	"hop/internal/click"
)

const (
	group = "workers"
	// claimAfter is how long a consumer may hold a batch before another takes
	// it. Taking one from a consumer that is only slow does no harm.
	claimAfter = 3 * time.Second
)

var consumer = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	return "hop@" + host
})

func (c *Client) stream() string { return c.prefix + "clicks" }

// Send adds a batch of clicks to the stream and returns its entry's id.
func (c *Client) Send(ctx context.Context, m click.Message) (id string, err error) {
	err = c.call(ctx, timeout, func(ctx context.Context, v valkey.Client) (err error) {
		id, err = v.Do(ctx, v.B().Xadd().Key(c.stream()).Id("*").FieldValue().
			FieldValue("floor", strconv.FormatInt(m.Floor, 10)).FieldValue("batch", valkey.BinaryString(m.Batch)).Build()).ToString()
		return err
	})
	return id, err
}

// Receive returns a batch that its consumer has abandoned, or else a new one, or nil.
func (c *Client) Receive(ctx context.Context) (m *click.Message, err error) {
	err = c.call(ctx, timeout, func(ctx context.Context, v valkey.Client) error {
		entries, err := c.receive(ctx, v)
		if refusal, ok := valkey.IsValkeyErr(err); ok && strings.HasPrefix(refusal.Error(), "NOGROUP") {
			// The server is new, or has lost its data.
			err = v.Do(ctx, v.B().XgroupCreate().Key(c.stream()).Group(group).Id("0").Mkstream().Build()).Error()
			if err == nil || valkey.IsValkeyBusyGroup(err) {
				entries, err = c.receive(ctx, v)
			}
		}
		if len(entries) > 0 {
			floor, _ := strconv.ParseInt(entries[0].FieldValues["floor"], 10, 64)
			m = &click.Message{ID: entries[0].ID, Floor: floor, Batch: []byte(entries[0].FieldValues["batch"])}
		}
		return err
	})
	return m, err
}

func (c *Client) receive(ctx context.Context, v valkey.Client) ([]valkey.XRangeEntry, error) {
	claimed, err := v.Do(ctx, v.B().Xautoclaim().Key(c.stream()).Group(group).Consumer(consumer()).
		MinIdleTime(strconv.FormatInt(claimAfter.Milliseconds(), 10)).Start("0").Count(1).Build()).ToArray()
	if err != nil || len(claimed) < 2 {
		return nil, err
	}
	if entries, err := claimed[1].AsXRange(); err == nil && len(entries) > 0 {
		return entries, nil
	}
	streams, err := v.Do(ctx, v.B().Xreadgroup().Group(group, consumer()).Count(1).Streams().Key(c.stream()).Id(">").Build()).AsXRead()
	if valkey.IsValkeyNil(err) {
		return nil, nil
	}
	return streams[c.stream()], err
}

// Done removes a batch that has been applied. If that fails the batch is
// delivered again, to no effect.
func (c *Client) Done(ctx context.Context, id string) {
	_ = c.call(ctx, timeout, func(ctx context.Context, v valkey.Client) error {
		return v.DoMulti(ctx, v.B().Xdel().Key(c.stream()).Id(id).Build(), v.B().Xack().Key(c.stream()).Group(group).Id(id).Build())[0].Error()
	})
}
