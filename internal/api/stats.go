package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/click"
	"hop/internal/manage"
)

type linkStatsInput struct {
	LinkRef
	click.Query
}

type clicksInput struct {
	LinkRef
	click.LogQuery
	Limit  int    `query:"limit" default:"100" doc:"Clicks on a page, up to 1,000."`
	Format string `query:"format" enum:"json,csv" doc:"csv streams every click of the range, without pages. So does Accept: text/csv."`
	Accept string `header:"Accept" hidden:"true"`
}

func (a *api) registerStats() {
	register(a, manage.Read, huma.Operation{
		Tags: []string{"Statistics"}, OperationID: "getLinkStats", Method: http.MethodGet, Path: oneLink + "/stats", Summary: "Read a link's statistics",
	}, func(ctx context.Context, actor manage.Actor, in *linkStatsInput) (*reply[*click.Stats], error) {
		return replyWith(a.service.LinkStats(ctx, actor, in.ref(), in.Query))
	})
	register(a, manage.Read, huma.Operation{
		Tags: []string{"Statistics"}, OperationID: "getStats", Method: http.MethodGet, Path: "/v1/stats", Summary: "Read the workspace's statistics",
	}, func(ctx context.Context, actor manage.Actor, in *manage.StatsQuery) (*reply[*manage.Overview], error) {
		return replyWith(a.service.Stats(ctx, actor, *in))
	})
	register(a, manage.Read, huma.Operation{
		Tags: []string{"Statistics"}, OperationID: "listClicks", Method: http.MethodGet, Path: oneLink + "/clicks", Summary: "List a link's single clicks, newest first",
		Responses: map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{
			"application/json": {Schema: schemaOf[manage.ClickPage](a)},
			"text/csv":         {Schema: &huma.Schema{Type: huma.TypeString}},
		}}},
	}, func(ctx context.Context, actor manage.Actor, in *clicksInput) (*huma.StreamResponse, error) {
		return streamWith(func(w http.ResponseWriter) error {
			if in.Format == "csv" || (in.Format == "" && strings.HasPrefix(in.Accept, "text/csv")) {
				return WriteClicks(ctx, w, a.service, actor, in.ref(), in.LogQuery)
			}
			page, err := a.service.ClickLog(ctx, actor, in.ref(), in.LogQuery, in.Limit)
			if err == nil {
				w.Header().Set("Content-Type", "application/json")
				_ = huma.DefaultJSONFormat.Marshal(w, page) // fails only if the client has left
			}
			return err
		})
	})
}
