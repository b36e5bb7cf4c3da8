package manage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	"hop/internal/link"
	"hop/internal/store"
)

const (
	// MaxImport is how many records one request can import.
	MaxImport = 10_000
	maxRowKey = 64
	// importTries is how often a link is offered to the store. It may be turned
	// away for its id or its generated code, and each try has new ones.
	importTries = 3
)

// Import is a request to bring links in.
type Import struct {
	Links  []Record `json:"links" nullable:"false" doc:"Up to 10,000."`
	DryRun bool     `json:"dryRun,omitempty" doc:"Store nothing. Each record is judged as if it were the only one."`
}

// Outcome is what became of a record.
type Outcome string

// The outcomes. A record is Existing if its name has the same target in the workspace.
const (
	Added    Outcome = "added"
	Existing Outcome = "existing"
	Refused  Outcome = "refused"
)

// Imported is the result for one record.
type Imported struct {
	Outcome  Outcome `json:"outcome" enum:"added,existing,refused"`
	ShortURL string  `json:"shortUrl,omitempty" doc:"Absent if it was refused, or if a dry run would generate its code."`
	Field    string  `json:"field,omitempty" doc:"What it was refused for."`
	Detail   string  `json:"detail,omitempty" doc:"Why it was refused."`
}

// CheckImport refuses a request of the wrong size.
func CheckImport(actor Actor, records int) error {
	if records > MaxImport {
		return link.Errorf(link.Invalid, "links", "an import request has at most %d links and this one has %d; split it", MaxImport, records)
	}
	return actor.Need(Write)
}

// Import adds links as they were elsewhere, and changes none that exists. After
// an error, asking again finishes the job.
func (s *Service) Import(ctx context.Context, actor Actor, request Import) ([]Imported, error) {
	if err := CheckImport(actor, len(request.Links)); err != nil {
		return nil, err
	}
	in := &importer{loopGuard: loopGuard{Service: s}, actor: actor, Import: request, results: make([]Imported, len(request.Links))}
	err := s.write(ctx, actor, len(request.Links), func(ctx context.Context) error {
		defer in.release()
		return in.run(ctx)
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	return in.results, s.Clicks.Carry(ctx, in.clicked)
}

// importer carries out one Import.
type importer struct {
	loopGuard
	Import
	actor   Actor
	results []Imported
	// clicked has the stored links that came with clicks, now or in an earlier request.
	clicked []*link.Link
	// drafts counts the links of a dry run.
	drafts link.ID
}

// arrival is a valid record's link. It has a key if its code is generated.
type arrival struct {
	*link.Link
	key    string
	result *Imported
}

func (in *importer) run(ctx context.Context) error {
	if err := in.Domains.Refresh(ctx); err != nil {
		return err
	}
	open := make([]arrival, 0, len(in.Links))
	for i := range in.Links {
		a, err := in.draft(ctx, &in.Links[i])
		if a.result = &in.results[i]; err == nil {
			open = append(open, a)
		} else if e, ok := errors.AsType[*link.Error](err); ok && e.Kind != link.Unavailable {
			*a.result = Imported{Outcome: Refused, Field: e.Field, Detail: e.Detail}
		} else {
			return err
		}
	}
	if in.DryRun {
		return in.foresee(ctx, open)
	}
	unused := int64(len(open))
	err := in.admit(ctx, in.actor, unused)
	if err != nil {
		return err
	}
	for try := 1; len(open) > 0; try++ {
		offered := len(open)
		if open, err = in.store(ctx, open); err == nil {
			unused -= int64(offered - len(open))
			open, err = in.settle(ctx, open)
		}
		for i := 0; err == nil && i < len(open); i++ {
			// New ids do not get past a long run of links that have those Seqs. Another millisecond does.
			if err = in.number(ctx, open[i]); try == importTries-1 {
				open[i].CreatedAt--
			}
		}
		if err != nil {
			return err
		}
		if try == importTries {
			break
		}
	}
	for _, a := range open {
		a.refuse(nil)
	}
	in.refund(ctx, in.actor, unused)
	return nil
}

// draft validates a record.
func (in *importer) draft(ctx context.Context, r *Record) (a arrival, err error) {
	a.Link = &link.Link{Route: link.Route{Workspace: in.actor.Workspace, CreatedBy: in.actor.Key, Version: 1}}
	if err = in.name(r, &a); err != nil {
		return a, err
	}
	targets, err := in.fillFrom(r, a.Link)
	if err == nil {
		err = in.checkPasted(ctx, a.Link)
	}
	if err == nil {
		err = in.number(ctx, a)
	}
	if err == nil {
		err = in.check(ctx, a.Link, targets)
	}
	return a, err
}

// name gives a link its domain, and either its name or its key.
func (in *importer) name(r *Record, a *arrival) (err error) {
	host, path := link.SplitShortURL(r.ShortURL)
	if a.Domain, err = in.openDomain(in.actor, cmp.Or(r.Domain, host)); err != nil {
		return err
	}
	code := r.Code
	if code == "" && r.ShortURL != "" {
		code = string(link.AppendUnescaped(nil, in.Domains.Latest().WithID(a.Domain).Local([]byte(path))))
	}
	switch {
	case code == "" && r.ShortURL == "" && !r.Deleted:
		if a.key, err = link.ParseText("key", r.Key, maxRowKey); a.key == "" {
			whole, _ := json.Marshal(r) // fails only for a time that is refused anyway
			hash := sha256.Sum256(whole)
			a.key = base64.RawURLEncoding.EncodeToString(hash[:15])
		}
		return err
	case r.AnyCase:
		if a.Name, err = link.ParseAlias(code); err == nil {
			a.Alias = true
			return nil
		}
	}
	a.Name, err = link.ParseCode(code)
	return err
}

// checkPasted keeps a code such as "abc." from taking the visitors of another workspace's "abc".
func (in *importer) checkPasted(ctx context.Context, l *link.Link) error {
	bare := link.TrimPasted([]byte(l.Name))
	if len(bare) == len(l.Name) {
		return nil
	}
	other, err := in.Store.Link(ctx, l.Domain, string(bare))
	if other != nil && other.Workspace != l.Workspace {
		return link.Errorf(link.Taken, "code", "%q is taken: it leads to another workspace's link %q", l.Name, other.Name)
	}
	return err
}

// number gives a link a new id and, if it has no name of its own, a new code.
func (in *importer) number(ctx context.Context, a arrival) (err error) {
	if in.DryRun {
		// The loop check needs only that ids differ.
		in.drafts++
		a.ID = -in.drafts
	} else if a.ID, err = in.Minter.ID(ctx); err == nil && a.key != "" {
		a.Name, err = in.Minter.Code(ctx)
	}
	return err
}

// store returns the links that the store has turned away.
func (in *importer) store(ctx context.Context, arrivals []arrival) (left []arrival, err error) {
	creation := &store.Creation{Links: make([]*link.Link, len(arrivals)), RowKeys: make([]string, len(arrivals))}
	for i, a := range arrivals {
		creation.Links[i], creation.RowKeys[i] = a.Link, a.key
	}
	if err := in.Store.Create(ctx, creation); err != nil {
		return nil, err
	}
	for i, a := range arrivals {
		if creation.Results[i] == nil {
			left = append(left, a)
		} else {
			in.accept(a, a.Link, Added)
			in.created.Add(1)
		}
	}
	return left, nil
}

// settle gives a result to each link whose name or key has a holder, and returns the others.
func (in *importer) settle(ctx context.Context, arrivals []arrival) (left []arrival, err error) {
	names, keys := make([]store.Name, len(arrivals)), make([]string, len(arrivals))
	for i, a := range arrivals {
		names[i], keys[i] = store.Name{Domain: a.Domain, Name: a.Name}, a.key
	}
	if err := in.Store.NameRows(ctx, in.actor.Workspace, keys, names); err != nil {
		return nil, err
	}
	holders, err := in.Store.Links(ctx, names)
	if err != nil {
		return nil, err
	}
	var unconfirmed *link.Link
	for i, a := range arrivals {
		switch holder := holders[i]; {
		case holder == nil:
			left = append(left, a)
		case a.key != "" && holder.Deleted:
			*a.result = Imported{Outcome: Refused, Detail: "an earlier import made " + holder.Name + " of this, which has been deleted; change the row to get a new link"}
		case a.key != "" || (holder.Workspace == a.Workspace && holder.Target == a.Target):
			in.accept(a, holder, Existing)
			unconfirmed = holder
		default:
			a.refuse(holder)
		}
	}
	if unconfirmed != nil && !in.DryRun {
		err = in.Store.Confirm(ctx, unconfirmed)
	}
	return left, err
}

// foresee says what would become of the links.
func (in *importer) foresee(ctx context.Context, arrivals []arrival) error {
	free, err := in.settle(ctx, arrivals)
	for _, a := range free {
		inUse := false
		if a.Alias && err == nil {
			inUse, err = in.Store.InUse(ctx, a.Key())
		}
		if in.accept(a, a.Link, Added); inUse {
			a.refuse(nil)
		}
	}
	return err
}

func (in *importer) accept(a arrival, stored *link.Link, outcome Outcome) {
	if a.result.Outcome = outcome; stored.Name != "" {
		a.result.ShortURL = in.Domains.Latest().WithID(stored.Domain).ShortURL(stored.Name)
	}
	if stored.CarriedClicks > 0 && !in.DryRun {
		in.clicked = append(in.clicked, stored)
	}
}

// refuse says that the name is taken. It tells of its holder only what the actor may know.
func (a arrival) refuse(holder *link.Link) {
	by := "in this or another letter case"
	switch {
	case holder == nil && (a.Has().ForwardPath || strings.Contains(a.Name, "/")):
		by += ", or lies above or below another workspace's link"
	case holder == nil || holder.Workspace != a.Workspace:
	case holder.Deleted:
		by = "by a deleted link"
	default:
		by = "by a link with another target"
	}
	*a.result = Imported{Outcome: Refused, Field: "code", Detail: `"` + a.Name + `" is taken, ` + by + "; an import never changes a link"}
}
