package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// maxPage is what a page may weigh, without its style and script.
const maxPage = 120_000

// signIn sets the console up, unless an earlier run has, and keeps the session.
func (s *server) signIn(ctx context.Context) error {
	greeting, err := os.ReadFile(s.greeting.Name())
	if err != nil {
		return err
	}
	path, form := "/admin/signin", "do=signin"
	if setup := regexp.MustCompile(`/admin/join\S+`).Find(greeting); setup != nil {
		path, form = string(setup), "do=join&name=Benchmark"
	}
	header, _, err := s.send(ctx, path, form+"&email=bench@example.com&password="+adminKey)
	s.session, _, _ = strings.Cut(header.Get("Set-Cookie"), ";")
	return err
}

func (s *server) openPage(ctx context.Context, page string) error {
	_, body, err := s.get(ctx, "/admin/w/1/"+page)
	if err == nil && (len(body) > maxPage || !bytes.Contains(body, []byte("</html>")) || bytes.Contains(body, []byte(`role="alert"`))) {
		err = fmt.Errorf("the page has %d bytes, or an error", len(body))
	}
	return err
}
