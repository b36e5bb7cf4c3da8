package manage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"

	"hop/internal/link"
)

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
	if a.Domain, err = in.openDomain(in.actor, r.host()); err != nil {
		return err
	}
	if r.Code != "" || r.ShortURL != "" || r.Deleted {
		a.Name, a.Alias, err = in.nameOf(r)
	} else if a.key, err = link.ParseText("key", r.Key, maxRowKey); a.key == "" {
		whole, _ := json.Marshal(r) // fails only for a time that is refused anyway
		hash := sha256.Sum256(whole)
		a.key = base64.RawURLEncoding.EncodeToString(hash[:15])
	}
	return err
}

func (r *Record) host() string {
	host, _ := link.SplitShortURL(r.ShortURL)
	return cmp.Or(r.Domain, host)
}

// nameOf returns the name that a record asks for.
func (s *Service) nameOf(r *Record) (name string, alias bool, err error) {
	code := r.Code
	if code == "" && r.ShortURL != "" {
		_, path := link.SplitShortURL(r.ShortURL)
		code = string(link.AppendUnescaped(nil, cmp.Or(s.knownDomain(r.host()), &link.Domain{}).Local([]byte(path))))
	}
	if r.AnyCase {
		if name, err = link.ParseAlias(code); err == nil {
			return name, true, nil
		}
	}
	name, err = link.ParseCode(code)
	return name, false, err
}

// codeOf returns "" for a record that no region would store under a name of its own.
func (s *Service) codeOf(r *Record) string {
	name, _, _ := s.nameOf(r)
	return name
}

// checkPasted keeps a code such as "abc." from taking the visitors of another workspace's "abc".
// No create looks for such codes, so a further workspace may not put one where others can make "abc" later.
func (in *importer) checkPasted(ctx context.Context, l *link.Link) error {
	bare := link.TrimPasted([]byte(l.Name))
	if len(bare) == len(l.Name) {
		return nil
	}
	if d := in.Domains.Latest().WithID(l.Domain); d.Workspace == 0 && l.Workspace != link.DefaultWorkspace && !in.actor.Can(Installation) {
		return link.Errorf(link.Forbidden, "code", "%q could take the visitors of another workspace's %q; on a shared domain, have an administrator import it", l.Name, bare)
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
