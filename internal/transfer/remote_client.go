package transfer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	neturl "net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"hop/internal/pace"
)

const (
	remoteTries = 5
	// firstPause doubles with each try, unless the shortener says how long to wait.
	firstPause   = 250 * time.Millisecond
	longestPause = time.Minute
	answerTime   = 2 * time.Minute
	maxAnswer    = 32 << 20
	maxRedirects = 5
)

// errNoSuchPath is wrapped in the error for a 404.
var errNoSuchPath = errors.New("status 404")

// remoteClient asks one shortener. Its errors never hold the key, nor the text of an answer.
type remoteClient struct {
	product
	base *neturl.URL
	key  string
	http http.Client
	// found is set once the shortener has answered, which makes a failed connection worth another try.
	found bool
}

func newRemoteClient(p product, address, key string) (*remoteClient, error) {
	base, err := neturl.Parse(address)
	if err != nil || base.Host == "" || (base.Scheme != "https" && base.Scheme != "http") {
		return nil, fmt.Errorf("give the URL at which %s is installed, such as https://s.example.com", p.name)
	}
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, errors.New("HOP_SOURCE_KEY has a line break or another control character in it")
	}
	folder := strings.TrimRight(base.Path, "/")
	for _, ending := range p.endings {
		if before, ok := strings.CutSuffix(folder, ending); ok {
			folder = before
			break
		}
	}
	base = &neturl.URL{Scheme: base.Scheme, User: base.User, Host: base.Host, Path: folder}
	return &remoteClient{product: p, base: base, key: key, http: http.Client{Timeout: answerTime, CheckRedirect: stayOnHost}}, nil
}

// stayOnHost follows a redirect only to the same host and port, and never from HTTPS to HTTP.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	from := earlier[len(earlier)-1].URL
	if len(earlier) > maxRedirects || !strings.EqualFold(next.URL.Host, from.Host) || (next.URL.Scheme != from.Scheme && next.URL.Scheme != "https") {
		return http.ErrUseLastResponse
	}
	return nil
}

// shown returns a URL without the parts that may be secret.
func (c *remoteClient) shown(u *neturl.URL) string {
	return fmt.Sprintf("%.300s", c.withoutKey(u.Scheme+"://"+u.Host+u.EscapedPath()))
}

func (c *remoteClient) withoutKey(text string) string {
	if c.key == "" {
		return text
	}
	return strings.NewReplacer(c.key, "…", neturl.QueryEscape(c.key), "…", neturl.PathEscape(c.key), "…").Replace(text)
}

func (c *remoteClient) wrongKey() error {
	if c.key == "" {
		return fmt.Errorf("%s at %s wants a key; set HOP_SOURCE_KEY", c.name, c.shown(c.base))
	}
	return fmt.Errorf("%s has refused the key; check HOP_SOURCE_KEY, and that this is %s", c.shown(c.base), c.name)
}

func (c *remoteClient) wrongProduct(sign error) error {
	return fmt.Errorf("%s does not answer as %s does (%w); check the URL, with any subfolder, and --from", c.shown(c.base), c.name, sign)
}

var errNoList = errors.New("no list of links")

// getRemote reads the JSON at a path below the installation. The path is not escaped.
func getRemote[T any](ctx context.Context, c *remoteClient, below string, parameters neturl.Values) (answer T, err error) {
	address := *c.base
	if c.keyParameter != "" && c.key != "" {
		parameters.Set(c.keyParameter, c.key)
	}
	address.Path, address.RawQuery = address.Path+below, parameters.Encode()
	for try := 1; ; try++ {
		body, pause, err := c.ask(ctx, address.String(), firstPause<<(try-1))
		if err == nil && json.Unmarshal(bytes.TrimPrefix(body, []byte(byteOrderMark)), &answer) != nil {
			err = c.wrongProduct(errors.New("not the JSON of its API"))
		}
		if pause == 0 || try == remoteTries {
			return answer, err
		}
		if !pace.Sleep(ctx, pause) {
			return answer, ctx.Err()
		}
	}
}

// ask sends one request. With a failure that may pass, it returns how long to wait.
func (c *remoteClient) ask(ctx context.Context, address string, usual time.Duration) (body []byte, pause time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, 0, c.unreachable(err)
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "hop")
	if c.keyHeader != "" && c.key != "" {
		request.Header.Set(c.keyHeader, c.key)
	}
	response, err := c.http.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	}
	switch {
	case ctx.Err() != nil:
		return nil, 0, ctx.Err()
	case err != nil && c.found:
		return nil, usual, c.unreachable(err)
	case err != nil:
		return nil, 0, c.unreachable(err)
	case len(body) > maxAnswer:
		return nil, 0, c.wrongProduct(fmt.Errorf("more than %d MiB for one page", maxAnswer>>20))
	case response.StatusCode == http.StatusOK:
		return body, 0, nil
	case response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusInternalServerError:
		if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
			usual = min(max(time.Duration(seconds)*time.Second, time.Millisecond), longestPause)
		}
		return nil, usual, fmt.Errorf("%s keeps answering %d %s", c.shown(c.base), response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil, 0, c.refusal(response)
}

func (c *remoteClient) unreachable(err error) error {
	// The URL that it names may have the key.
	if e, ok := errors.AsType[*neturl.Error](err); ok {
		err = e.Err
	}
	return fmt.Errorf("cannot reach %s at %s: %.300s", c.name, c.shown(c.base), c.withoutKey(err.Error()))
}

func (c *remoteClient) refusal(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return c.wrongKey()
	case http.StatusNotFound:
		return c.wrongProduct(errNoSuchPath)
	}
	if to, err := response.Location(); err == nil {
		return fmt.Errorf("%s redirects to %s, where the key is not sent; if %s is there, give its URL, and otherwise check --from", c.shown(c.base), c.shown(to), c.name)
	}
	return c.wrongProduct(fmt.Errorf("status %d", response.StatusCode))
}
