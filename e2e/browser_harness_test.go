package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	script "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"hop/internal/testbed"
)

// plainHost is loopback under a name. Browsers trust 127.0.0.1 as they do
// HTTPS, so only here do they behave as they would over plain HTTP.
const plainHost = "hop.test"

// chromium is started by the first test that needs it, and shared.
var chromium struct {
	start sync.Once
	ctx   context.Context
	err   error
	stop  func()
}

func startChromium(path string) {
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU,
		// Headless Chromium's own would be counted as a robot.
		chromedp.UserAgent("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"),
		// Nothing is asked for in the background, and no name or address but loopback resolves.
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-domain-reliability", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("no-pings", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-features", "Translate,AutofillServerCommunication,OptimizationHints,MediaRouter,NetworkTimeServiceQuerying,HttpsUpgrades,BackForwardCache"),
		chromedp.Flag("host-resolver-rules", "MAP "+plainHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	ctx, cancel := chromedp.NewContext(allocator)
	chromium.ctx, chromium.err, chromium.stop = ctx, chromedp.Do(ctx), func() { cancel(); release() }
}

func stopChromium() {
	if chromium.stop != nil {
		chromium.stop()
	}
}

// inChromium begins a test that drives the browser.
func inChromium(t *testing.T) {
	t.Helper()
	if raceDetector() {
		t.Skip("the browser's tests run only without the race detector")
	}
	path := testbed.Program(t, "chromium", "chromium")
	t.Parallel()
	chromium.start.Do(func() { startChromium(path) })
	must(t, chromium.err)
}

// Tab is a page with cookies of its own. A script error, a violation of a
// policy, a missing resource or a request to a strange host fails its test.
type Tab struct {
	t   *testing.T
	ctx context.Context

	// mu guards what the browser's events touch.
	mu        sync.Mutex
	origins   []string
	documents map[network.RequestID]bool
	faults    []string
}

// NewTab returns a blank page on a desktop in UTC, which may ask only these origins.
func NewTab(t *testing.T, origins ...string) *Tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(chromium.ctx, chromedp.WithNewBrowserContext())
	t.Cleanup(cancel)
	b := &Tab{t: t, ctx: ctx, origins: origins, documents: map[network.RequestID]bool{}}
	must(t, chromedp.Listen(ctx, b.watch))
	t.Cleanup(func() {
		// An answer from the page comes after all its earlier events.
		shown := evaluate[string](b, `location.href + "\n" + document.body.innerText`)
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, fault := range b.faults {
			t.Errorf("in the browser: %s", fault)
		}
		if t.Failed() {
			t.Logf("the browser is at %.600s", shown)
		}
	})
	// Tabs of parallel tests cannot all have the real focus.
	command(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	b.Resize(desktopWidth)
	b.LiveIn("UTC")
	return b
}

func (b *Tab) watch(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *script.EventExceptionThrown:
		b.faults = append(b.faults, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *script.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			b.faults = append(b.faults, "console.error: "+encode(e.Args))
		}
	case *cdplog.EventEntryAdded:
		// A page's own status is for the test to judge, and browsers ask for a favicon unbidden.
		expected := e.Entry.Source == "network" && (b.documents[e.Entry.NetworkRequestID] || strings.HasSuffix(e.Entry.URL, "/favicon.ico"))
		if !expected && (e.Entry.Level == "error" || e.Entry.Source == "security") {
			b.faults = append(b.faults, e.Entry.Text+" at "+e.Entry.URL)
		}
	case *network.EventRequestWillBeSent:
		b.documents[e.RequestID] = e.Type == network.ResourceTypeDocument
		// Chromium draws the icons of date fields from data: URLs.
		if u, err := url.Parse(e.Request.URL); err != nil || (u.Scheme != "data" && !slices.Contains(b.origins, u.Scheme+"://"+u.Host)) {
			b.faults = append(b.faults, "a request to another host: "+e.Request.URL)
		}
	}
}

// Allow lets the tab ask a further origin.
func (b *Tab) Allow(origin string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.origins = append(b.origins, origin)
}

// within runs a step of a tab, which must succeed in time.
func within[T any](b *Tab, what string, step func(context.Context) (T, error)) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := step(ctx)
	if err != nil {
		b.t.Fatalf("%.300s: %v", what, err)
	}
	return value
}

func perform[T any](b *Tab, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	return within(b, what, func(ctx context.Context) (T, error) { return chromedp.Run(ctx, action) })
}

func command[P, R any](b *Tab, c cdp.Command[P, R], params P) {
	b.t.Helper()
	within(b, c.Method, func(ctx context.Context) (R, error) { return chromedp.Call(ctx, c, params) })
}

// evaluate returns the value of an expression or of its promise.
func evaluate[T any](b *Tab, expression string) T {
	b.t.Helper()
	return perform(b, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// ofElement evaluates an expression in which e is the first match of a selector.
func ofElement[T any](b *Tab, selector, expression string) T {
	b.t.Helper()
	return evaluate[T](b, fmt.Sprintf(`(async (e) => { if (!e) throw Error("no such element"); return %[2]s })(document.querySelector(%[1]s))`, encode(selector), expression))
}

const desktopWidth, phoneWidth = 1280, 390

func (b *Tab) Resize(width int64) {
	b.t.Helper()
	perform(b, "resizing", chromedp.EmulateViewport(width, 850))
}

// LiveIn sets the time zone.
func (b *Tab) LiveIn(zone string) {
	b.t.Helper()
	command(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: zone})
}

// Loads waits for the page that a step leads to, which must have the given status.
func (b *Tab) Loads(status int, step func()) {
	b.t.Helper()
	response := within(b, "loading a page", func(ctx context.Context) (*network.Response, error) {
		return chromedp.RunResponse(ctx, chromedp.Func(func(context.Context, *chromedp.Target) error { step(); return nil }))
	})
	if response == nil || int(response.Status) != status {
		b.t.Fatalf("the page's status is not %d: %.300s", status, encode(response))
	}
	// Autofocus is applied with the first frame, and would take the focus from a later step.
	evaluate[chromedp.Void](b, `new Promise(requestAnimationFrame)`)
}

// OpenWith goes to an address that answers with the given status.
func (b *Tab) OpenWith(status int, address string) {
	b.t.Helper()
	b.Loads(status, func() { b.t.Helper(); perform(b, "opening "+address, chromedp.Navigate(address)) })
}

func (b *Tab) Open(address string) { b.t.Helper(); b.OpenWith(http.StatusOK, address) }

// Enter presses Enter where the focus is, for a page with the given status.
func (b *Tab) Enter(status int) {
	b.t.Helper()
	b.Loads(status, func() { b.t.Helper(); b.Type(kb.Enter) })
}

// Follow clicks a link or a button that leads to a page.
func (b *Tab) Follow(selector string) {
	b.t.Helper()
	b.Loads(http.StatusOK, func() { b.t.Helper(); b.Click(selector) })
}

// Type presses keys where the focus is.
func (b *Tab) Type(keys string) { b.t.Helper(); perform(b, "typing "+keys, chromedp.KeyEvent(keys)) }

// reach opens, with the mouse, each menu or fold that hides an element.
func (b *Tab) reach(selector string) {
	b.t.Helper()
	const closed = `[...document.querySelectorAll("details:not([open])")].filter((d) => d.contains(e))`
	for range ofElement[int](b, selector, closed+`.length`) {
		at := b.pointAt(selector, closed+`[0].querySelector("summary")`, 0.5)
		perform(b, "unfolding "+selector, chromedp.MouseClickXY(at[0], at[1]))
	}
}

// pointAt scrolls to an element, given in terms of e, and returns a point at a
// fraction of its width. Nothing may cover that point.
func (b *Tab) pointAt(selector, element string, fraction float64) [2]float64 {
	b.t.Helper()
	return ofElement[[2]float64](b, selector, fmt.Sprintf(`(async (e) => {
		e.scrollIntoView({block: "center", behavior: "instant"});
		await new Promise(requestAnimationFrame);
		const box = e.getClientRects()[0], at = box && [box.left + box.width * %v, box.top + box.height / 2];
		if (!at || !e.contains(document.elementFromPoint(...at))) throw Error("hidden or covered: " + e.outerHTML);
		return at;
	})(%s)`, fraction, element))
}

func (b *Tab) Click(selector string) {
	b.t.Helper()
	b.reach(selector)
	at := b.pointAt(selector, "e", 0.5)
	perform(b, "clicking "+selector, chromedp.MouseClickXY(at[0], at[1]))
}

// Hover moves the mouse to a fraction of an element's width.
func (b *Tab) Hover(selector string, fraction float64) {
	b.t.Helper()
	at := b.pointAt(selector, "e", fraction)
	perform(b, "pointing at "+selector, chromedp.MouseEvent("mouseMoved", at[0], at[1]))
}

// named selects a field by its name.
func named(name string) string { return `[name="` + name + `"]` }

// doing selects the button of an action.
func doing(action string) string { return `button[name=do][value=` + action + `]` }

// Fill replaces the text of fields, given as names and values in turn. The last keeps the focus.
func (b *Tab) Fill(fields ...string) {
	b.t.Helper()
	for pair := range slices.Chunk(fields, 2) {
		b.FillAt(named(pair[0]), pair[1])
	}
}

// FillAt is Fill for one selector.
func (b *Tab) FillAt(selector, value string) {
	b.t.Helper()
	b.reach(selector)
	// Which keys set a date or a choice depends on the language and the system.
	if ofElement[bool](b, selector, `(e.focus(), e.matches("select, [type^=date]"))`) {
		ofElement[bool](b, selector, `(e.value = `+encode(value)+`, e.dispatchEvent(new Event("input", {bubbles: true})))`)
	} else {
		ofElement[chromedp.Void](b, selector, `e.select()`)
		command(b, input.InsertText, input.InsertTextParams{Text: value})
	}
	equal(b.t, "the value of "+selector, ofElement[string](b, selector, `e.value`), value)
}

// Paste returns what the clipboard puts into an empty field. All tabs share one clipboard.
func (b *Tab) Paste(name string) string {
	b.t.Helper()
	b.Click(named(name))
	command(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"paste"}})
	return b.Value(name)
}

func (b *Tab) Value(name string) string {
	b.t.Helper()
	return ofElement[string](b, named(name), `e.value`)
}

func (b *Tab) Text(selector string) string {
	b.t.Helper()
	return ofElement[string](b, selector, `e.innerText`)
}

func (b *Tab) Count(selector string) int {
	b.t.Helper()
	return evaluate[int](b, `document.querySelectorAll(`+encode(selector)+`).length`)
}

func (b *Tab) Address() string { b.t.Helper(); return evaluate[string](b, `location.href`) }

// Await waits until a condition holds in the page, which must not be left meanwhile.
func (b *Tab) Await(condition string) {
	b.t.Helper()
	evaluate[chromedp.Void](b, `new Promise((done) => { const check = () => (`+condition+`) ? done() : requestAnimationFrame(check); check() })`)
}
