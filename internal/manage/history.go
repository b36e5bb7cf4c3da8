package manage

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

// Event is an entry of a link's history.
type Event struct {
	At      time.Time `json:"at"`
	Action  string    `json:"action" enum:"created,edited,deleted"`
	By      Author    `json:"by"`
	Changes []Change  `json:"changes" nullable:"false" doc:"What an edit changed. Deleting the link erases it."`
}

// Author is who made or changed a link.
type Author struct {
	Type string `json:"type" enum:"person,key,admin,system" doc:"A person, an API key, the admin key, or hop itself."`
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
}

// Change is one field before and after an edit.
type Change struct {
	Field string          `json:"field"`
	From  json.RawMessage `json:"from"`
	To    json.RawMessage `json:"to"`
}

// History is a page of a link's history.
type History struct {
	Events []Event `json:"history" nullable:"false"`
	Next
}

// revise makes l the version after old.
func revise(old, l *link.Link, author link.ID) store.Revision {
	l.Version, l.UpdatedAt = old.Version+1, link.Now()
	r := store.Revision{Old: old, New: l, Author: author}
	if was, is := old.Has(), l.Has(); !l.Deleted {
		r.Changes = string(mustJSON(slices.Concat(
			changed("url", old.Target, l.Target), changed("title", old.Title, l.Title), changed("tags", tagsOf(old), tagsOf(l)),
			changed("startsAt", optionalTime(old.StartsAt), optionalTime(l.StartsAt)),
			changed("expiresAt", optionalTime(old.ExpiresAt), optionalTime(l.ExpiresAt)),
			changed("redirectStatus", old.Status, l.Status), changed("disabled", old.Disabled, l.Disabled),
			changed("forwardQuery", was.ForwardQuery, is.ForwardQuery), changed("forwardPath", was.ForwardPath, is.ForwardPath),
			changed("rules", was.Rules, is.Rules), changed("fallbackUrl", was.FallbackURL, is.FallbackURL),
			changed("maxClicks", optionalLimit(old), optionalLimit(l)), passwordChange(was.Password, is.Password),
		)))
	}
	return r
}

func changed[T any](field string, from, to T) []Change {
	if c := (Change{field, mustJSON(from), mustJSON(to)}); !bytes.Equal(c.From, c.To) {
		return []Change{c}
	}
	return nil
}

// passwordChange tells nothing of either password.
func passwordChange(from, to string) []Change {
	switch {
	case from == to:
		return nil
	case from == "":
		return changed("password", "none", "set")
	case to == "":
		return changed("password", "set", "none")
	}
	return changed("password", "set", "changed")
}

// mustJSON is for values that have been validated, and so cannot fail.
func mustJSON[T any](value T) []byte {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(data.Bytes())
}

// History returns who changed what on a link, newest first. A deleted link still has one.
func (s *Service) History(ctx context.Context, actor Actor, ref Ref, p Page) (*History, error) {
	l, err := s.read(ctx, actor, ref)
	if l == nil {
		return nil, err
	}
	version := int64(math.MaxInt64)
	size, err := open(p, &version)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	events, err := s.Store.History(ctx, l, min(version, l.Version), size+1)
	if err != nil {
		return nil, err
	}
	events = append(events, store.Event{Version: 1, At: l.CreatedAt, Author: l.CreatedBy})
	authors, err := s.authors(ctx, events)
	views, next := pageOf(events, size, func(e store.Event) Event {
		view := Event{At: e.At.UTC(), Action: "edited", By: authors[e.Author], Changes: []Change{}}
		switch {
		case e.Version == 1:
			view.Action = "created"
		case l.Deleted && p.Cursor == "" && e == events[0]:
			view.Action = "deleted"
		case e.Changes != "" && err == nil:
			err = json.Unmarshal([]byte(e.Changes), &view.Changes)
		}
		return view
	}, func(e store.Event) int64 { return e.Version })
	return &History{views, next}, err
}

func (s *Service) authors(ctx context.Context, events []store.Event) (map[link.ID]Author, error) {
	authors := map[link.ID]Author{}
	for _, e := range events {
		authors[e.Author] = Author{}
	}
	keys, err := s.Store.KeysWithIDs(ctx, slices.Collect(maps.Keys(authors))...)
	for _, key := range keys {
		authors[key.ID] = Author{"key", formatID(key.ID), key.Name}
	}
	authors[0], authors[adminKeyID] = Author{Type: "system", Name: "hop"}, Author{Type: "admin", Name: "Admin key"}
	if err != nil {
		return nil, err
	}
	return authors, s.readPeople(ctx, func(p *store.People) error {
		for id, author := range authors {
			if author.Type == "" {
				authors[id] = Author{"person", formatID(id), p.WithID(id).Name}
			}
		}
		return nil
	})
}
