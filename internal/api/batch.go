package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/link"
	"hop/internal/manage"
)

// Batch is a request for many links.
type Batch struct {
	Links []manage.NewLink `json:"links" nullable:"false" doc:"Up to 1,000."`
}

// BatchResults has a result for each link of a Batch, in order.
type BatchResults struct {
	Results []BatchResult `json:"results" nullable:"false"`
}

// BatchResult is what a request for that link alone would have answered.
type BatchResult struct {
	Status int          `json:"status"`
	Link   *manage.Link `json:"link,omitempty"`
	Error  *Problem     `json:"error,omitempty"`
}

type batchInput struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"Up to 255 bytes. For 24 hours, the same key and body return the same links."`
	// huma would refuse the whole batch for one malformed link.
	RawBody []byte `contentType:"application/json"`
}

func (a *api) registerBatch() {
	registerBulk[Batch](a, huma.Operation{
		OperationID: "createLinks", Path: "/v1/links:batch",
		Summary: "Create up to 1,000 links", Description: "A link that is refused does not hold up the others.",
	}, func(ctx context.Context, actor manage.Actor, in *batchInput) (*reply[BatchResults], error) {
		links, results, err := readBatch(actor, in.RawBody)
		if err != nil {
			return nil, err
		}
		created, err := a.service.CreateAll(ctx, actor, links, in.IdempotencyKey)
		if err != nil {
			return nil, err
		}
		for i, r := range results {
			if r.Status == 0 {
				results[i], created = resultOf(created[0]), created[1:]
			}
		}
		return replyWith(BatchResults{results}, nil)
	})
}

func resultOf(r manage.Result) BatchResult {
	if r.Err != nil {
		problem := ProblemOf(r.Err)
		return BatchResult{Status: problem.Status, Error: problem}
	}
	return BatchResult{Status: http.StatusCreated, Link: r.Link}
}

// readBatch returns the links that are well-formed, and a result for each link,
// which is zero for those.
func readBatch(actor manage.Actor, body []byte) (links []manage.NewLink, results []BatchResult, err error) {
	if err := checkItems(body); err != nil {
		return nil, nil, err
	}
	if err := manage.CheckBatch(actor, countLinks(body, manage.MaxBatch)); err != nil {
		return nil, nil, err
	}
	var whole Batch
	if bytes.Count(body, []byte("{")) <= manyObjects && decodeStrictly(body, &whole) == nil && whole.Links != nil {
		return whole.Links, make([]BatchResult, len(whole.Links)), nil
	}
	var parts struct {
		Links []json.RawMessage `json:"links"`
	}
	err = decodeStrictly(body, &parts)
	if err = cmp.Or(err, manage.CheckBatch(actor, len(parts.Links))); err != nil {
		return nil, nil, err
	}
	if parts.Links == nil {
		return nil, nil, errNoLinks
	}
	results = make([]BatchResult, len(parts.Links))
	for i, part := range parts.Links {
		var l manage.NewLink
		if err := checkRules(part); err != nil {
			results[i] = resultOf(manage.Result{Err: err})
		} else if err := decodeStrictly(part, &l); err != nil {
			results[i] = resultOf(manage.Result{Err: cmp.Or(faultInRules(part), err)})
		} else {
			links = append(links, l)
		}
	}
	return links, results, nil
}

var errNoLinks = link.Errorf(link.Invalid, "links", `the body must be like {"links": [{"url": "https://example.com/"}]}`)
