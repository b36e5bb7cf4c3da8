package api

import (
	"runtime"
	"strings"
	"testing"

	"hop/internal/manage"
)

func TestSurplusRulesAreRefusedWithoutBeingBuilt(t *testing.T) {
	body := []byte(`{"links": [{"rules": [` + strings.Repeat("{},", 199_999) + `{}]}, {"url": "example.com"}]}`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	links, results, err := readBatch(manage.Actor{Scopes: []manage.Scope{manage.Write}}, body)
	runtime.ReadMemStats(&after)
	if err != nil || len(links) != 1 || results[0].Error == nil || !strings.Contains(results[0].Error.Detail, "this one has 200000") {
		t.Fatalf("readBatch = %d links, %+v, %v; want only the first link refused", len(links), results, err)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 30*uint64(len(body)) {
		t.Errorf("a body of %d bytes took %d", len(body), used)
	}
}
