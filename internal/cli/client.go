package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"hop/internal/api"
)

const requestTimeout = 30 * time.Second

// client calls a server's API. It is safe for concurrent use.
type client struct {
	url, key, workspace string
	http                http.Client
	// notices keeps requests that wait side by side from all saying so.
	notices rate.Sometimes
}

func newClient(url, key string) *client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = max(batchesInFlight, sideBySide)
	// Following a redirect would turn a POST into a GET.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{url: url, key: key, http: http.Client{Transport: transport, CheckRedirect: stay}, notices: rate.Sometimes{Interval: time.Second}}
}

// maxAnswer is over twice a page of the largest links. It does not apply to a download.
const maxAnswer = 256 << 20

// request is a call of the API. The default method is GET.
type request struct {
	method, path string
	query        params
	// body is sent as JSON, unless it is nil.
	body any
	// idempotencyKey makes a POST safe to repeat. Only creates of links take one.
	idempotencyKey string
	// repeatable marks a POST that does no harm if it arrives twice.
	repeatable bool
	// bulk marks a part of a long job, which waits as long as the server asks.
	bulk bool
	// slow lifts the time limit.
	slow bool
	// divisible marks a part of a job that is better made smaller than repeated, if the server is slow.
	divisible bool
	// download, if set, gets a good answer's body as it arrives.
	download io.Writer
}

// params is a query. Empty values are left out.
type params map[string]string

// pathOf joins segments, which may hold anything, to a path of the API.
func pathOf(segments ...string) string {
	path := "/v1"
	for _, segment := range segments {
		if segment = url.PathEscape(segment); segment == "." || segment == ".." {
			segment = strings.ReplaceAll(segment, ".", "%2E")
		}
		path += "/" + segment
	}
	return path
}

// call returns the decoded answer to a request.
func call[Answer any](ctx context.Context, c *client, r request) (answer Answer, err error) {
	data, err := c.send(ctx, r)
	if err == nil && json.Unmarshal(data, &answer) != nil {
		err = c.notHop()
	}
	return answer, err
}

func (c *client) notHop() error {
	return fmt.Errorf("%s does not answer like a hop server; check HOP_URL", c.url)
}

// try makes one attempt. The header is nil if no answer came.
func (c *client) try(ctx context.Context, r request, body []byte) (data []byte, header http.Header, err error) {
	if r.bulk {
		// An interrupted job still has to learn which links it made.
		ctx = context.WithoutCancel(ctx)
	}
	if !r.slow {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requestTimeout)
		defer cancel()
	}
	request, err := c.prepare(ctx, r, body)
	if err != nil {
		return nil, nil, err
	}
	response, err := c.http.Do(request)
	if err == nil {
		defer response.Body.Close()
		if r.download != nil && response.StatusCode == http.StatusOK {
			return nil, response.Header, c.download(r.download, response)
		}
		if data, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer+1)); len(data) > maxAnswer {
			return nil, nil, failf(exitFailed, "%s answered with more than %d MiB; check that it is hop's address", c.url, maxAnswer>>20)
		}
	}
	if err != nil {
		return nil, nil, failf(exitUnavailable, "no answer from the server: %w", err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return data, response.Header, nil
	}
	var problem api.Problem
	if json.Unmarshal(data, &problem) != nil || problem.Detail == "" {
		problem = api.Problem{Detail: fmt.Sprintf("%s answered %s; check that it is hop's address", c.url, response.Status)}
		if response.StatusCode == http.StatusNotFound {
			// A script must not take a wrong address for a missing link.
			return nil, response.Header, &failure{&problem, exitFailed}
		}
	}
	problem.Status = response.StatusCode
	return nil, response.Header, withField(&problem)
}

// download's error is never one that is tried again, since a part has been written.
func (c *client) download(to io.Writer, response *http.Response) error {
	if !strings.HasPrefix(response.Header.Get("Content-Disposition"), "attachment") {
		return c.notHop()
	}
	if _, err := io.Copy(to, response.Body); err != nil {
		return fmt.Errorf("the download broke off: %w", err)
	}
	return nil
}

// withField says which option is invalid, since a link can have many URLs and rules.
func withField(p *api.Problem) error {
	if p.Status != http.StatusBadRequest || p.Field == "" || p.Field == "url" || strings.HasPrefix(p.Detail, p.Field+":") {
		return p
	}
	return fmt.Errorf("%s: %w", p.Field, p)
}

func (c *client) prepare(ctx context.Context, r request, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, cmp.Or(r.method, http.MethodGet), c.url+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	for name, value := range r.query {
		if value != "" {
			query.Set(name, value)
		}
	}
	request.URL.RawQuery = query.Encode()
	for name, value := range map[string]string{
		"Authorization": "Bearer " + c.key, "Content-Type": "application/json",
		"Idempotency-Key": r.idempotencyKey, api.WorkspaceHeader: c.workspace,
	} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	return request, nil
}
