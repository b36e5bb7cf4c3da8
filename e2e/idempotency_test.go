package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestG3ParallelRetriesGiveOneLink(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	for _, l := range []NewLink{{URL: page, IdempotencyKey: "code"}, {URL: page, Alias: "once", IdempotencyKey: "alias"}} {
		answers := together(t, 30, func(int) (Response, error) { return s.Try(s.CreateRequest(l)) })
		code := answers[0].WantLink(t, http.StatusCreated).Code
		for _, r := range answers {
			equal(t, "code", r.WantLink(t, http.StatusCreated).Code, code)
		}
		s.Visit(t, code).WantRedirect(t, page)
	}
	equal(t, "the number of stored links", s.storedLinks(t), 2)
}

func TestG3RetryAfterKillGivesTheSameLink(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	request := NewLink{URL: page, Title: "Once", IdempotencyKey: "key"}
	first := s.Create(t, request)
	s.Kill(t)
	s.Restart(t)
	again := s.Create(t, request)
	equal(t, "code", again.Code, first.Code)
	equal(t, "createdAt", again.CreatedAt, first.CreatedAt)
	equal(t, "the number of stored links", s.storedLinks(t), 1)
}

func TestG3KeyBelongsToOneRequest(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	request := NewLink{URL: page, Alias: "first", IdempotencyKey: "key"}
	s.Create(t, request)

	other := s.CreateRequest(NewLink{URL: otherPage, Alias: "second", IdempotencyKey: "key"})
	s.Do(t, other).WantProblem(t, http.StatusUnprocessableEntity, "idempotency-key-reused")
	s.Visit(t, "second").Want(t, http.StatusNotFound)

	rearranged := s.CreateRequest(request)
	rearranged.Body = `{ "alias": "first", "url": "` + page + `" }`
	equal(t, "code", s.Do(t, rearranged).WantLink(t, http.StatusCreated).Code, "first")

	// A refused request leaves its key free for the corrected one.
	s.Do(t, s.CreateRequest(NewLink{URL: page, Alias: "first", IdempotencyKey: "new"})).Want(t, http.StatusConflict)
	equal(t, "code", s.Create(t, NewLink{URL: page, Alias: "third", IdempotencyKey: "new"}).Code, "third")

	tooLong := s.CreateRequest(NewLink{URL: page, IdempotencyKey: strings.Repeat("k", 256)})
	contains(t, "detail", s.Do(t, tooLong).WantProblem(t, http.StatusBadRequest, "invalid").Detail, "255")
}
