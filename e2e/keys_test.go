package e2e

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

type keyPage struct {
	Keys       []APIKey
	NextCursor string
}

func TestKeyIsShownOnceAndStoredHashed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		key := s.Grant(t, NewKey{Name: " Newsletter ", Scopes: []string{"write", "read", "write"}})
		s.As(key.Key).Create(t, NewLink{URL: page})
		secret, hinted := strings.CutPrefix(key.Key, key.Hint)
		if !hinted || len(secret) < 26 {
			t.Fatalf("the hint %q must start the key %q and leave 128 bits of it", key.Hint, key.Key)
		}
		listed := fetch[keyPage](t, s, "/v1/keys").Keys
		equal(t, "the keys", joined(listed, func(k APIKey) string { return encode([]string{k.ID, k.Key, k.Name, strings.Join(k.Scopes, " ")}) }),
			`["`+key.ID+`","","Newsletter","read write"]`)

		hash := sha256.Sum256([]byte(key.Key))
		stored, wantHash := "", string(hash[:])
		if i := slices.IndexFunc(s.Env, func(v string) bool { return strings.HasPrefix(v, "HOP_DATABASE=") }); i >= 0 {
			rows, err := testbed.SQL(strings.TrimPrefix(s.Env[i], "HOP_DATABASE="), `SELECT k::text FROM api_keys k`)
			must(t, err)
			stored, wantHash = rows, hex.EncodeToString(hash[:])
		} else {
			for _, name := range []string{"hop.db", "hop.db-wal"} {
				data, err := os.ReadFile(s.Path(name))
				must(t, err)
				stored += string(data)
			}
		}
		equal(t, "storing the hash", strings.Contains(stored, wantHash), true)
		for _, form := range []string{secret, hex.EncodeToString([]byte(secret))} {
			equal(t, "storing or logging the secret", strings.Contains(stored+s.Output()+s.Log(), form), false)
		}
	}, "--log-level=debug")
}

func TestNoScopeImpliesAnother(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		for _, scope := range everyScope {
			holder := s.As(s.Grant(t, NewKey{Scopes: []string{scope}}).Key)
			kept, doomed := s.Create(t, NewLink{URL: page}).Code, s.Create(t, NewLink{URL: page}).Code
			for needed, r := range map[string]Request{
				"read":         {Path: linkPath(kept), Key: holder.Key},
				"write":        holder.EditRequest(kept, Patch{URL: otherPage}),
				"delete":       holder.DeleteRequest(doomed),
				"admin":        {Path: "/v1/keys", Key: holder.Key},
				"installation": {Path: "/metrics", Key: holder.Key},
			} {
				if answer := s.Do(t, r); needed == scope {
					equal(t, "success with "+scope, answer.Status < http.StatusMultipleChoices, true)
				} else {
					answer.WantProblem(t, http.StatusForbidden, "forbidden")
				}
			}
			equal(t, "an edit with "+scope, s.Visit(t, kept).outcome() == otherPage, scope == "write")
			equal(t, "a deletion with "+scope, s.Visit(t, doomed).outcome() == gone, scope == "delete")
		}
	})
}

func TestKeyNeverGrantsMoreThanItHolds(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		_, workspace := s.Tenant(t)
		end, read := fromNow(time.Hour), []string{"read"}
		parent := s.As(s.Grant(t, NewKey{Workspace: workspace, Scopes: []string{"read", "admin"}, RateLimit: 10, ExpiresAt: end}).Key)
		for _, c := range []struct {
			key    NewKey
			status int
			field  string
		}{
			{NewKey{Scopes: []string{"read", "write"}}, http.StatusForbidden, "scopes"},
			{NewKey{Scopes: read, RateLimit: 11}, http.StatusBadRequest, "rateLimit"},
			{NewKey{Scopes: read, ExpiresAt: end.Add(time.Millisecond)}, http.StatusBadRequest, "expiresAt"},
			{NewKey{Scopes: read, Workspace: "1"}, http.StatusForbidden, "workspace"},
			{NewKey{Scopes: read, Workspace: "999"}, http.StatusForbidden, "workspace"},
			{NewKey{Scopes: []string{"installation"}}, http.StatusBadRequest, "scopes"},
			{NewKey{Scopes: []string{}}, http.StatusBadRequest, "scopes"},
			{NewKey{Scopes: read, RateLimit: -1}, http.StatusBadRequest, "rateLimit"},
			{NewKey{Scopes: read, ExpiresAt: fromNow(-time.Second)}, http.StatusBadRequest, "expiresAt"},
			{NewKey{Scopes: read, Name: " "}, http.StatusBadRequest, "name"},
		} {
			equal(t, "the field at fault in "+encode(c.key), decode[Problem](t, s.Do(t, parent.KeyRequest(c.key)).Want(t, c.status).Body).Field, c.field)
		}
		equal(t, "the number of keys after the refusals", len(fetch[keyPage](t, parent, "/v1/keys").Keys), 2)

		inherited := NewKey{Name: "test", Scopes: read, Workspace: workspace, RateLimit: 10, ExpiresAt: end}
		equal(t, "a key that asks for no limits", encode(parent.Grant(t, NewKey{Scopes: read}).NewKey), encode(inherited))
		inherited.RateLimit, inherited.ExpiresAt = 9, end.Add(-time.Minute)
		equal(t, "a key that asks for less", encode(parent.Grant(t, inherited).NewKey), encode(inherited))

		// The server's rate binds a key without one of its own, but not the admin key.
		usual := s.As(s.Grant(t, NewKey{}).Key)
		s.Do(t, usual.KeyRequest(NewKey{RateLimit: 101})).WantProblem(t, http.StatusBadRequest, "invalid")
		equal(t, "the rate that the admin key grants", s.Grant(t, NewKey{RateLimit: 101}).RateLimit, 101)
		s.Do(t, s.KeyRequest(NewKey{Scopes: []string{"installation"}})).WantProblem(t, http.StatusBadRequest, "invalid")
		s.Do(t, s.KeyRequest(NewKey{Workspace: "999"})).WantProblem(t, http.StatusBadRequest, "invalid")
	}, "--key-rate-limit=100")
}

func TestRotatedKeyKeepsItsMakersLimitsAndSurvivesItsRevocation(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		end := fromNow(time.Hour)
		key := s.Grant(t, NewKey{RateLimit: 10, ExpiresAt: end})
		for range 2 {
			maker := key
			key = s.As(maker.Key).Grant(t, NewKey{})
			holder := s.As(key.Key)
			holder.API(t, http.MethodDelete, "/v1/keys/"+maker.ID, "").Want(t, http.StatusNoContent)
			s.As(maker.Key).API(t, http.MethodGet, "/v1/tags", "").Want(t, http.StatusUnauthorized)
			holder.Create(t, NewLink{URL: page})
			equal(t, "the new key's limits", encode([]any{key.RateLimit, key.ExpiresAt}), encode([]any{10, end}))
		}
		refusal := s.Do(t, s.As(key.Key).KeyRequest(NewKey{ExpiresAt: end.Add(time.Hour)})).WantProblem(t, http.StatusBadRequest, "invalid")
		contains(t, "detail", refusal.Detail, end.Format(time.RFC3339Nano))
	})
}

func TestKeyExpiresExactly(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.Grant(t, NewKey{}) // the first write is the slowest
		key := s.Grant(t, NewKey{ExpiresAt: fromNow(time.Second)})
		eventually(t, "the key expires", func() bool {
			asked := time.Now()
			r := s.As(key.Key).API(t, http.MethodGet, "/v1/tags", "")
			if r.Status == http.StatusOK {
				equal(t, "working after its expiry", asked.After(key.ExpiresAt), false)
				return false
			}
			contains(t, "detail", r.WantProblem(t, http.StatusUnauthorized, "unauthorized").Detail, "expired")
			equal(t, "refused before its expiry", time.Now().Before(key.ExpiresAt), false)
			return true
		})
	})
}

func TestRevocationShowsAtOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		first, key, last := s.Grant(t, NewKey{}), s.Grant(t, NewKey{}), s.Grant(t, NewKey{})
		code := s.As(key.Key).Create(t, NewLink{URL: page}).Code
		for range 2 {
			s.API(t, http.MethodDelete, "/v1/keys/"+key.ID, "").Want(t, http.StatusNoContent)
			refusal := s.Do(t, s.As(key.Key).CreateRequest(NewLink{URL: page})).WantProblem(t, http.StatusUnauthorized, "unauthorized")
			contains(t, "detail", refusal.Detail, "revoked")
		}
		s.Visit(t, code).WantRedirect(t, page)
		s.As(first.Key).Get(t, code)
		s.API(t, http.MethodDelete, "/v1/keys/none", "").WantProblem(t, http.StatusNotFound, "not-found")

		one := fetch[keyPage](t, s, "/v1/keys?limit=1")
		two := fetch[keyPage](t, s, "/v1/keys?limit=1&cursor="+one.NextCursor)
		equal(t, "the keys", joined(append(one.Keys, two.Keys...), func(k APIKey) string { return k.ID }), first.ID+" "+last.ID)
		equal(t, "the last page's cursor", two.NextCursor, "")
	})
}

func TestRevocationReachesAnotherNodeWithinASecond(t *testing.T) {
	a, b := twoNodes(t)
	key := a.Grant(t, NewKey{})
	status := func() int { return b.As(key.Key).API(t, http.MethodGet, "/v1/tags", "").Status }
	equal(t, "a new key's answer", status(), http.StatusOK)
	a.API(t, http.MethodDelete, "/v1/keys/"+key.ID, "").Want(t, http.StatusNoContent)
	wantSoon(t, "the revoked key's answer", http.StatusUnauthorized, status)
}

func TestOperatorGetsBackInAfterLosingTheAdminKey(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		code, key := s.Create(t, NewLink{URL: page}).Code, s.Grant(t, NewKey{})
		others := slices.DeleteFunc(slices.Clone(s.Env), func(v string) bool { return strings.HasPrefix(v, "HOP_ADMIN_KEY=") })
		// A node of a cluster has no key file: all of them need the same key.
		ways := []Env{{"HOP_ADMIN_KEY=another-" + chosenKey}}
		if len(others) == 0 {
			must(t, os.Remove(s.Path("admin.key")))
			ways = append([]Env{nil}, ways...)
		}
		for _, env := range ways {
			lost := s.Key
			s.Env = slices.Concat(others, env)
			s.Restart(t)
			s.Get(t, code)
			s.As(key.Key).Get(t, code)
			s.As(lost).API(t, http.MethodGet, linkPath(code), "").Want(t, http.StatusUnauthorized)
		}
	})
}
