package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestAnyRegionTakesAnyWrite(t *testing.T) {
	first, second := twoRegions(t)
	both := []*Region{first, second}
	for _, door := range both {
		for _, slice := range []int{0, 1, 9} {
			alias := aliasIn(slice, fmt.Sprint("Größe-", door.Number))
			request := NewLink{URL: page, Alias: alias, Tags: []string{"one"}, IdempotencyKey: fmt.Sprint(door.Number, slice)}
			equal(t, "a repeat", door.Create(t, request).CreatedAt, door.Create(t, request).CreatedAt)
			wantSpread(t, alias, page, door.Server)
			door.Edit(t, alias, Patch{URL: otherPage, Tags: []string{"two"}})
			wantSpread(t, alias, otherPage, first.Server, second.Server)
			door.Delete(t, alias)
			wantSpread(t, alias, gone, first.Server, second.Server)
		}
	}

	t.Log("one of many who ask for an alias gets it")
	answers := together(t, 20, func(i int) (Response, error) {
		return both[i%2].Try(first.CreateRequest(NewLink{URL: page, Alias: []string{"menu", "MENU"}[i/10]}))
	})
	equal(t, "the outcomes", countOutcomes(answers), fmt.Sprint(map[string]int{"201 Created": 1, "409 Conflict": 19}))

	t.Log("an import goes to the regions of its codes")
	rows := "code,url,clicks\n" + numberedRows(100, "old%[1]d,https://example.com/%[1]d,3") + numberedRows(5, ",https://example.com/new/%d,")
	second.ImportFile(t, rows).WantImported(t, 105, 0, 0)
	awaitAlike(t, first, second)
	first.ImportFile(t, rows).WantImported(t, 0, 105, 0)
	for _, r := range both {
		poll(t, "the imported clicks show", func() bool { return r.Get(t, "old7").Clicks == 3 })
	}

	t.Log("limited clicks are spent once")
	limited := aliasIn(1, "ten")
	first.Campaign(t, limited, page, `"maxClicks": 10`)
	wantSpread(t, limited, "200 OK", first.Server, second.Server)
	answers = together(t, 60, func(i int) (Response, error) { return both[i%2].Try(browsing(limited)) })
	equal(t, "the outcomes", countOutcomes(answers), fmt.Sprint(map[string]int{page: 10, gone: 50}))
	awaitAlike(t, first, second)
}

func TestStatisticsShowTheSumOfTheRegions(t *testing.T) {
	first, second := twoRegions(t)
	shared, local := second.Create(t, NewLink{URL: page, Tags: []string{"sale"}}).Code, first.Create(t, NewLink{URL: page}).Code
	awaitAlike(t, first, second)
	first.Click(t, 40, shared, fromLondon)
	second.Click(t, 30, shared, fromLondon)
	first.Click(t, 50, local)
	awaitTotal(t, shared, 70, first, second)
	for _, r := range []*Region{first, second} {
		equal(t, "the link's total", r.Get(t, shared).Clicks, 70)
		equal(t, "its countries", r.Stats(t, shared, "").Countries.String(), "GB 70")
		poll(t, "the ranking goes by the sum", func() bool { return r.Listed(t, "sort=clicks&limit=2") == shared+" "+local })
		poll(t, "the tag has the sum", func() bool { return r.Stats(t, "", "tag=sale").Clicks == 70 })
	}
}

func TestKeysPeopleAndDomainsWorkInEveryRegion(t *testing.T) {
	first, second := twoRegions(t)
	tenant, _ := second.Tenant(t)
	second.AddDomain(t, NewDomain{Host: "brand.example"})
	made := first.As(tenant.Key).Create(t, NewLink{URL: page, Domain: "brand.example"})
	poll(t, "the link redirects", func() bool { return second.VisitAt(t, "brand.example", made.Code).outcome() == page })
	desk := first.FirstAdmin(t)
	poll(t, "the session holds in the other region", func() bool { return desk.At(second.Server).SignedIn(t) })
	key := second.Grant(t, NewKey{})
	second.API(t, http.MethodDelete, "/v1/keys/"+key.ID, "").Want(t, http.StatusNoContent)
	first.As(key.Key).API(t, http.MethodGet, "/v1/links", "").Want(t, http.StatusUnauthorized)

	t.Log("and without the first region")
	first.Destroy(t)
	tenant.Create(t, NewLink{URL: page, Domain: "brand.example"})
	other := second.NewDesk()
	other.SignIn(t, "admin@example.com", usualPassphrase)
	equal(t, "signed in", other.SignedIn(t), true)
	contains(t, "the refusal", second.Do(t, second.KeyRequest(NewKey{})).WantProblem(t, http.StatusServiceUnavailable, "unavailable").Detail, "region 0")
}

func TestRegionThatIsAwayHoldsUpOnlyItsOwnWrites(t *testing.T) {
	first, second := twoRegions(t)
	theirs, blocked := first.Create(t, NewLink{URL: page}).Code, first.Create(t, NewLink{URL: "https://bad.example/"}).Code
	limited := aliasIn(0, "few")
	first.Campaign(t, limited, page, `"maxClicks": 5`)
	awaitAlike(t, first, second)
	wantSpread(t, theirs, page, second.Server)
	heal := cut(first, second)

	for _, write := range []Request{
		second.CreateRequest(NewLink{URL: page, Alias: aliasIn(0, "new")}), second.EditRequest(theirs, Patch{URL: otherPage}), second.DeleteRequest(theirs),
	} {
		refusal := second.Do(t, write)
		contains(t, "the refusal", refusal.WantProblem(t, http.StatusServiceUnavailable, "unavailable").Detail, "region 0")
		equal(t, "there is a Retry-After", refusal.Header.Get("Retry-After") != "", true)
	}
	second.Browse(t, limited).Want(t, http.StatusServiceUnavailable)
	outcomes := second.Batch(t, NewLink{URL: page}, NewLink{URL: page, Alias: aliasIn(0, "batch")}, NewLink{URL: page, Alias: aliasIn(1, "batch")})
	equal(t, "a batch", joined(outcomes, func(o Outcome) string { return fmt.Sprint(o.Status) }), "201 503 201")
	second.Do(t, Request{Path: "/readyz"}).Want(t, http.StatusOK)
	status := Run(t, nil, "region", "status", "--database", second.cluster.Database)
	equal(t, "the exit status", status.Status, 6)
	contains(t, "the status", status.Stdout, "it does not answer")

	t.Log("takedowns need no other region")
	equal(t, "the state", second.Edit(t, theirs, Patch{Disabled: new(true)}).State, "disabled")
	second.Block(t, "bad.example")
	for _, code := range []string{theirs, blocked} {
		equal(t, "the outcome", second.Visit(t, code).outcome(), gone)
	}
	second.Restart(t)
	equal(t, "the outcome after a restart", second.Visit(t, theirs).outcome(), gone)
	// The link's own region knows nothing of it, and edits the link.
	first.Edit(t, theirs, Patch{URL: otherPage})

	heal()
	awaitOutcome(t, first.Server, blocked, gone)
	poll(t, "the link is listed as disabled", func() bool {
		equal(t, "the outcome meanwhile", second.Visit(t, theirs).outcome(), gone)
		return first.Listed(t, "state=disabled") == theirs && second.Listed(t, "state=disabled") == theirs
	})
	awaitAlike(t, first, second)
	time.Sleep(spread)
	first.Edit(t, theirs, Patch{Disabled: new(false)})
	wantSpread(t, theirs, otherPage, first.Server, second.Server)
}

func TestWritesAreForwardedAcrossTheWorld(t *testing.T) {
	first, second := twoRegions(t)
	first.network.Delay(150 * time.Millisecond)
	second.Restart(t)
	alias := aliasIn(0, "far")
	second.Campaign(t, alias, page, `"tags": ["one"], "maxClicks": 2`)
	second.Edit(t, alias, Patch{URL: otherPage, Tags: []string{"two"}})
	second.Browse(t, alias).WantRedirect(t, otherPage)
	second.ImportFile(t, "code,url\n"+numberedRows(300, "old%[1]d,https://example.com/%[1]d")).WantImported(t, 300, 0, 0)
}
