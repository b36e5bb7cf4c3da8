package transfer

import (
	"context"
	"fmt"
	"hash/maphash"

	"golang.org/x/sync/errgroup"
)

const (
	// maxListed is how many of a shortener's links are kept in mind, which bounds
	// memory. A repeat among further ones passes for a link.
	maxListed = 2_000_000
	// detailsAtOnce is how many requests about single links run at a time.
	detailsAtOnce = 4
)

// Remote is a running shortener.
type Remote struct {
	// Product is shlink, yourls or kutt.
	Product string
	// URL is where it is installed, and Key its API key or signature.
	URL, Key string
}

// product is a kind of shortener.
type product struct {
	name string
	// endings are paths of its own, which a URL may have after the installation's.
	endings []string
	// The key travels in one of these.
	keyHeader, keyParameter string
	// listings returns ways through all links. Pages skip links that sort as equal,
	// or that move up after a deletion, so each further one is for what is still missing.
	listings func(*remoteClient) []listing
}

var products = map[string]product{"shlink": shlinkProduct, "yourls": yourlsProduct, "kutt": kuttProduct}

// listing gets the page that follows so many pages, which had so many links.
type listing func(ctx context.Context, pages, links int) (remotePage, error)

type remotePage struct {
	links []*remoteLink
	// total is how many links the shortener has now.
	total int
}

// Open checks that the shortener answers. It returns its links, and how many it says that it has.
// The links end with an error if fewer than that could be found.
func (r Remote) Open(ctx context.Context) (rows Source, total int, err error) {
	p, known := products[r.Product]
	if !known {
		return nil, 0, fmt.Errorf("%.40q is not a shortener that hop can read; use shlink, yourls or kutt", r.Product)
	}
	client, err := newRemoteClient(p, r.URL, r.Key)
	if err != nil {
		return nil, 0, err
	}
	listings := p.listings(client)
	first, err := listings[0](ctx, 0, 0)
	if err != nil {
		return nil, 0, err
	}
	client.found = true
	return func(yield func(Row, error) bool) {
		s := sweep{yield: yield, seed: maphash.MakeSeed(), seen: map[uint64]struct{}{}}
		err := s.walk(ctx, listings[0], &first)
		if err == nil {
			err = s.fillGaps(ctx, p.name, listings[1:])
		}
		if err != nil && !s.stopped {
			yield(Row{}, err)
		}
	}, first.total, nil
}

// sweep yields each of a shortener's links once.
type sweep struct {
	yield   func(Row, error) bool
	stopped bool
	seed    maphash.Seed
	seen    map[uint64]struct{}
	// found counts the rows. total is what the shortener last said it has, and peak the most that it ever did.
	found, total, peak int
}

// walk follows a listing to its end. Without its first page at hand it is a
// search for missing links, and ends when there are none.
func (s *sweep) walk(ctx context.Context, list listing, first *remotePage) (err error) {
	for pages, links := 0, 0; !s.stopped && (first != nil || s.found < s.peak); pages++ {
		var page remotePage
		if pages == 0 && first != nil {
			page = *first
		} else if page, err = list(ctx, pages, links); err != nil {
			return err
		}
		s.total, s.peak, links = page.total, max(s.peak, page.total), links+len(page.links)
		if err := s.take(ctx, page.links); err != nil || len(page.links) == 0 || links >= page.total {
			return err
		}
	}
	return nil
}

// fillGaps tries further listings. One that fails, as a large page may, leaves it to the next.
func (s *sweep) fillGaps(ctx context.Context, name string, listings []listing) error {
	var cause string
	for i := 0; i < len(listings) && len(s.seen) < maxListed; i++ {
		if err := s.walk(ctx, listings[i], nil); err != nil {
			cause = fmt.Sprintf(" (%v)", err)
		}
	}
	if ctx.Err() == nil && s.found < s.total {
		return fmt.Errorf("%s says that it has %d links, and has listed only %d%s; if that stays so, import a CSV file of them", name, s.total, s.found, cause)
	}
	return ctx.Err()
}

// take yields the links that are new. If it fails, it has taken none.
func (s *sweep) take(ctx context.Context, links []*remoteLink) error {
	details, ctx := errgroup.WithContext(ctx)
	details.SetLimit(detailsAtOnce)
	for _, l := range links {
		if _, seen := s.seen[maphash.String(s.seed, l.id)]; !seen && l.complete != nil {
			details.Go(func() error { return l.complete(ctx) })
		}
	}
	if err := details.Wait(); err != nil {
		return err
	}
	for _, l := range links {
		id := maphash.String(s.seed, l.id)
		if _, seen := s.seen[id]; seen || s.stopped {
			continue
		}
		if len(s.seen) < maxListed {
			s.seen[id] = struct{}{}
		}
		s.found++
		s.stopped = !s.yield(l.row(s.found), nil)
	}
	return nil
}
