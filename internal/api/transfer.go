package api

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/transfer"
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
	const path = "/v1/links:import"
	register(a, manage.Write, huma.Operation{
		Tags: []string{"Links"}, OperationID: "importLinks", Method: http.MethodPost, Path: path, MaxBodyBytes: MaxBatchBody, SkipValidateBody: true,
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
	document := a.huma.OpenAPI()
	document.Paths[path].Post.RequestBody.Content["application/json"].Schema = document.Components.Schemas.Schema(reflect.TypeFor[manage.Import](), true, "")

	register(a, manage.Read, huma.Operation{
		Tags: []string{"Links"}, OperationID: "exportLinks", Method: http.MethodGet, Path: "/v1/links:export",
		Summary: "Export the workspace's links", Description: "The hashes of passwords are included only for the scope `admin`.",
		Responses: map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{
			"application/jsonl": {Schema: document.Components.Schemas.Schema(reflect.TypeFor[manage.Record](), true, "")},
			"text/csv":          {Schema: &huma.Schema{Type: huma.TypeString}},
		}}},
	}, func(ctx context.Context, actor manage.Actor, in *exportInput) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(hc huma.Context) {
			_, w := humago.Unwrap(hc)
			if err := WriteExport(ctx, w, a.service, actor, in.Format, in.ExportQuery); err != nil {
				WriteProblem(w, err)
			}
		}}, nil
	})
}

// WriteExport sends links as a file. It returns an error only if it has sent nothing.
func WriteExport(ctx context.Context, w http.ResponseWriter, service *manage.Service, actor manage.Actor, formatName string, q manage.ExportQuery) error {
	format, known := transfer.Formats[formatName]
	if !known {
		return link.Errorf(link.Invalid, "format", "%.40q is not a format; use jsonl or csv", formatName)
	}
	var write func([]manage.Record) error
	err := service.Export(ctx, actor, q, func(records []manage.Record) error {
		if write == nil {
			startDownload(w, format.MediaType, "links."+format.Name)
			write = format.Start(w)
		}
		return write(records)
	})
	return endDownload(write != nil, err)
}

func startDownload(w http.ResponseWriter, mediaType, name string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

// endDownload breaks off a file that has failed after its start, so that it cannot pass for whole.
func endDownload(started bool, err error) error {
	if err != nil && started {
		slog.Warn("an export broke off", "error", err)
		panic(http.ErrAbortHandler)
	}
	return err
}
