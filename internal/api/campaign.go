package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/manage"
)

type dryRunInput struct {
	LinkRef
	Body manage.Visit
}

type qrInput struct {
	LinkRef
	manage.QRQuery
}

type imageOutput struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (a *api) registerCampaigns() {
	register(a, manage.Read, huma.Operation{
		Tags: []string{"Links"}, OperationID: "dryRun", Method: http.MethodPost, Path: oneLink + "/dry-run",
		Summary: "Say where a visitor would land, and why", Description: "It counts no click.",
	}, func(ctx context.Context, actor manage.Actor, in *dryRunInput) (*reply[*manage.Landing], error) {
		return replyWith(a.service.DryRun(ctx, actor, in.ref(), in.Body))
	})
	file := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	register(a, manage.Read, huma.Operation{
		Tags: []string{"Links"}, OperationID: "getQRCode", Method: http.MethodGet, Path: oneLink + "/qr", Summary: "Draw a link's QR code",
		Responses: map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"image/svg+xml": file, "image/png": file}}},
	}, func(ctx context.Context, actor manage.Actor, in *qrInput) (*imageOutput, error) {
		image, err := a.service.QR(ctx, actor, in.ref(), in.QRQuery)
		if err != nil {
			return nil, err
		}
		return &imageOutput{image.Type, image.Data}, nil
	})
}
