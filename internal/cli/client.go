package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"hop/internal/api"
	"hop/internal/datadir"
)

const (
	attempts       = 3
	requestTimeout = 30 * time.Second
)

// connection holds the flags by which a command finds its server.
type connection struct {
	Server string `env:"HOP_URL" placeholder:"URL" help:"The server to use, with its key in HOP_KEY. The default is the one running on --data."`
	Data   string `env:"HOP_DATA" default:"${data}" type:"path" placeholder:"DIR" help:"The local server's data folder (${default})."`
}

type client struct{ url, key string }

// connect never sends the local admin key to a server that was named by URL.
func (c connection) connect() (client, error) {
	key := strings.TrimSpace(os.Getenv("HOP_KEY"))
	if c.Server != "" {
		if !strings.HasPrefix(c.Server, "http://") && !strings.HasPrefix(c.Server, "https://") {
			return client{}, fmt.Errorf("the server's URL, %q, must start with https:// or http://", c.Server)
		}
		if key == "" {
			return client{}, fmt.Errorf("set HOP_KEY to an API key for %s", c.Server)
		}
		return client{strings.TrimRight(c.Server, "/"), key}, nil
	}
	dir := datadir.Dir(c.Data)
	url, err := dir.Address()
	if key = cmp.Or(key, strings.TrimSpace(os.Getenv("HOP_ADMIN_KEY"))); err == nil && key == "" {
		if key, err = dir.AdminKey(); errors.Is(err, fs.ErrNotExist) {
			err = errors.New("the local server was started with HOP_ADMIN_KEY; set HOP_KEY to that key")
		}
	}
	return client{url, key}, err
}

// call sends body, if there is one, as JSON, and returns the decoded answer.
// It tries again while the server is unavailable; the idempotency key makes
// that safe.
func call[Answer any](ctx context.Context, c client, method, path string, body []byte) (answer Answer, err error) {
	idempotencyKey := rand.Text()
	for attempt := 1; ; attempt++ {
		data, retryAfter, err := c.try(ctx, method, path, body, idempotencyKey)
		if err == nil {
			if err := json.Unmarshal(data, &answer); err != nil {
				return answer, fmt.Errorf("%s does not answer like a hop server; check HOP_URL", c.url)
			}
			return answer, nil
		}
		if retryAfter == 0 || attempt == attempts {
			return answer, err
		}
		select {
		case <-time.After(retryAfter):
		case <-ctx.Done():
			return answer, err
		}
	}
}

// try makes one request. With an error, retryAfter is zero if it is final.
func (c client) try(ctx context.Context, method, path string, body []byte, idempotencyKey string) (data []byte, retryAfter time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", idempotencyKey)
	// Following a redirect would turn a POST into a GET.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Timeout: requestTimeout, CheckRedirect: stay}).Do(request)
	if err == nil {
		defer response.Body.Close()
		data, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return nil, 300 * time.Millisecond, fmt.Errorf("cannot reach the server: %w", err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return data, 0, nil
	}
	if response.StatusCode >= http.StatusBadGateway {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		retryAfter = time.Duration(min(max(seconds, 1), 60)) * time.Second
	}
	var problem api.Problem
	if json.Unmarshal(data, &problem) != nil || problem.Detail == "" {
		return nil, retryAfter, fmt.Errorf("%s answered %s; check that it is hop's address", c.url, response.Status)
	}
	return nil, retryAfter, &problem
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
