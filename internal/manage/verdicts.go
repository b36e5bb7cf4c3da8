package manage

import (
	"context"
	"slices"

	"hop/internal/link"
	"hop/internal/screen"
)

// NewVerdict is an administrator's decision on a target.
type NewVerdict struct {
	URL     string       `json:"url" doc:"A target, or a short URL that stands for its target. The verdict covers every link to exactly that target."`
	Verdict link.Verdict `json:"verdict" doc:"allow, warn or block. It overrules feeds and services, but not the blocklist."`
	Reason  string       `json:"reason,omitempty" doc:"Up to 1,000 characters, for other administrators."`
}

// Verdict is what one source says of a target.
type Verdict struct {
	URL     string       `json:"url"`
	Verdict link.Verdict `json:"verdict" enum:"allow,warn,block"`
	Source  link.Source  `json:"source" enum:"admin,safe-browsing,classifier"`
	Grounds
}

// VerdictPage is a page of verdicts.
type VerdictPage struct {
	Verdicts []*Verdict `json:"verdicts" nullable:"false"`
	Next
}

// VerdictQuery asks for verdicts.
type VerdictQuery struct {
	URL string `query:"url" doc:"Only those on this target, or on this short URL's."`
	Page
}

func viewVerdict(r link.Ruling) *Verdict {
	return &Verdict{r.Subject, r.Verdict, r.Source, groundsOf(r)}
}

// SetVerdict decides on a target, whatever services say of it now or later, and closes its reports.
func (s *Service) SetVerdict(ctx context.Context, actor Actor, v NewVerdict) (*Verdict, error) {
	r, err := s.rule(ctx, actor, link.Ruling{Source: link.ByAdmin, Verdict: v.Verdict, Reason: v.Reason}, func(ctx context.Context) (string, error) {
		if !slices.Contains([]link.Verdict{link.Allow, link.Warn, link.Block}, v.Verdict) {
			return "", link.Errorf(link.Invalid, "verdict", "%.64q is not a verdict; use allow, warn or block", v.Verdict)
		}
		return s.targetOf(ctx, v.URL)
	})
	return viewVerdict(r), err
}

// WithdrawVerdict leaves a target to the feeds and services again.
func (s *Service) WithdrawVerdict(ctx context.Context, actor Actor, url string) error {
	_, err := s.rule(ctx, actor, link.Ruling{Source: link.ByAdmin}, func(ctx context.Context) (string, error) { return s.targetOf(ctx, url) })
	return err
}

// Verdicts lists the verdicts on targets.
func (s *Service) Verdicts(ctx context.Context, actor Actor, q VerdictQuery) (*VerdictPage, error) {
	if q.URL == "" || !actor.Can(Installation) {
		views, next, err := rulings(ctx, s, actor, q.Page, viewVerdict, link.ByAdmin, link.BySafeBrowsing, link.ByClassifier)
		return &VerdictPage{views, next}, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	target, err := s.targetOf(ctx, q.URL)
	if err != nil {
		return nil, err
	}
	found, err := s.Store.RulingsOn(ctx, target)
	page := &VerdictPage{Verdicts: []*Verdict{}}
	for _, r := range found {
		page.Verdicts = append(page.Verdicts, viewVerdict(r))
	}
	return page, err
}

// targetOf returns a URL as targets are stored or, for a short URL of any workspace, its target.
func (s *Service) targetOf(ctx context.Context, url string) (string, error) {
	target, err := s.Schemes.ParseTarget(url)
	if _, _, own := s.Domains.Latest().NameIn(target); !own {
		return target.URL, err
	}
	l, err := s.anyLink(ctx, "url", target)
	if err != nil {
		return "", err
	}
	return l.Target, nil
}

// anyLink returns the link that a short URL leads to, in whichever workspace.
func (s *Service) anyLink(ctx context.Context, field string, shortURL link.Target) (*link.Link, error) {
	l, _, err := (&loopGuard{Service: s}).reached(ctx, &link.Link{}, shortURL)
	if err == nil && (l == nil || l.Deleted) {
		err = link.Errorf(link.NotFound, field, "there is no such short link here, or it has been deleted; give the whole link as it was sent")
	}
	return l, err
}

// FeedList is how the feeds stand on the node that answers.
type FeedList struct {
	Feeds []screen.FeedStatus `json:"feeds" nullable:"false"`
}

// Feeds lists the feeds.
func (s *Service) Feeds(actor Actor) (*FeedList, error) {
	if err := actor.Need(Installation); err != nil {
		return nil, err
	}
	list := &FeedList{[]screen.FeedStatus{}}
	for _, feed := range s.Screen.Feeds() {
		list.Feeds = append(list.Feeds, feed.Status())
	}
	return list, nil
}
