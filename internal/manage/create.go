package manage

import (
	"cmp"
	"context"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

// MaxBatch is how many links one request can create.
const MaxBatch = 1000

// NewLink is a request for a link.
type NewLink struct {
	URL            string      `json:"url" doc:"The target. Without a scheme it gets https://. Up to 8,192 bytes." example:"https://example.com/a/long/page"`
	Alias          *string     `json:"alias,omitempty" nullable:"true" doc:"A name of your choice, which matches in any letter case. Without one, a code is generated."`
	Domain         string      `json:"domain,omitempty" doc:"The short domain's host. The default is the server's own."`
	Title          string      `json:"title,omitempty" doc:"Up to 1,024 characters."`
	Tags           []string    `json:"tags,omitempty" doc:"Up to 50 tags of up to 100 characters. They are stored in lower case."`
	StartsAt       *time.Time  `json:"startsAt,omitempty" nullable:"true" doc:"Until then the link answers 404."`
	ExpiresAt      *time.Time  `json:"expiresAt,omitempty" nullable:"true" doc:"From then on the link answers 410."`
	RedirectStatus int         `json:"redirectStatus,omitempty" doc:"302 (the default), 307, 301 or 308. The last two cannot go with expiresAt, rules, maxClicks or password."`
	ForwardQuery   bool        `json:"forwardQuery,omitempty" doc:"Add the visitor's query to the target. The target's own parameters win."`
	ForwardPath    bool        `json:"forwardPath,omitempty" doc:"Also take paths below the link's name, and add them to the target's."`
	Rules          []link.Rule `json:"rules,omitempty" doc:"Up to 30. The first that matches picks the target; with none, url is used."`
	MaxClicks      *int64      `json:"maxClicks,omitempty" nullable:"true" doc:"How many people get through. A link limited to 1 is spent by a button."`
	Password       string      `json:"password,omitempty" doc:"Visitors must give it first. Up to 256 characters; it is never shown again."`
	FallbackURL    string      `json:"fallbackUrl,omitempty" doc:"Where visitors go once the link has expired or run out of clicks."`
	Reuse          bool        `json:"reuse,omitempty" doc:"Return the workspace's active link with the same target, domain and options, if there is one that has the alias, title and tags given here."`

	// refusal is a fault that was found before the write began.
	refusal error
}

// Result is the outcome of one link of a batch: a link, or an error.
type Result struct {
	Link *Link
	Err  error
}

// Create makes a link. With an idempotency key, asking again within a day
// returns the same link.
func (s *Service) Create(ctx context.Context, actor Actor, request NewLink, idempotencyKey string) (*Link, error) {
	results, err := s.CreateAll(ctx, actor, []NewLink{request}, idempotencyKey)
	if err != nil {
		return nil, err
	}
	return results[0].Link, results[0].Err
}

// CheckBatch refuses a batch of the wrong size.
func CheckBatch(actor Actor, links int) error {
	if err := actor.Need(Write); err != nil {
		return err
	}
	if links > MaxBatch {
		return link.Errorf(link.Invalid, "links", "a batch has at most %d links and this one has %d; split it", MaxBatch, links)
	}
	return nil
}

// CreateAll makes links in one transaction for each region. One that is refused does not hold up the others.
func (s *Service) CreateAll(ctx context.Context, actor Actor, requests []NewLink, idempotencyKey string) (results []Result, err error) {
	if err := CheckBatch(actor, len(requests)); err != nil {
		return nil, err
	}
	if requests, err = s.hashPasswords(ctx, actor, requests, idempotencyKey); err != nil {
		return nil, err
	}
	once, err := newOnce(actor, idempotencyKey, requests)
	if err != nil {
		return nil, err
	}
	err = s.write(ctx, actor, len(requests), func(ctx context.Context) (err error) {
		results, err = byRegion(s, requests, aliasOf, func(db *store.Store, part []NewLink) ([]Result, error) {
			return s.createOnce(ctx, db, actor, part, once)
		}, func(err error) Result { return Result{Err: err} })
		return err
	})
	return results, err
}

// aliasOf returns "" for an alias that no region would store.
func aliasOf(request *NewLink) (alias string) {
	if request.Alias != nil {
		alias, _ = link.ParseAlias(*request.Alias)
	}
	return alias
}

// createOnce makes links in their region's database, which keeps the receipt for them.
func (s *Service) createOnce(ctx context.Context, db *store.Store, actor Actor, requests []NewLink, once *store.Once) (results []Result, err error) {
	for results == nil && err == nil {
		var made bool
		results, made, err = s.create(ctx, db, actor, requests, once)
		// What was valid at the first try may not be now, such as an expiry that
		// has passed, so a refusal is also checked against the key.
		if once != nil && !made && link.KindOf(err) != link.Unavailable {
			if earlier, replayErr := s.replay(ctx, db, actor, requests, once); earlier != nil || replayErr != nil {
				results, err = earlier, replayErr
			}
		}
		// With neither, the request that held the key was refused, and has let go of it.
	}
	return results, err
}

// create reports whether any request got a link. It returns neither results nor
// an error if the idempotency key is in use.
func (s *Service) create(ctx context.Context, db *store.Store, actor Actor, requests []NewLink, once *store.Once) (results []Result, made bool, err error) {
	if err := s.refreshDomainsFor(ctx, actor, requests); err != nil {
		return nil, false, err
	}
	guard, claimed := loopGuard{Service: s}, aliasClaims{}
	defer guard.release()
	results = make([]Result, len(requests))
	creation := &store.Creation{Links: make([]*link.Link, len(requests)), Reuse: make([]bool, len(requests)), Once: once, Recode: s.codeInHand}
	creation.Usable = func(l *link.Link) bool { return s.Screen.Link(&l.Route).Verdict != link.Block }
	var valid int64
	for i, request := range requests {
		l, err := s.draft(ctx, actor, request, &guard)
		if err == nil && l.Alias {
			err = claimed.add(l, request.Reuse)
		}
		switch kind := link.KindOf(err); {
		case err == nil:
			creation.Links[i], creation.Reuse[i] = l, request.Reuse
			valid++
		case kind == link.Unavailable || kind == "":
			return nil, false, err
		default:
			results[i].Err = err
		}
	}
	if valid == 0 {
		return results, false, nil
	}
	if err := s.admit(ctx, actor, valid); err != nil {
		return nil, false, err
	}
	if err := db.Create(ctx, creation); err != nil {
		return nil, false, err
	}
	if creation.Repeat {
		s.refund(ctx, actor, valid)
		return nil, false, nil
	}
	reused := make([]bool, len(requests))
	for i, l := range creation.Results {
		switch draft := creation.Links[i]; {
		case l == nil && draft != nil:
			results[i].Err = taken(draft)
		case l != draft:
			made, reused[i] = true, true
		case l != nil:
			made = true
			s.created.Add(1)
			// Few links of a large batch are visited soon.
			if valid == 1 {
				s.share(l)
			}
		}
	}
	return results, made, s.fill(ctx, results, creation.Results, reused, reused)
}

// fill gives results their links. Those marked old may have been visited.
func (s *Service) fill(ctx context.Context, results []Result, links []*link.Link, reused, old []bool) error {
	var visited []*link.Link
	var views []*Link
	for i, l := range links {
		if l == nil {
			continue
		}
		view, err := s.view(ctx, l)
		if err != nil {
			return err
		}
		if view.Reused, results[i].Link = reused[i], view; old[i] {
			visited, views = append(visited, l), append(views, view)
		}
	}
	return s.addClicks(ctx, visited, views)
}

// aliasClaims has the aliases that a batch asks for with reuse. The store takes
// those links last, but an alias goes to the first to ask, and the loop check
// relies on that.
type aliasClaims map[link.Key]bool

func (c aliasClaims) add(l *link.Link, reuse bool) error {
	if reuse {
		c[l.Key()] = true
	} else if len(c) > 0 && c[l.Key()] {
		return taken(l)
	}
	return nil
}

func taken(l *link.Link) error {
	if l.Has().ForwardPath || strings.Contains(l.Name, "/") {
		return link.Errorf(link.Taken, "alias", "%q is taken, or would put one workspace's link below another's that forwards paths; choose another alias", l.Name)
	}
	return link.Errorf(link.Taken, "alias", "%q is taken, in this or another letter case, and names are never reused; choose another alias", l.Name)
}

// draft validates a request, and gives its link an id and a name.
func (s *Service) draft(ctx context.Context, actor Actor, request NewLink, guard *loopGuard) (*link.Link, error) {
	now := link.Now()
	l := &link.Link{Route: link.Route{Workspace: actor.Workspace, CreatedBy: actor.Key, Version: 1}, CreatedAt: now, UpdatedAt: now}
	if l.Alias = request.Alias != nil; l.Alias {
		l.Name = *request.Alias
	}
	targets, invalid := s.apply(l, &Patch{
		URL: Set(request.URL), Title: Set(request.Title), Tags: Set(request.Tags),
		StartsAt: Set(request.StartsAt), ExpiresAt: Set(request.ExpiresAt), RedirectStatus: Set(request.RedirectStatus),
		ForwardQuery: Set(request.ForwardQuery), ForwardPath: Set(request.ForwardPath), Rules: Set(request.Rules),
		MaxClicks: Set(request.MaxClicks), Password: Set(request.Password), FallbackURL: Set(request.FallbackURL),
	})
	err := cmp.Or(invalid, request.refusal)
	if err == nil {
		l.Domain, err = s.openDomain(actor, request.Domain)
	}
	if err == nil && l.Alias {
		l.Name, err = link.ParseAlias(*request.Alias)
	}
	if err == nil && l.State(now) == link.Expired {
		err = link.Errorf(link.Invalid, "expiresAt", "%s has passed; give a time in the future", l.ExpiresAt.UTC().Format(time.RFC3339))
	}
	if err == nil {
		l.ID, err = s.Minter.ID(ctx)
	}
	if err == nil && !l.Alias {
		l.Name, err = s.Minter.Code(ctx)
	}
	if err == nil {
		err = guard.check(ctx, l, targets)
	}
	return l, err
}

// refreshDomainsFor reads the domains again, once, if a request would be refused
// for its domain. Another node may have just opened it to the actor.
func (s *Service) refreshDomainsFor(ctx context.Context, actor Actor, requests []NewLink) error {
	for i := range requests {
		if d := s.knownDomain(requests[i].Domain); d == nil || !d.OpenTo(actor.Workspace) {
			return s.Domains.Refresh(ctx)
		}
	}
	return nil
}

// openDomain returns a domain on which the actor can make links.
func (s *Service) openDomain(actor Actor, host string) (link.ID, error) {
	d := s.knownDomain(host)
	switch {
	case d == nil:
		return 0, noDomain(link.Invalid, host)
	case d.Removed:
		return 0, link.Errorf(link.Invalid, "domain", "%s has been removed; choose another domain", d.Host)
	case !d.OpenTo(actor.Workspace):
		return 0, link.Errorf(link.Forbidden, "domain", "%s belongs to another workspace; choose another domain", d.Host)
	}
	return d.ID, nil
}

// codeInHand mints without waiting for a lease.
func (s *Service) codeInHand() (string, error) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return s.Minter.Code(ctx)
}
