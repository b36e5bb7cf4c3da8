package cli

import (
	"context"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"hop/internal/manage"
	"hop/internal/screen"
)

type reasonFlag struct {
	Reason string `placeholder:"TEXT" help:"Why, for other administrators."`
}

type blocklistCommands struct {
	Add blocklistAddCommand `cmd:"" help:"Block hosts and their subdomains."`
	Ls  blocklistLsCommand  `cmd:"" help:"List the blocked hosts."`
	Rm  blocklistRmCommand  `cmd:"" help:"Unblock hosts. Their links work again."`
	sessionFlags
}

type blocklistAddCommand struct {
	Hosts []string `arg:"" name:"host" help:"Names or addresses."`
	reasonFlag
}

func (*blocklistAddCommand) Help() string {
	return "New links to them are refused, and existing ones answer 410.\n\n" + examples("hop blocklist add evil.example 203.0.113.7 --reason phishing")
}

func (c *blocklistAddCommand) Run(ctx context.Context, s *session) error {
	return each(ctx, c.Hosts, sideBySide, func(host string) (func() error, error) {
		blocked, err := call[manage.BlockedHost](ctx, s.client, request{
			method: http.MethodPost, path: "/v1/blocklist", body: manage.NewBlockedHost{Host: host, Reason: c.Reason}, repeatable: true,
		})
		return func() error { return s.result("blocked "+blocked.Host, blocked) }, err
	})
}

type blocklistLsCommand struct{}

func (*blocklistLsCommand) Help() string { return examples("hop blocklist ls") }

func (*blocklistLsCommand) Run(ctx context.Context, s *session) error {
	return listing[manage.Blocklist, *manage.BlockedHost]{
		path: "/v1/blocklist", items: func(p manage.Blocklist) ([]*manage.BlockedHost, manage.Next) { return p.Hosts, p.Next },
	}.print(ctx, s, table[*manage.BlockedHost]{
		heads: []string{"HOST", "SINCE", "REASON"}, fixed: 2,
		cells: func(h *manage.BlockedHost) []string {
			return []string{h.Host, localTime(&h.CreatedAt, time.DateOnly), h.Reason}
		},
	})
}

type blocklistRmCommand struct {
	Hosts []string `arg:"" name:"host" help:"Names or addresses."`
}

func (*blocklistRmCommand) Help() string { return examples("hop blocklist rm evil.example") }

func (c *blocklistRmCommand) Run(ctx context.Context, s *session) error {
	return s.removeEach(ctx, c.Hosts, sideBySide, "unblocked", func(host string) request { return request{path: pathOf("blocklist", host)} })
}

type feedsCommand struct{ sessionFlags }

func (*feedsCommand) Help() string {
	return "Each node reads the feeds itself, and this shows the one that answers. hop serve --feeds subscribes to them.\n\n" + examples("hop feeds")
}

func (*feedsCommand) Run(ctx context.Context, s *session) error {
	list, err := call[manage.FeedList](ctx, s.client, request{path: "/v1/feeds"})
	if err != nil {
		return err
	}
	return table[screen.FeedStatus]{
		heads: []string{"FEED", "ENTRIES", "UPDATED", "ERROR"}, fixed: 4,
		cells: func(f screen.FeedStatus) []string {
			return []string{f.Name, humanize.Comma(int64(f.Entries)), localTime(f.UpdatedAt, exactTime), f.Error}
		},
	}.on(s.printer)(list.Feeds)
}
