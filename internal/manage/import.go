package manage

import (
	"context"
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
	return byRegion(s, request.Links, s.codeOf, func(db *store.Store, part []Record) ([]Imported, error) {
		in := &importer{loopGuard: loopGuard{Service: s}, db: db, actor: actor, Import: Import{part, request.DryRun}, results: make([]Imported, len(part))}
		err := s.write(ctx, actor, len(part), func(ctx context.Context) error {
			defer in.release()
			return in.run(ctx)
		})
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, searchTimeout)
		defer cancel()
		return in.results, s.Clicks.In(db, db.Region()).Carry(ctx, in.clicked, in.anyOld)
	}, nil)
}

// importer carries out one Import.
type importer struct {
	loopGuard
	Import
	// db is the database of the region that writes these links.
	db      *store.Store
	actor   Actor
	results []Imported
	// clicked has the stored links that came with clicks, now or in an earlier request.
	clicked []*link.Link
	anyOld  bool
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
	if err == nil && in.db.HasRegions() {
		// A row's key may have been claimed in another region.
		open, err = in.settle(ctx, open)
	}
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

// store returns the links that the store has turned away.
func (in *importer) store(ctx context.Context, arrivals []arrival) (left []arrival, err error) {
	creation := &store.Creation{Links: make([]*link.Link, len(arrivals)), RowKeys: make([]string, len(arrivals))}
	for i, a := range arrivals {
		creation.Links[i], creation.RowKeys[i] = a.Link, a.key
	}
	if err := in.db.Create(ctx, creation); err != nil {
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
	if err := in.db.NameRows(ctx, in.actor.Workspace, keys, names); err != nil {
		return nil, err
	}
	holders, err := in.db.Links(ctx, names)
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
		err = in.db.Confirm(ctx, unconfirmed)
	}
	return left, err
}

// foresee says what would become of the links.
func (in *importer) foresee(ctx context.Context, arrivals []arrival) error {
	free, err := in.settle(ctx, arrivals)
	for _, a := range free {
		inUse := false
		if a.Alias && err == nil {
			inUse, err = in.db.InUse(ctx, a.Key())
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
		in.clicked, in.anyOld = append(in.clicked, stored), in.anyOld || outcome == Existing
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
