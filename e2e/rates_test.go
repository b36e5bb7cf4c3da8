package e2e

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hop/internal/testbed"
)

// The rates here are so low that no allowance comes back while a test runs.

// sentFrom makes a request look as if a proxy had passed it on.
func sentFrom(address string, r Request) Request {
	r.Header = http.Header{"X-Forwarded-For": {address}}
	return r
}

func copies(n int) []NewLink { return slices.Repeat([]NewLink{{URL: page}}, n) }

// wantLimited checks for a 429 that gives a cause and asks to wait from 1 to most seconds.
func wantLimited(t *testing.T, r Response, cause string, most int) {
	t.Helper()
	contains(t, "detail", r.WantProblem(t, http.StatusTooManyRequests, "rate-limited").Detail, cause)
	if wait, _ := strconv.Atoi(r.Header.Get("Retry-After")); wait < 1 || wait > most {
		t.Errorf("Retry-After is %q, want from 1 to %d", r.Header.Get("Retry-After"), most)
	}
}

func TestKeyRateCountsLinks(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		usual, slow := s.As(s.Grant(t, NewKey{}).Key), s.As(s.Grant(t, NewKey{RateLimit: 1}).Key)
		wantLimited(t, s.Do(t, usual.BatchRequest("", copies(5)...)), "smaller batches", 60)
		outcomes := usual.Batch(t, append(copies(3), NewLink{URL: "hello world"})...)
		equal(t, "the statuses", statusesOf(outcomes), "201 201 201 400")
		wantLimited(t, s.Do(t, usual.BatchRequest("", copies(2)...)), "this key may create 4", 15)
		code := usual.Create(t, NewLink{URL: page}).Code
		wantLimited(t, s.Do(t, usual.CreateRequest(NewLink{URL: page})), "this key may create 4", 15)
		equal(t, "the number of links", len(strings.Fields(s.Listed(t, ""))), 4)

		usual.Edit(t, code, Patch{URL: otherPage})
		usual.Delete(t, code)
		slow.Create(t, NewLink{URL: page})
		wantLimited(t, s.Do(t, slow.CreateRequest(NewLink{URL: page})), "this key may create 1", 60)
		s.CreateAll(t, copies(20)...)
	}, "--key-rate-limit=4", "--address-rate-limit=10")
}

func TestAddressRateCoversAllItsKeys(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		for _, addresses := range [][3]string{
			{"192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"},
			{"2001:db8::1", "2001:db8::ffff:2", "2001:db8:0:1::1"},
		} {
			first, same, other := addresses[0], addresses[1], addresses[2]
			a, b := s.As(s.Grant(t, NewKey{}).Key), s.As(s.Grant(t, NewKey{RateLimit: 2}).Key)
			s.Do(t, sentFrom(first, a.BatchRequest("", copies(3)...))).Want(t, http.StatusOK)
			wantLimited(t, s.Do(t, sentFrom(same, b.BatchRequest("", copies(2)...))), "this address may create 3", 40)
			// The refusal has cost the key nothing.
			s.Do(t, sentFrom(other, b.BatchRequest("", copies(2)...))).Want(t, http.StatusOK)
		}
	}, "--address-rate-limit=3")
}

func TestRetriesDoNotUseUpTheRate(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		client := s.As(s.Grant(t, NewKey{}).Key)
		request := client.BatchRequest("once", copies(2)...)
		first := s.Do(t, request).Want(t, http.StatusOK).Body
		equal(t, "a retry", s.Do(t, request).Body, first)
		client.CreateAll(t, copies(2)...)
		wantLimited(t, s.Do(t, client.CreateRequest(NewLink{URL: page})), "this key", 15)
		equal(t, "a retry at the limit", s.Do(t, request).Body, first)
	}, "--key-rate-limit=4", "--address-rate-limit=4")
}

func TestRatesAreSharedThroughValkeyAndPerNodeWithoutIt(t *testing.T) {
	drill(t)
	v := testbed.NewValkey(t)
	c := StartCluster(t, 2, testbed.Database(t), "--valkey", v.URL(), "--key-rate-limit=2", "--address-rate-limit=3")
	create := func(node int, key APIKey, address string, links int) Response {
		s := c.Nodes[node].As(key.Key)
		return s.Do(t, sentFrom(address, s.BatchRequest("", copies(links)...)))
	}
	wantShared := func(address, other string) {
		t.Helper()
		first, second := c.Nodes[0].Grant(t, NewKey{}), c.Nodes[0].Grant(t, NewKey{})
		create(0, first, address, 1).Want(t, http.StatusOK)
		create(1, first, address, 1).Want(t, http.StatusOK)
		for node := range c.Nodes {
			wantLimited(t, create(node, first, address, 1), "this key", 30)
			wantLimited(t, create(node, second, address, 2), "this address", 20)
		}
		create(0, second, other, 2).Want(t, http.StatusOK)
	}
	wantShared("192.0.2.1", "192.0.2.2")

	v.Kill()
	key := c.Nodes[0].Grant(t, NewKey{})
	for node := range c.Nodes {
		create(node, key, "192.0.2.3", 2).Want(t, http.StatusOK)
		wantLimited(t, create(node, key, "192.0.2.3", 1), "this key", 30)
	}

	c.AwaitMetric(t, "hop_valkey_up", 0)
	must(t, v.Restart())
	c.AwaitMetric(t, "hop_valkey_up", 1)
	wantShared("192.0.2.4", "192.0.2.5")
}

func TestFailedAuthenticationIsLimitedWithoutLockingOutValidKeys(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const address = "192.0.2.1"
		used, unused := s.Grant(t, NewKey{}), s.Grant(t, NewKey{})
		ask := func(address, key string) Response {
			return s.Do(t, sentFrom(address, Request{Path: "/v1/tags", Key: key}))
		}
		ask(address, used.Key).Want(t, http.StatusOK)
		failures := 0
		var last Response
		eventually(t, "wrong keys are limited", func() bool {
			// Every other one has the form of a key.
			wrong := used.Key[:len(used.Key)-4-failures%2] + strconv.Itoa(1000+failures)
			if last = ask(address, wrong); last.Status == http.StatusUnauthorized {
				failures++
			}
			return last.Status != http.StatusUnauthorized
		})
		wantLimited(t, last, "not valid", 1)
		equal(t, "allowing 60 failures", failures >= 60, true)
		for _, key := range []string{used.Key, unused.Key, s.Key} {
			ask(address, key).Want(t, http.StatusOK)
		}
		ask("192.0.2.2", "wrong").Want(t, http.StatusUnauthorized)
	})
}
