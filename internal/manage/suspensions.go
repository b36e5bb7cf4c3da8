package manage

import (
	"context"

	"hop/internal/link"
	"hop/internal/screen"
)

// NewSuspension names a key or a workspace.
type NewSuspension struct {
	Key       string `json:"key,omitempty" doc:"A key's id."`
	Workspace string `json:"workspace,omitempty" doc:"A workspace's id."`
	Reason    string `json:"reason,omitempty" doc:"Up to 1,000 characters, for other administrators."`
}

// Suspension holds everything that a key or a workspace has made.
type Suspension struct {
	ID        string `json:"id"`
	Key       string `json:"key,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	Grounds
}

// SuspensionPage is a page of suspensions.
type SuspensionPage struct {
	Suspensions []*Suspension `json:"suspensions" nullable:"false"`
	Next
}

func viewSuspension(r link.Ruling) *Suspension {
	view := &Suspension{ID: r.Subject, Grounds: groundsOf(r)}
	if kind, id := screen.ParseSuspension(r.Subject); kind == screen.Key {
		view.Key = formatID(id)
	} else {
		view.Workspace = formatID(id)
	}
	return view
}

// Suspend takes down every link that a key or a workspace has made, and stops its keys.
func (s *Service) Suspend(ctx context.Context, actor Actor, request NewSuspension) (*Suspension, error) {
	ruling := link.Ruling{Source: link.BySuspension, Verdict: link.Block, Reason: request.Reason}
	r, err := s.rule(ctx, actor, ruling, func(ctx context.Context) (string, error) {
		switch {
		case (request.Key == "") == (request.Workspace == ""):
			return "", link.Errorf(link.Invalid, "", "give the id of either a key or a workspace")
		case request.Key != "":
			key, err := s.findKey(ctx, actor, request.Key)
			return screen.Suspension(screen.Key, key.ID), err
		}
		w, err := s.findWorkspace(ctx, request.Workspace, link.NotFound)
		return screen.Suspension(screen.Workspace, w.ID), err
	})
	return viewSuspension(r), err
}

// LiftSuspension undoes Suspend.
func (s *Service) LiftSuspension(ctx context.Context, actor Actor, id string) error {
	_, err := s.rule(ctx, actor, link.Ruling{Source: link.BySuspension}, func(context.Context) (string, error) { return id, nil })
	return err
}

// Suspensions lists the suspensions.
func (s *Service) Suspensions(ctx context.Context, actor Actor, p Page) (*SuspensionPage, error) {
	views, next, err := rulings(ctx, s, actor, p, viewSuspension, link.BySuspension)
	return &SuspensionPage{views, next}, err
}
