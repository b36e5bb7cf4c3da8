package manage

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

const (
	// MaxDetails is the longest description in a report, in characters.
	MaxDetails = 2000
	// Reports a minute, from one address and from all.
	reportsPerAddress = 5
	reportsInAll      = 600
)

// Categories are what a link can be reported for.
var Categories = []string{"phishing", "malware", "spam", "illegal", "other"}

// NewReport is what anybody may say of a link.
type NewReport struct{ ShortURL, Category, Details string }

// Report is an entry of the review queue.
type Report struct {
	ID        string    `json:"id"`
	URL       string    `json:"url" doc:"The link's target when it was reported."`
	Category  string    `json:"category" enum:"phishing,malware,spam,illegal,other"`
	Details   string    `json:"details"`
	CreatedAt time.Time `json:"createdAt"`
	Link      *Link     `json:"link" doc:"The link as it is now."`
	Workspace string    `json:"workspace" doc:"The id of the link's workspace."`
	CreatedBy Author    `json:"createdBy" doc:"Who made the link."`
}

// ReportPage is a page of reports.
type ReportPage struct {
	Reports []*Report `json:"reports" nullable:"false"`
	Next
}

// Report queues a link for review and for screening. It needs no key, keeps
// nothing about its sender, and changes nothing for visitors.
func (s *Service) Report(ctx context.Context, from netip.Addr, request NewReport) error {
	// Two random ids are as good as sure to differ, also between regions.
	r := store.Report{ID: rand.Int64(), Category: request.Category, At: link.Now()}
	details, err := link.ParseText("details", strings.ReplaceAll(request.Details, "\r\n", "\n"), MaxDetails)
	if r.Details = details; err != nil {
		return err
	}
	if !slices.Contains(Categories, r.Category) {
		return link.Errorf(link.Invalid, "category", "choose one of %s", strings.Join(Categories, ", "))
	}
	// This comes before the lookup, or the form would tell a scanner which names exist.
	if wait := s.Rates.Take(ctx, s.Rates.Bucket("reports", from), 1, reportsPerAddress); wait > 0 {
		return tooFast(wait, "too many reports have come from this address")
	}
	if wait := s.Rates.Take(ctx, "reports", 1, reportsInAll); wait > 0 {
		return tooFast(wait, "too many reports are coming in")
	}
	return s.write(ctx, Actor{}, 1, func(ctx context.Context) error {
		shortURL, _ := s.Schemes.ParseTarget(request.ShortURL)
		l, err := s.anyLink(ctx, "link", shortURL)
		if err != nil {
			return err
		}
		r.Domain, r.Name, r.Target = l.Domain, l.Name, l.Target
		if err := s.Store.AddReport(ctx, r); err != nil {
			return err
		}
		return s.Store.Screen(ctx, slices.Collect(l.Targets()))
	})
}

// Reports lists the reports that wait for review, oldest first.
func (s *Service) Reports(ctx context.Context, actor Actor, p Page) (*ReportPage, error) {
	var from [2]int64
	size, err := open(p, &from)
	if err = cmp.Or(actor.Need(Installation), err); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	found, err := s.Store.Reports(ctx, link.Time(from[0]), from[1], size+1)
	if err != nil {
		return nil, err
	}
	var names []store.Name
	reports, next := pageOf(found, size, func(r store.Report) *Report {
		names = append(names, store.Name{Domain: r.Domain, Name: r.Name})
		return &Report{ID: formatID(r.ID), URL: r.Target, Category: r.Category, Details: r.Details, CreatedAt: r.At.UTC()}
	}, func(r store.Report) [2]int64 { return [2]int64{int64(r.At), r.ID} })
	// A link's row is never removed.
	links, err := s.Store.Links(ctx, names)
	if err != nil {
		return nil, err
	}
	views, err := s.viewAll(ctx, links...)
	if err != nil {
		return nil, err
	}
	creations := make([]store.Event, len(links))
	for i, l := range links {
		creations[i].Author = l.CreatedBy
	}
	authors, err := s.authors(ctx, creations)
	for i, l := range links {
		reports[i].Link, reports[i].Workspace, reports[i].CreatedBy = views[i], formatID(l.Workspace), authors[l.CreatedBy]
	}
	return &ReportPage{reports, next}, err
}

// DismissReport closes a report without a verdict. Doing so twice is not an error.
func (s *Service) DismissReport(ctx context.Context, actor Actor, id string) error {
	if err := actor.Need(Installation); err != nil {
		return err
	}
	if parseID(id) == 0 {
		return link.Errorf(link.NotFound, "", "there is no report with that id; list the reports to see their ids")
	}
	return s.write(ctx, actor, 1, func(ctx context.Context) error { return s.Store.DeleteReport(ctx, parseID(id)) })
}
