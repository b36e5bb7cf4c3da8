package screen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// maxAnswer is the most that is read of a service's answer, in bytes.
const maxAnswer = 8 << 20

// client follows redirects without telling the next server the URL before, which can hold a key.
var client = &http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	if next.Header.Del("Referer"); len(earlier) >= 10 {
		return errors.New("the server redirects too often")
	}
	return nil
}}

// send returns an answer with status 200. Its errors leave out the URL, which can hold a key.
func send(ctx context.Context, method, address string, header http.Header, body io.Reader) (response *http.Response, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address, body)
	if err == nil {
		request.Header.Set("User-Agent", "hop")
		for name, values := range header {
			request.Header[name] = values
		}
		response, err = client.Do(request)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		return nil, e.Err
	}
	if err == nil && response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the server answered with status %d", response.StatusCode)
	}
	return response, err
}

// ask is send for a service. It refuses an answer that is too large, because a part of one can pass for the whole.
func ask(ctx context.Context, method, address string, header http.Header, body io.Reader) (answer []byte, contentType string, err error) {
	response, err := send(ctx, method, address, header, body)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if len(answer) > maxAnswer {
		return nil, "", fmt.Errorf("the answer is larger than the limit of %d MiB", maxAnswer>>20)
	}
	return answer, response.Header.Get("Content-Type"), err
}
