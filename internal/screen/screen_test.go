package screen

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"hop/internal/link"
)

// ledger is a database that hands out its rulings two at a time.
type ledger []link.Ruling

func (l *ledger) RulingsAfter(_ context.Context, after link.Progress) ([]link.Ruling, link.Progress, error) {
	if after[0] > int64(len(*l)) {
		return nil, after, link.ErrBehind
	}
	next := link.Progress{min(after[0]+2, int64(len(*l)))}
	return (*l)[after[0]:next[0]], next, nil
}

// screenOf returns a Screen with rulings and, unless its text is empty, a feed.
func screenOf(tb testing.TB, rulings Rulings, feed string) *Screen {
	tb.Helper()
	var feeds []*Feed
	if feed != "" {
		l, err := readList(strings.NewReader(feed))
		if err != nil {
			tb.Fatal(err)
		}
		feeds = append(feeds, &Feed{})
		feeds[0].list.Store(l)
	}
	s, err := Open(tb.Context(), rulings, nil, feeds)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func TestPrecedence(t *testing.T) {
	t.Parallel()
	const target = "https://evil.example/page"
	for _, c := range []struct{ rulings, feed, want string }{
		{"classifier:warn safe-browsing:block", "", "safe-browsing:block"},
		{"classifier:block safe-browsing:warn", "", "classifier:block"},
		{"classifier:warn safe-browsing:warn", "", "safe-browsing:warn"},
		{"classifier:block classifier:", "", ":"},
		{"classifier:warn", "evil.example", "feed:block"},
		{"admin:allow classifier:block safe-browsing:block", "evil.example", ":"},
		{"admin:warn classifier:block", "evil.example", "admin:warn"},
		{"admin:allow classifier:warn admin:", "", "classifier:warn"},
		{"blocklist:block admin:allow", "", "blocklist:block"},
		{"blocklist:block admin:warn blocklist:", "", "admin:warn"},
	} {
		var rulings ledger
		for text := range strings.FieldsSeq(c.rulings) {
			source, verdict, _ := strings.Cut(text, ":")
			r := link.Ruling{Source: link.Source(source), Subject: target, Verdict: link.Verdict(verdict)}
			if r.Source == link.ByBlocklist {
				r.Subject = "evil.example"
			}
			rulings = append(rulings, r)
		}
		if found := screenOf(t, &rulings, c.feed).Target(target); fmt.Sprint(found.Source, ":", found.Verdict) != c.want {
			t.Errorf("%+v gives %+v", c, found)
		}
	}
}

func TestRulingsThatAFailoverLostAreForgotten(t *testing.T) {
	t.Parallel()
	rulings := ledger{
		{Source: link.ByBlocklist, Subject: "kept.example", Verdict: link.Block},
		{Source: link.ByBlocklist, Subject: "lost.example", Verdict: link.Block},
	}
	s := screenOf(t, &rulings, "")
	rulings = rulings[:1]
	if err := s.Refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	if kept, lost := s.Target("https://kept.example/"), s.Target("https://lost.example/"); kept.Verdict != link.Block || lost.Verdict != "" {
		t.Errorf("the kept ruling gives %+v, and the lost one %+v", kept, lost)
	}
}

// Half of the entries are hosts, and half are URLs on a thousand shared hosts.
func BenchmarkTarget(b *testing.B) {
	for _, entries := range []int{0, 1_000_000} {
		var feed strings.Builder
		for i := range entries / 2 {
			fmt.Fprintf(&feed, "evil%d.example\nhttps://www.shared%d.example/u/%d\n", i, i%1000, i)
		}
		s := screenOf(b, &ledger{}, feed.String())
		for _, host := range []string{"unlisted", "shared"} {
			targets := make([]string, 1<<16)
			for i := range targets {
				targets[i] = fmt.Sprintf("https://www.%s%d.example/articles/%d?utm_source=mail", host, i%1000, i)
			}
			b.Run(fmt.Sprintf("entries=%d/host=%s", entries, host), func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if found := s.Target(targets[i%len(targets)]); found.Verdict != "" {
						b.Fatal(found)
					}
				}
			})
		}
	}
}
