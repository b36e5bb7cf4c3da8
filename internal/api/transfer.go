package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/manage"
)

// ImportResults has a result for each record of an import, in order.
type ImportResults struct {
	Results []manage.Imported `json:"results" nullable:"false"`
}

type importInput struct {
	// huma would take several times as long to check each record.
	RawBody []byte `contentType:"application/json"`
}

type exportInput struct {
	Format string `query:"format" enum:"jsonl,csv" default:"jsonl" doc:"jsonl has everything. csv is safe in a spreadsheet, and lacks deleted links and passwords."`
	manage.ExportQuery
}

func (a *api) registerTransfer() {
	registerBulk[manage.Import](a, huma.Operation{
		OperationID: "importLinks", Path: "/v1/links:import",
		Summary: "Import up to 10,000 links", Description: "It changes no link that exists, and sending it again adds nothing twice.",
	}, func(ctx context.Context, actor manage.Actor, in *importInput) (*reply[ImportResults], error) {
		var request manage.Import
		if err := checkItems(in.RawBody); err != nil {
			return nil, err
		}
		if err := manage.CheckImport(actor, countLinks(in.RawBody, manage.MaxImport)); err != nil {
			return nil, err
		}
		if err := decodeStrictly(in.RawBody, &request); err != nil {
			return nil, err
		}
		if request.Links == nil {
			return nil, errNoLinks
		}
		results, err := a.service.Import(ctx, actor, request)
		return replyWith(ImportResults{results}, err)
	})
	register(a, manage.Read, huma.Operation{
		Tags: []string{"Links"}, OperationID: "exportLinks", Method: http.MethodGet, Path: "/v1/links:export",
		Summary: "Export the workspace's links", Description: "The hashes of passwords are included only for the scope `admin`.",
		Responses: map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{
			"application/jsonl": {Schema: schemaOf[manage.Record](a)},
			"text/csv":          {Schema: &huma.Schema{Type: huma.TypeString}},
		}}},
	}, func(ctx context.Context, actor manage.Actor, in *exportInput) (*huma.StreamResponse, error) {
		return streamWith(func(w http.ResponseWriter) error {
			return WriteExport(ctx, w, a.service, actor, in.Format, in.ExportQuery)
		})
	})
}
