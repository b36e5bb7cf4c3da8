package manage

import (
	"context"
	"slices"

	"hop/internal/link"
	"hop/internal/search"
)

// exportPage is how many links an export reads at a time.
const exportPage = 4000

// ExportQuery says which links to export. Without a filter that is all, deleted ones included.
type ExportQuery struct {
	Tag    string `query:"tag" doc:"Only links with this tag."`
	Domain string `query:"domain" doc:"Only links on this short domain."`
}

// Export calls write with the workspace's links, oldest first and then the
// deleted ones, a page at a time. No transaction stays open while it waits.
// Only an actor with the scope Admin gets the hashes of passwords.
func (s *Service) Export(ctx context.Context, actor Actor, q ExportQuery, write func([]Record) error) error {
	if err := actor.Need(Read); err != nil {
		return err
	}
	filter, err := s.filter(ctx, actor, ListQuery{Tag: q.Tag, Domain: q.Domain})
	if err != nil {
		return err
	}
	unwanted := func(l *link.Link) bool {
		return (filter.Domain != 0 && l.Domain != filter.Domain) || (filter.Tag != "" && !slices.Contains(l.Tags, filter.Tag))
	}
	// In this order a link that is deleted meanwhile is not missed.
	for _, deleted := range []bool{false, true} {
		for after, more := (&link.Link{}), true; more; {
			limited, cancel := context.WithTimeout(ctx, searchTimeout)
			links, err := s.nextToExport(limited, filter, deleted, after)
			if more = len(links) == exportPage; more {
				after = links[exportPage-1]
			}
			var records []Record
			if err == nil {
				records, err = s.records(limited, actor, slices.DeleteFunc(links, unwanted))
			}
			if cancel(); err == nil {
				err = write(records)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// nextToExport returns the page after a link, which may have other domains' links too.
func (s *Service) nextToExport(ctx context.Context, filter search.Filter, deleted bool, after *link.Link) ([]*link.Link, error) {
	// Only the index of terms knows domains, and it is read from the newest. That serves if one page takes all.
	if filter.Domain != 0 && !deleted && after.ID == 0 {
		links, err := s.Store.Newest(ctx, filter, 0, exportPage)
		if err != nil || len(links) < exportPage {
			slices.SortFunc(links, link.CompareAge)
			return links, err
		}
	}
	return s.Store.Oldest(ctx, filter.Workspace, filter.Tag, deleted, after, exportPage)
}

func (s *Service) records(ctx context.Context, actor Actor, links []*link.Link) ([]Record, error) {
	totals, err := s.Clicks.Totals(ctx, refsOf(links)...)
	if err != nil {
		return nil, err
	}
	records := make([]Record, len(links))
	for i, l := range links {
		domain, err := s.domainWithID(ctx, l.Domain)
		if err != nil {
			return nil, err
		}
		records[i] = s.recordOf(l, domain, actor.Can(Admin))
		records[i].Clicks = totals[i]
	}
	return records, nil
}
