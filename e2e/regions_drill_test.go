package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hop/internal/testbed"
)

// rivalry is authors and visitors in several regions, who all want the same aliases.
type rivalry struct {
	t *testing.T
	// next numbers the contested aliases.
	next atomic.Int64

	mu sync.Mutex // guards what follows
	// targets has the first target that each name was acknowledged or seen with.
	targets map[string]string
	names   []string
	// minted and redirects count by region.
	minted, redirects map[int]int
}

// saw fails the test if a name has been seen with another target.
func (v *rivalry) saw(name, target string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if other, known := v.targets[name]; !known {
		v.targets[name], v.names = target, append(v.names, name)
	} else if other != target {
		v.t.Errorf("/%s has led to %s and to %s", name, other, target)
	}
}

func (v *rivalry) count(counts map[int]int, region, more int) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	counts[region] += more
	return counts[region]
}

// visit fails the test unless a name redirects or, if that may be, is unknown.
func (v *rivalry) visit(r *Region, name string, mayBeUnknown bool) {
	answer, err := r.Try(browsing(name))
	if answer.Status == http.StatusFound {
		v.saw(name, answer.outcome())
		v.count(v.redirects, r.Number, 1)
	} else if answer.Status != http.StatusNotFound || !mayBeUnknown {
		v.t.Errorf("/%s in region %d gives %d, %v", name, r.Number, answer.Status, err)
	}
}

// mint must work whatever becomes of the other regions.
func (v *rivalry) mint(r *Region, step int) {
	target := fmt.Sprint(page, "/", r.Number, "/", step)
	answer, err := r.Try(r.CreateRequest(NewLink{URL: target, Tags: []string{"drill"}}))
	var made Link
	if answer.Status != http.StatusCreated || json.Unmarshal([]byte(answer.Body), &made) != nil || sliceOf(made.Code) != r.Number {
		v.t.Errorf("a create in region %d gives %d %s, %v", r.Number, answer.Status, answer.Body, err)
		return
	}
	v.saw(made.Code, target)
	v.count(v.minted, r.Number, 1)
	v.visit(r, made.Code, false)
}

// contest asks for an alias that the other regions ask for at about the same time.
func (v *rivalry) contest(r *Region, _ int) {
	n := v.next.Add(1) / 3
	alias, target := aliasIn(int(n%2), fmt.Sprint("contested-", n)), fmt.Sprint(otherPage, "/", r.Number, "/", time.Now().UnixNano())
	switch answer, err := r.Try(r.CreateRequest(NewLink{URL: target, Alias: alias})); {
	case answer.Status == http.StatusCreated:
		v.saw(alias, target)
	case answer.Status == http.StatusConflict, answer.Status == http.StatusServiceUnavailable && sliceOf(alias) != r.Number:
	default:
		v.t.Errorf("asking for /%s in region %d gives %d %s, %v", alias, r.Number, answer.Status, answer.Body, err)
	}
	v.visit(r, alias, true)
}

func (v *rivalry) revisit(r *Region, step int) {
	v.mu.Lock()
	name := v.names[step*7919%len(v.names)]
	v.mu.Unlock()
	v.visit(r, name, sliceOf(name) != r.Number)
}

// start puts a region under load until stop is called.
func (v *rivalry) start(r *Region) (stop func()) {
	ctx, cancel := context.WithTimeout(v.t.Context(), 4*patience)
	var clients sync.WaitGroup
	v.mint(r, -1)
	for _, act := range []func(*Region, int){v.mint, v.contest, v.revisit} {
		clients.Go(func() {
			for step := 0; ctx.Err() == nil; step++ {
				act(r, step)
				time.Sleep(15 * time.Millisecond)
			}
		})
	}
	stop = func() { cancel(); clients.Wait() }
	v.t.Cleanup(stop)
	return stop
}

// run lets the load go on for some time, and until each of the regions has minted more.
func (v *rivalry) run(d time.Duration, regions ...*Region) {
	v.t.Helper()
	time.Sleep(d)
	for _, r := range regions {
		enough := v.count(v.minted, r.Number, 0) + 10
		eventually(v.t, "the region mints", func() bool { return v.count(v.minted, r.Number, 0) >= enough })
	}
}

func TestRegionsSurviveACutAndADeath(t *testing.T) {
	drill(t)
	v := &rivalry{t: t, targets: map[string]string{}, minted: map[int]int{}, redirects: map[int]int{}}
	first := newRegion(t, 0).start(t, "--valkey", testbed.NewValkey(t).URL())
	second := first.Extend(t, 1, "--valkey", testbed.NewValkey(t).URL())
	stops := map[*Region]func(){first: v.start(first), second: v.start(second)}
	v.run(time.Second, first, second)

	heal := cut(first, second)
	v.run(4*time.Second, first, second)
	heal()
	v.run(time.Second, first, second)

	for _, pair := range [][2]*Region{{first, second}, {second, first}} {
		dying, survivor := pair[0], pair[1]
		// A node that is killed may lose its last clicks, and the totals are to be exact.
		stops[dying]()
		awaitMetric(t, dying.Server, "hop_click_spool_bytes", 0)
		time.Sleep(2 * time.Second)
		dying.Destroy(t)
		v.run(2*time.Second, survivor)
		dying.Revive(t)
		stops[dying] = v.start(dying)
		v.run(time.Second, first, second)
	}
	stops[first]()
	stops[second]()

	awaitAlike(t, first, second)
	time.Sleep(spread)
	for _, name := range v.names {
		v.visit(first, name, false)
		v.visit(second, name, false)
	}
	awaitTotal(t, "", v.redirects[0]+v.redirects[1], first, second)
	for _, r := range []*Region{first, second} {
		equal(t, "the tags", r.TagCounts(t, ""), fmt.Sprint("drill:", v.minted[0]+v.minted[1]))
	}
	t.Logf("%d names, minted %v, redirects %v", len(v.names), v.minted, v.redirects)
}
