package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/manage"
	"hop/internal/page"
)

type targetInput struct {
	URL string `query:"url" required:"true" doc:"A target, or a short URL that stands for its target."`
}

// registerAbuse adds the operations of the installation's administrator against abuse.
func (a *api) registerAbuse() {
	op := func(id, method, path, summary, description string) huma.Operation {
		o := huma.Operation{Tags: []string{"Abuse"}, OperationID: id, Method: method, Path: path, Summary: summary, Description: description}
		if method == http.MethodPost {
			o.DefaultStatus = http.StatusCreated
		}
		return o
	}
	const admin, get, post, remove = manage.Installation, http.MethodGet, http.MethodPost, http.MethodDelete

	register(a, admin, op("blockHost", post, "/v1/blocklist", "Block a host", "New links to it are refused, and existing ones answer 410."),
		func(ctx context.Context, actor manage.Actor, in *request[manage.NewBlockedHost]) (*reply[*manage.BlockedHost], error) {
			return replyWith(a.service.BlockHost(ctx, actor, in.Body))
		})
	register(a, admin, op("listBlockedHosts", get, "/v1/blocklist", "List the blocked hosts, newest first", ""),
		func(ctx context.Context, actor manage.Actor, in *manage.Page) (*reply[*manage.Blocklist], error) {
			return replyWith(a.service.BlockedHosts(ctx, actor, *in))
		})
	register(a, admin, op("unblockHost", remove, "/v1/blocklist/{host}", "Unblock a host", "Its links work again."),
		func(ctx context.Context, actor manage.Actor, in *DomainRef) (*struct{}, error) {
			return nil, a.service.UnblockHost(ctx, actor, in.Host)
		})
	register(a, admin, op("listFeeds", get, "/v1/feeds", "List the feeds, as they stand on this node", ""),
		func(_ context.Context, actor manage.Actor, _ *struct{}) (*reply[*manage.FeedList], error) {
			return replyWith(a.service.Feeds(actor))
		})

	register(a, admin, op("setVerdict", post, "/v1/verdicts", "Decide on a target", "The decision stands until you change it, and closes the target's reports."),
		func(ctx context.Context, actor manage.Actor, in *request[manage.NewVerdict]) (*reply[*manage.Verdict], error) {
			return replyWith(a.service.SetVerdict(ctx, actor, in.Body))
		})
	register(a, admin, op("listVerdicts", get, "/v1/verdicts", "List the verdicts on targets, newest first", ""),
		func(ctx context.Context, actor manage.Actor, in *manage.VerdictQuery) (*reply[*manage.VerdictPage], error) {
			return replyWith(a.service.Verdicts(ctx, actor, *in))
		})
	register(a, admin, op("withdrawVerdict", remove, "/v1/verdicts", "Withdraw a decision", "Feeds and services judge the target again."),
		func(ctx context.Context, actor manage.Actor, in *targetInput) (*struct{}, error) {
			return nil, a.service.WithdrawVerdict(ctx, actor, in.URL)
		})

	register(a, admin, op("listReports", get, "/v1/reports", "List the reports that wait for review, oldest first", "Anybody can send one with the form at "+page.ReportPath+"."),
		func(ctx context.Context, actor manage.Actor, in *manage.Page) (*reply[*manage.ReportPage], error) {
			return replyWith(a.service.Reports(ctx, actor, *in))
		})
	register(a, admin, op("dismissReport", remove, "/v1/reports/{id}", "Close a report without a verdict", ""),
		func(ctx context.Context, actor manage.Actor, in *IDRef) (*struct{}, error) {
			return nil, a.service.DismissReport(ctx, actor, in.ID)
		})

	register(a, admin, op("suspend", post, "/v1/suspensions", "Take down all that a key or a workspace has made", "The key, or each of the workspace's, stops working too."),
		func(ctx context.Context, actor manage.Actor, in *request[manage.NewSuspension]) (*reply[*manage.Suspension], error) {
			return replyWith(a.service.Suspend(ctx, actor, in.Body))
		})
	register(a, admin, op("listSuspensions", get, "/v1/suspensions", "List the suspensions, newest first", ""),
		func(ctx context.Context, actor manage.Actor, in *manage.Page) (*reply[*manage.SuspensionPage], error) {
			return replyWith(a.service.Suspensions(ctx, actor, *in))
		})
	register(a, admin, op("liftSuspension", remove, "/v1/suspensions/{id}", "Lift a suspension", ""),
		func(ctx context.Context, actor manage.Actor, in *IDRef) (*struct{}, error) {
			return nil, a.service.LiftSuspension(ctx, actor, in.ID)
		})
}
