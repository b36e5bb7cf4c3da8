// Package title reads the titles of web pages, without reaching into private networks.
package title

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"code.dny.dev/ssrf"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"hop/internal/link"
)

const (
	deadline = 5 * time.Second
	// maxPage is how much of a page is read, in bytes, once it is unpacked.
	maxPage      = 1 << 20
	maxRedirects = 5
)

// Fetcher is safe for concurrent use.
type Fetcher struct{ client http.Client }

// NewFetcher returns a Fetcher that connects only to public addresses, and to the given networks.
func NewFetcher(networks []netip.Prefix) *Fetcher {
	var v4, v6 []netip.Prefix
	for _, network := range networks {
		if network.Addr().Is4() {
			v4 = append(v4, network)
		} else {
			v6 = append(v6, network)
		}
	}
	// The guard sees the address that is dialled, on every hop, whatever DNS says.
	// A proxy would hide it, so none is used.
	guard := ssrf.New(ssrf.WithAnyPort(), ssrf.WithAllowedV4Prefixes(v4...), ssrf.WithAllowedV6Prefixes(v6...))
	return &Fetcher{http.Client{
		Timeout:   deadline,
		Transport: &http.Transport{DialContext: (&net.Dialer{Control: guard.Safe}).DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
		CheckRedirect: func(_ *http.Request, before []*http.Request) error {
			if len(before) > maxRedirects {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}}
}

// Fetch returns a page's title, fit to be a link's, or "" if it has none.
func (f *Fetcher) Fetch(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	request.Header = http.Header{"User-Agent": {"Mozilla/5.0 (compatible; hop title bot)"}, "Accept": {"text/html"}}
	response, err := f.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	contentType := response.Header.Get("Content-Type")
	if response.StatusCode != http.StatusOK || !strings.Contains(strings.ToLower(contentType), "html") {
		return "", fmt.Errorf("the answer has status %d and type %.64q", response.StatusCode, contentType)
	}
	page, err := charset.NewReader(io.LimitReader(response.Body, maxPage), contentType)
	if err != nil {
		return "", err
	}
	return titleIn(page), nil
}

func titleIn(page io.Reader) string {
	for tokens := html.NewTokenizer(page); tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); {
		case token.Type != html.StartTagToken:
		// A title after this may be that of a drawing.
		case token.DataAtom == atom.Svg:
			return ""
		case token.DataAtom == atom.Title && tokens.Next() == html.TextToken:
			text := strings.Join(strings.Fields(strings.ToValidUTF8(string(tokens.Text()), "\ufffd")), " ")
			if tokens.Next() != html.EndTagToken {
				return "" // it was cut off
			}
			return strings.TrimSpace(fmt.Sprintf("%.*s", link.MaxTitle, text))
		}
	}
	return ""
}
