package screen

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"hop/internal/link"
)

func nested(number protowire.Number, content ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(content...))
}

func varint(number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value)
}

// detail is a FullHashDetail, as a field of its FullHash.
func detail(threatType uint64, more ...[]byte) []byte {
	return nested(2, varint(1, threatType), slices.Concat(more...))
}

// hashSearch follows SearchHashes in google/security/safebrowsing/v5/safebrowsing.proto.
type hashSearch struct {
	threats      map[fullHash][]byte
	cacheSeconds uint64
	requests     atomic.Int64
	down         atomic.Bool
}

func (h *hashSearch) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.requests.Add(1)
	query := r.URL.Query()
	prefixes := query["hashPrefixes"]
	if h.down.Load() || r.Method != http.MethodGet || r.URL.Path != "/v5/hashes:search" || query.Get("key") != "the-key" ||
		len(query) != 2 || len(prefixes) == 0 || len(prefixes) > 1000 || len(r.RequestURI) > 8192 {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	var answer []byte
	for hash, details := range h.threats {
		if slices.Contains(prefixes, base64.StdEncoding.EncodeToString(hash[:4])) {
			answer = append(answer, nested(1, nested(1, hash[:]), details)...)
		}
	}
	w.Header().Set("Content-Type", "application/x-protobuf")
	_, _ = w.Write(append(answer, nested(2, varint(1, h.cacheSeconds))...))
}

func clientOf(t *testing.T, service http.Handler) *SafeBrowsing {
	t.Helper()
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)
	return NewSafeBrowsing(server.URL, "the-key")
}

func TestSafeBrowsingVerdicts(t *testing.T) {
	t.Parallel()
	service := &hashSearch{threats: map[fullHash][]byte{}, cacheSeconds: 300}
	for expression, details := range map[string][]byte{
		"malware.example/":       detail(1),
		"shared.example/phish/":  detail(2),
		"unwanted.example/":      detail(3),
		"both.example/":          slices.Concat(detail(4), detail(2)),
		"future-type.example/":   detail(99),
		"future-field.example/":  detail(1, varint(9, 1)),
		"canary.example/":        detail(1, nested(2, []byte{1})),
		"frame-only.example/":    detail(1, varint(2, 2)),
		"partly-canary.example/": slices.Concat(detail(1, varint(2, 1)), detail(3)),
	} {
		service.threats[sha256.Sum256([]byte(expression))] = details
	}
	neighbour := sha256.Sum256([]byte("same-prefix.example/"))
	neighbour[31]++
	service.threats[neighbour] = detail(1)

	var targets []string
	var want []link.Verdict
	for verdict, urls := range map[link.Verdict]string{
		link.Block: "www.malware.example/a?b shared.example/phish/login both.example future-field.example",
		link.Warn:  "unwanted.example partly-canary.example",
		link.Allow: "shared.example/other future-type.example canary.example frame-only.example same-prefix.example",
	} {
		for url := range strings.FieldsSeq(urls) {
			targets, want = append(targets, stored(t, url)), append(want, verdict)
		}
	}
	// These have more prefixes than one request may hold.
	for i := range 50 {
		targets, want = append(targets, "https://a.b.c.d."+strings.Repeat("e", i+1)+".example/1/2/3/4/5?6"), append(want, link.Allow)
	}
	client := clientOf(t, service)
	for _, from := range []string{"the service", "the cache"} {
		opinions, err := client.Judge(t.Context(), targets)
		if err != nil {
			t.Fatalf("from %s: %v", from, err)
		}
		for i, o := range opinions {
			if o.Verdict != want[i] {
				t.Errorf("from %s, %s gets %+v, want %s", from, targets[i], o, want[i])
			}
		}
		service.down.Store(true)
	}
}

func TestSafeBrowsingAsksAgainAfterTheCacheDuration(t *testing.T) {
	t.Parallel()
	service := &hashSearch{cacheSeconds: 0}
	client := clientOf(t, service)
	for i := range int64(2) {
		if _, err := client.Judge(t.Context(), []string{"https://example.com/"}); err != nil || service.requests.Load() != i+1 {
			t.Fatalf("call %d gives %v after %d requests", i+1, err, service.requests.Load())
		}
	}
}

func TestSafeBrowsingNonsenseIsNoAcquittal(t *testing.T) {
	t.Parallel()
	whole := nested(1, nested(1, make([]byte, 32)), detail(1))
	for _, answer := range [][2]string{
		{"text/html", ""}, {"application/json", "{}"}, {"application/x-protobuf", "<html>Sign in</html>"},
		{"application/x-protobuf", string(whole[:len(whole)-1])}, {"application/x-protobuf", string(nested(1, nested(1, []byte("short"))))},
	} {
		client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", answer[0])
			_, _ = w.Write([]byte(answer[1]))
		}))
		if opinions, err := client.Judge(t.Context(), []string{"https://example.com/"}); err == nil {
			t.Errorf("%q gives %+v", answer, opinions)
		}
	}
}
