package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"

	"hop/internal/api"
	"hop/internal/link"
	"hop/internal/manage"
)

// screening returns the flags for a feed of a million entries and a classifier that never answers.
func (b *bench) screening() (flags []string, stop func(), err error) {
	var feed []byte
	for i := range million / 2 {
		feed = fmt.Appendf(feed, "bad%d.example.net\nhttps://shared%d.example.org/files/%[1]d\n", i, i%1000)
	}
	classifier := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	return []string{"--feeds", b.path("feed"), "--classifier", classifier.URL, "--log-level", "error"}, classifier.Close, os.WriteFile(b.path("feed"), feed, 0o600)
}

// addRuled creates the hot links again, with five rules each. Every visit goes
// through all five, and the last is a split.
func addRuled(ctx context.Context, hop *server) (d dataset, err error) {
	var batch api.Batch
	for i := range hotLinks {
		url := targetOf(i)
		batch.Links = append(batch.Links, manage.NewLink{URL: url, Rules: []link.Rule{
			{Systems: []string{"iOS"}, Countries: []string{"NZ"}, URL: url},
			{Devices: []string{"tablet"}, URL: url},
			{Languages: []string{"de", "fr"}, URL: url},
			{Query: []string{"src=mail"}, URL: url},
			{Split: []link.Variant{{URL: url}, {URL: url}}},
		}})
	}
	body, err := json.Marshal(batch)
	if err == nil {
		_, body, err = hop.send(ctx, "/v1/links:batch", string(body))
	}
	var answer api.BatchResults
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	for _, r := range answer.Results {
		if r.Link != nil {
			d.codes = append(d.codes, r.Link.Code...)
		}
	}
	if err == nil && len(d.codes) != hotLinks*codeLength {
		err = fmt.Errorf("the links with rules were refused: %.300s", body)
	}
	return d, err
}

// compareRuled has hop's own plain links as the peer.
func (b *bench) compareRuled(ctx context.Context, w workload, plain dataset, hop *server) (string, error) {
	ruled, err := addRuled(ctx, hop)
	if ruled.dir = plain.dir; err != nil {
		return "", err
	}
	return b.compare(ctx, w, ruled, hop, "plain links", func() (round, error) { return b.settledLoad(ctx, hop, w, plain) })
}

// settledLoad runs a round on hop, and waits until its clicks are checked.
func (b *bench) settledLoad(ctx context.Context, hop *server, w workload, d dataset) (r round, err error) {
	before, err := hop.tally(ctx, w)
	if err == nil {
		r, err = b.load(ctx, hop, w, d)
	}
	if err == nil {
		_, err = hop.verify(ctx, w, before, r.answers)
	}
	return r, err
}
