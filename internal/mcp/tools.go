package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"hop/internal/link"
	"hop/internal/manage"
)

// LinkRef names a link. It is exported because huma reads only exported fields.
type LinkRef struct {
	Code   string `json:"code" doc:"The link's name or its whole short URL."`
	Domain string `json:"domain,omitempty" doc:"The short domain's host, if it is not the default one."`
}

func (r LinkRef) ref() manage.Ref { return manage.Ref{Domain: r.Domain, Code: r.Code} }

type shortenInput struct {
	manage.NewLink
	IdempotencyKey string `json:"idempotencyKey,omitempty" doc:"Makes a retry safe: for 24 hours, the same key and arguments return the same link. Up to 255 bytes."`
}

type editInput struct {
	LinkRef
	manage.Patch
}

type dryRunInput struct {
	LinkRef
	manage.Visit
}

type qrInput struct {
	LinkRef
	manage.QRQuery
}

type statisticsInput struct {
	Code string `json:"code,omitempty" doc:"Only this link: its name or its whole short URL."`
	manage.StatsQuery
}

func addTools(server *sdk.Server, service *manage.Service) {
	add(server, tool{
		name: "shorten", title: "Shorten a URL", effect: creates,
		description: "Create a short link, which works at once for anyone who has it. Its name can never be changed or used again. " +
			"Each call makes a new link, unless it has reuse or an idempotencyKey. " +
			"If it has no title, the server may fetch the target's page for one. Needs the write scope.",
	}, func(ctx context.Context, actor manage.Actor, in shortenInput) (*manage.Link, error) {
		return service.Create(ctx, actor, in.NewLink, in.IdempotencyKey)
	})
	add(server, tool{
		name: "find", title: "Find links", effect: reads,
		description: "List or search the workspace's links, a page at a time. Needs the read scope.",
	}, service.List)
	add(server, tool{
		name: "get", title: "Read a link", effect: reads,
		description: "Read one link's target, settings, state and total of clicks. This does not count as a click. Needs the read scope.",
	}, func(ctx context.Context, actor manage.Actor, in LinkRef) (*manage.Link, error) {
		return service.Get(ctx, actor, in.ref())
	})
	add(server, tool{
		name: "edit", title: "Edit a link", effect: overwrites,
		description: "Change a link for everyone who has it. An absent field stays as it is, and null clears it. " +
			"The fields mean what they do in shorten. Needs the write scope.",
	}, func(ctx context.Context, actor manage.Actor, in editInput) (*manage.Link, error) {
		return service.Edit(ctx, actor, in.ref(), in.Patch)
	})
	setDisabled := func(disabled bool) operation[LinkRef, manage.Link] {
		return func(ctx context.Context, actor manage.Actor, in LinkRef) (*manage.Link, error) {
			return service.Edit(ctx, actor, in.ref(), manage.Patch{Disabled: manage.Set(disabled)})
		}
	}
	add(server, tool{
		name: "disable", title: "Disable a link", effect: overwrites,
		description: "Switch a link off, so that visitors get 410 until it is enabled. It keeps its target and statistics. Needs the write scope.",
	}, setDisabled(true))
	add(server, tool{
		name: "enable", title: "Enable a link", effect: overwrites,
		description: "Switch a disabled link on again. One that has expired stays so until its expiresAt is edited. Needs the write scope.",
	}, setDisabled(false))
	add(server, tool{
		name: "dry_run", title: "Try a link", effect: reads,
		description: "Say where a described visitor would land, and why. Use it to check a link's rules. " +
			"It counts no click and contacts no target. Needs the read scope.",
	}, func(ctx context.Context, actor manage.Actor, in dryRunInput) (*manage.Landing, error) {
		return service.DryRun(ctx, actor, in.ref(), in.Visit)
	})
	offer(server, tool{
		name: "qr_code", title: "Draw a QR code", effect: reads,
		description: "Draw a link's QR code: an SVG comes as text, and a PNG as an image. Statistics count its scans. Needs the read scope.",
	}, nil, asImage, func(ctx context.Context, actor manage.Actor, in qrInput) (*manage.Image, error) {
		return service.QR(ctx, actor, in.ref(), in.QRQuery)
	})
	add(server, tool{
		name: "statistics", title: "Read statistics", effect: reads,
		description: "Clicks over time and by place, device and referrer: of one link (code), a tag, a domain, or with none of these " +
			"the whole workspace. For one link, topLinks and unknownNames are empty, and variants has the clicks by rule. Needs the read scope.",
	}, func(ctx context.Context, actor manage.Actor, in statisticsInput) (*manage.Overview, error) {
		switch {
		case in.Code == "":
			return service.Stats(ctx, actor, in.StatsQuery)
		case in.Tag != "":
			return nil, link.Errorf(link.Invalid, "tag", "give a code or a tag, not both")
		}
		stats, err := service.LinkStats(ctx, actor, manage.Ref{Domain: in.Domain, Code: in.Code}, in.Query)
		if err != nil {
			return nil, err
		}
		return &manage.Overview{Stats: *stats, TopLinks: []manage.Leader{}, UnknownNames: []manage.Leader{}}, nil
	})
}
