package valkey

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"hop/internal/link"
	"hop/internal/testbed"
)

func copyOf(name string, asOf, expiresAt link.Time) link.Copy {
	return link.Copy{AsOf: asOf, Routes: []link.Route{{
		ID: 16, Workspace: 1, Domain: 1, Version: 2, Name: name, Alias: true, Target: "https://example.com/?a=<b>&c", Status: 307, ExpiresAt: expiresAt,
	}}}
}

func TestLifetimesAreStaggeredAndEndByTheExpiry(t *testing.T) {
	now, seen := link.Now(), map[time.Duration]bool{}
	for range 100 {
		life := lifetime(copyOf("a", now, 0), now)
		if seen[life] = true; life < link.CopyLifetime/2 || life > link.CopyLifetime {
			t.Fatalf("a lifetime of %v", life)
		}
	}
	if len(seen) < 90 {
		t.Errorf("only %d different lifetimes in 100", len(seen))
	}
	if life := lifetime(copyOf("a", now, now.Add(time.Minute)), now); life != time.Minute {
		t.Errorf("a link that expires in a minute is kept for %v", life)
	}
	if life := lifetime(copyOf("a", now.Add(-link.CopyLifetime), 0), now); life > 0 {
		t.Errorf("a copy that is too old to use is kept for %v", life)
	}
}

func TestCopiesComeBackWholeAndOnlyToTheirInstallation(t *testing.T) {
	server := testbed.NewValkey(t)
	open := func(installation string) *Client {
		c, err := Open(server.URL(), installation, "epoch")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.Close)
		return c
	}
	ours, theirs := open("ours"), open("theirs")
	want := copyOf("메뉴/A", link.Now(), link.Now().Add(time.Minute))
	keys := []link.Key{want.Routes[0].Key(), link.KeyOf(1, "absent")}
	await := func(c *Client, want link.Copy) {
		t.Helper()
		for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(5 * time.Millisecond) {
			got, err := c.Copies(t.Context(), keys)
			if err == nil && reflect.DeepEqual(got, []link.Copy{want, {}}) {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("got %+v, %v; want %+v", got, err, want)
			}
		}
	}
	ours.Put(want)
	await(ours, want)
	await(theirs, link.Copy{})
	answer, err := server.Do("PTTL", ours.key(keys[0]))
	if millis, _ := strconv.Atoi(strings.TrimSpace(answer)); err != nil || millis <= 0 || millis > 60_000 {
		t.Errorf("the copy lives for %q ms, %v", answer, err)
	}
	ours.Put(copyOf("메뉴/A", link.Now(), link.Now()))
	await(ours, link.Copy{})
}
