package manage

import (
	"cmp"
	"time"

	"hop/internal/link"
	"hop/internal/password"
)

// Record is a link on its way into or out of an installation.
type Record struct {
	ShortURL string `json:"shortUrl,omitempty" doc:"Stands in for code and domain where they are absent. It may lack its scheme."`
	Domain   string `json:"domain,omitempty" doc:"The short domain's host. The default is the server's own."`
	Code     string `json:"code,omitempty" doc:"The name, of up to 255 characters. Without one, a code is generated."`
	AnyCase  bool   `json:"anyCase,omitempty" doc:"Makes the name an alias, if it can be one. Otherwise it matches exactly."`

	URL            string      `json:"url,omitempty" doc:"The target. Only a deleted link has none."`
	Title          string      `json:"title,omitempty"`
	Tags           []string    `json:"tags,omitempty"`
	StartsAt       *time.Time  `json:"startsAt,omitempty"`
	ExpiresAt      *time.Time  `json:"expiresAt,omitempty" doc:"It may have passed."`
	RedirectStatus int         `json:"redirectStatus,omitempty"`
	ForwardQuery   bool        `json:"forwardQuery,omitempty"`
	ForwardPath    bool        `json:"forwardPath,omitempty"`
	Rules          []link.Rule `json:"rules,omitempty"`
	MaxClicks      *int64      `json:"maxClicks,omitempty"`
	SpentClicks    int64       `json:"spentClicks,omitempty" doc:"How many of maxClicks have been used."`
	PasswordHash   string      `json:"passwordHash,omitempty" doc:"As hop exports it."`
	FallbackURL    string      `json:"fallbackUrl,omitempty"`
	Disabled       bool        `json:"disabled,omitempty"`
	Deleted        bool        `json:"deleted,omitempty" doc:"The name is held, and answers 410."`
	Restriction    string      `json:"restriction,omitempty" doc:"What has kept visitors out and cannot be carried over, such as a password. The link is imported disabled."`

	Clicks    int64      `json:"clicks,omitempty" doc:"The total so far."`
	CreatedAt *time.Time `json:"createdAt,omitempty"`
	UpdatedAt *time.Time `json:"updatedAt,omitempty"`

	Key string `json:"key,omitempty" doc:"For a record without a name: up to 64 characters that identify it, so that importing it again adds nothing. By default the whole record does."`
}

// HasPassword is the Restriction of a link whose password is not known.
const HasPassword = "a password"

// maxCarried is the highest total that a record can have.
const maxCarried = 1 << 48

// recordOf leaves out the link's clicks.
func (s *Service) recordOf(l *link.Link, domain *link.Domain, withPassword bool) Record {
	x := l.Has()
	r := Record{
		ShortURL: domain.ShortURL(l.Name), Domain: domain.Host, Code: l.Name, AnyCase: l.Alias,
		URL: l.Target, Title: l.Title, Tags: l.Tags, StartsAt: optionalTime(l.StartsAt), ExpiresAt: optionalTime(l.ExpiresAt),
		RedirectStatus: l.Status, ForwardQuery: x.ForwardQuery, ForwardPath: x.ForwardPath, Rules: x.Rules,
		MaxClicks: optionalLimit(l), SpentClicks: l.SpentClicks, FallbackURL: x.FallbackURL,
		Disabled: l.Disabled, Deleted: l.Deleted, CreatedAt: optionalTime(l.CreatedAt), UpdatedAt: optionalTime(l.UpdatedAt),
	}
	if withPassword {
		r.PasswordHash = x.Password
	} else if x.Password != "" {
		r.Restriction = HasPassword
	}
	if !l.Deleted && s.Screen.Link(&l.Route).Verdict == link.Block {
		r.Restriction = "a block"
	}
	return r
}

// fillFrom validates all of a record but its name, and gives it to l. It returns
// the targets that may close a loop.
func (s *Service) fillFrom(r *Record, l *link.Link) (targets []link.Target, err error) {
	p := Patch{
		StartsAt: Set(r.StartsAt), ExpiresAt: Set(r.ExpiresAt), RedirectStatus: Set(r.RedirectStatus),
		Disabled: Set(r.Disabled || (r.Restriction != "" && !r.Deleted)),
	}
	if !r.Deleted {
		p.URL, p.Title, p.Tags, p.Rules, p.FallbackURL = Set(r.URL), Set(r.Title), Set(r.Tags), Set(r.Rules), Set(r.FallbackURL)
		p.ForwardQuery, p.ForwardPath, p.MaxClicks, p.Password = Set(r.ForwardQuery), Set(r.ForwardPath), Set(r.MaxClicks), Set(r.PasswordHash)
	}
	targets, err = s.apply(l, &p)
	if l.Deleted = r.Deleted; l.Deleted {
		l.SetExtras(link.Extras{ForwardPath: r.ForwardPath})
	}
	created, badCreated := link.ParseTime("createdAt", r.CreatedAt)
	updated, badUpdated := link.ParseTime("updatedAt", r.UpdatedAt)
	// A time in the future could give a later link the same Seq.
	now := link.Now()
	l.CreatedAt = min(cmp.Or(created, now), now)
	l.UpdatedAt = min(max(updated, l.CreatedAt), now)
	l.SpentClicks, l.CarriedClicks = r.SpentClicks, r.Clicks
	switch {
	case err != nil:
	case min(r.Clicks, r.SpentClicks) < 0 || max(r.Clicks, r.SpentClicks) > maxCarried:
		err = link.Errorf(link.Invalid, "clicks", "a number of clicks is from 0 to %d", int64(maxCarried))
	case p.Password.Value != "" && !password.IsHash(r.PasswordHash):
		err = link.Errorf(link.Invalid, "passwordHash", "this is not a hash that hop has exported; set restriction instead, and then give the link a password")
	}
	return targets, cmp.Or(err, badCreated, badUpdated)
}
