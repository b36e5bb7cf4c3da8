package screen

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/net/publicsuffix"
	"google.golang.org/protobuf/encoding/protowire"

	"hop/internal/link"
)

// prefixesPerRequest keeps a request's URL under 8 KB. The service takes 1,000.
const prefixesPerRequest = 300

type (
	fullHash   = [sha256.Size]byte
	hashPrefix = [4]byte
)

// threatTypes has the verdict on each ThreatType of the service.
var threatTypes = map[uint64]Opinion{
	1: {link.Block, "malware"},
	2: {link.Block, "social engineering"},
	3: {link.Warn, "unwanted software"},
	4: {link.Warn, "potentially harmful application"},
}

// SafeBrowsing asks version 5 of Google's service, which sees only the first
// four bytes of hashes of a target.
type SafeBrowsing struct {
	url, key string
	cache    *otter.Cache[hashPrefix, threats]
}

// threats is what the service has said of one prefix.
type threats struct {
	hashes map[fullHash]Opinion
	until  time.Time
}

// NewSafeBrowsing returns a client of the service at a base URL.
func NewSafeBrowsing(baseURL, key string) *SafeBrowsing {
	return &SafeBrowsing{strings.TrimRight(baseURL, "/"), key, otter.Must(&otter.Options[hashPrefix, threats]{MaximumSize: 1 << 16})}
}

// Source implements Judge.
func (*SafeBrowsing) Source() link.Source { return link.BySafeBrowsing }

// Judge implements Judge.
func (s *SafeBrowsing) Judge(ctx context.Context, targets []string) ([]Opinion, error) {
	hashes, known, wanted := make([][]fullHash, len(targets)), map[fullHash]Opinion{}, map[hashPrefix]bool{}
	for i, target := range targets {
		for _, expression := range expressions(target) {
			hash := sha256.Sum256([]byte(expression))
			hashes[i] = append(hashes[i], hash)
			if cached, _ := s.cache.GetIfPresent(hashPrefix(hash[:])); time.Now().Before(cached.until) {
				maps.Copy(known, cached.hashes)
			} else {
				wanted[hashPrefix(hash[:])] = true
			}
		}
	}
	for prefixes := range slices.Chunk(slices.Collect(maps.Keys(wanted)), prefixesPerRequest) {
		found, err := s.search(ctx, prefixes)
		if err != nil {
			return nil, err
		}
		maps.Copy(known, found)
	}
	found := make([]Opinion, len(targets))
	for i := range targets {
		found[i].Verdict = link.Allow
		for _, hash := range hashes[i] {
			found[i] = worse(found[i], known[hash])
		}
	}
	return found, nil
}

func worse(a, b Opinion) Opinion {
	if slices.Index(verdicts, b.Verdict) > slices.Index(verdicts, a.Verdict) {
		return b
	}
	return a
}

// expressions returns the up to 30 combinations of a host's ends and a path's
// starts under which the service may list a target.
func expressions(target string) (all []string) {
	host, rest := split(target)
	host = strings.Join(strings.FieldsFunc(host, func(r rune) bool { return r == '.' }), ".")
	hosts := []string{host}
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err != nil {
		site, err := publicsuffix.EffectiveTLDPlusOne(host)
		for ; err == nil && len(hosts) < 5 && site != host; site = host[strings.LastIndexByte(host[:len(host)-len(site)-1], '.')+1:] {
			hosts = append(hosts, site)
		}
	}
	path, query := canonical(rest)
	paths := []string{path + query, path}
	for i, folders := 0, 0; i < len(path) && folders < 4; i++ {
		if path[i] == '/' {
			paths, folders = append(paths, path[:i+1]), folders+1
		}
	}
	for _, h := range hosts {
		for _, p := range paths {
			all = append(all, h+p)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// search returns the listed hashes that have one of the prefixes.
func (s *SafeBrowsing) search(ctx context.Context, prefixes []hashPrefix) (map[fullHash]Opinion, error) {
	query := url.Values{"key": {s.key}}
	for _, prefix := range prefixes {
		query.Add("hashPrefixes", base64.StdEncoding.EncodeToString(prefix[:]))
	}
	body, contentType, err := ask(ctx, http.MethodGet, s.url+"/v5/hashes:search?"+query.Encode(), nil, nil)
	if err != nil {
		return nil, err
	}
	found, lifetime, ok := parseHashes(body)
	if !ok || !strings.Contains(contentType, "protobuf") {
		return nil, errors.New("the answer is not a SearchHashesResponse")
	}
	for _, prefix := range prefixes {
		entry := threats{maps.Clone(found), time.Now().Add(lifetime)}
		if maps.DeleteFunc(entry.hashes, func(hash fullHash, _ Opinion) bool { return hashPrefix(hash[:]) != prefix }); len(entry.hashes) == 0 {
			entry.hashes = nil
		}
		s.cache.Set(prefix, entry)
	}
	return found, nil
}

// parseHashes reads a SearchHashesResponse, which the service sends only as a protocol buffer.
func parseHashes(body []byte) (found map[fullHash]Opinion, lifetime time.Duration, ok bool) {
	found, ok = map[fullHash]Opinion{}, true
	// fields returns the values of a message's field: a varint as its bytes, and else its content.
	fields := func(message []byte, number protowire.Number) (values [][]byte) {
		for len(message) > 0 {
			n, kind, size := protowire.ConsumeField(message)
			if size < 0 {
				ok = false
				break
			}
			_, _, tag := protowire.ConsumeTag(message)
			value := message[tag:size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			if message = message[size:]; n == number {
				values = append(values, value)
			}
		}
		return values
	}
	first := func(message []byte, number protowire.Number) []byte { return append(fields(message, number), nil)[0] }
	for _, full := range fields(body, 1) {
		hash := first(full, 1)
		if len(hash) != sha256.Size {
			return nil, 0, false
		}
		for _, detail := range fields(full, 2) {
			// Every attribute means that the threat is not to be enforced on a whole page.
			if kind, _ := protowire.ConsumeVarint(first(detail, 1)); len(slices.Concat(fields(detail, 2)...)) == 0 {
				found[fullHash(hash)] = worse(found[fullHash(hash)], threatTypes[kind])
			}
		}
	}
	seconds, _ := protowire.ConsumeVarint(first(first(body, 2), 1))
	return found, time.Duration(min(seconds, 24*60*60)) * time.Second, ok
}
