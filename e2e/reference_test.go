package e2e

import (
	"net/http"
	"regexp"
	"testing"
)

func TestReferenceNeedsNoKeyAndNoOtherServer(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--base-url", "https://short.example/go/"}})
	index := s.Visit(t, "go/v1/docs").Want(t, http.StatusOK)
	contains(t, "the policy", index.Header.Get("Content-Security-Policy"), "default-src 'self';")
	addresses := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(index.Body, -1)
	equal(t, "the number of addresses", len(addresses), 5)
	for _, address := range addresses {
		if address[1] == "data:," {
			continue
		}
		// The client asks for gzip, and unpacks it, unless it is told otherwise.
		plain := s.Do(t, Request{Path: "/go/v1/" + address[1], Header: http.Header{"Accept-Encoding": {"identity"}}}).Want(t, http.StatusOK)
		equal(t, "whether "+address[1]+" is the same with gzip", s.Visit(t, "go/v1/"+address[1]).Body == plain.Body, true)
	}
	s.Visit(t, "go/v1/docs/").WantRedirect(t, "../docs")
}
