package manage

import (
	"context"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

// MaxName is the longest name of a workspace or a key, in characters.
const MaxName = 200

// NewWorkspace is a request for a workspace, or for its new name.
type NewWorkspace struct {
	Name string `json:"name" doc:"Up to 200 characters." example:"Marketing"`
}

// Workspace owns links, keys and domains.
type Workspace struct {
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	CreatedAt *time.Time `json:"createdAt" doc:"Null for the workspace that exists from the start."`
}

// WorkspacePage is a page of workspaces.
type WorkspacePage struct {
	Workspaces []*Workspace `json:"workspaces" nullable:"false"`
	Next
}

func viewWorkspace(w store.Workspace) *Workspace {
	return &Workspace{formatID(w.ID), w.Name, optionalTime(w.CreatedAt)}
}

// CreateWorkspace makes a workspace.
func (s *Service) CreateWorkspace(ctx context.Context, actor Actor, request NewWorkspace) (*Workspace, error) {
	return s.putWorkspace(ctx, actor, request, func(ctx context.Context) (store.Workspace, error) {
		id, err := s.Minter.ID(ctx)
		return store.Workspace{ID: id, CreatedAt: link.Now()}, err
	})
}

// RenameWorkspace changes a workspace's name.
func (s *Service) RenameWorkspace(ctx context.Context, actor Actor, id string, request NewWorkspace) (*Workspace, error) {
	return s.putWorkspace(ctx, actor, request, func(ctx context.Context) (store.Workspace, error) {
		return s.findWorkspace(ctx, id, link.NotFound)
	})
}

func (s *Service) putWorkspace(ctx context.Context, actor Actor, request NewWorkspace, get func(context.Context) (store.Workspace, error)) (*Workspace, error) {
	if err := actor.Need(Installation); err != nil {
		return nil, err
	}
	name, err := link.ParseLabel("name", request.Name, MaxName)
	if err != nil {
		return nil, err
	}
	var w store.Workspace
	err = s.write(ctx, actor, 1, func(ctx context.Context) (err error) {
		if w, err = get(ctx); err != nil {
			return err
		}
		w.Name = name
		return s.Store.PutWorkspace(ctx, w)
	})
	return viewWorkspace(w), err
}

// Workspaces lists the workspaces.
func (s *Service) Workspaces(ctx context.Context, actor Actor, p Page) (*WorkspacePage, error) {
	if err := actor.Need(Installation); err != nil {
		return nil, err
	}
	views, next, err := pageByID(ctx, p, s.Store.Workspaces, viewWorkspace, func(w store.Workspace) link.ID { return w.ID })
	return &WorkspacePage{views, next}, err
}

// workspace returns the workspace with an id, if the actor may act in it. An
// empty id means the actor's own.
func (s *Service) workspace(ctx context.Context, actor Actor, id string) (link.ID, error) {
	if id == "" || parseID(id) == actor.Workspace {
		return actor.Workspace, nil
	}
	if !actor.Can(Installation) {
		return 0, link.Errorf(link.Forbidden, "workspace", "this key acts only in its own workspace, %d", actor.Workspace)
	}
	w, err := s.findWorkspace(ctx, id, link.Invalid)
	return w.ID, err
}

func (s *Service) findWorkspace(ctx context.Context, id string, ifMissing link.Kind) (store.Workspace, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	found, err := s.Store.Workspaces(ctx, parseID(id), 1)
	if err != nil {
		return store.Workspace{}, err
	}
	if len(found) == 0 || found[0].ID != parseID(id) {
		return store.Workspace{}, link.Errorf(ifMissing, "workspace", "there is no workspace with the id %.64q; list the workspaces to see their ids", id)
	}
	return found[0], nil
}
