package e2e

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestFloodOfBatchesLeavesOthersTheirTurn(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		// In one queue, so many links would keep any other write past its deadline.
		senders, size := 200, 1000
		if raceDetector() {
			senders, size = 8, 10 // it slows the database by far more than a write's deadline allows for
		}
		flooder, _ := s.Tenant(t)
		other, _ := s.Tenant(t)
		links := other.CreateAll(t, numbered(50)...)

		flooding, stop := context.WithTimeout(t.Context(), patience)
		var flood sync.WaitGroup
		defer func() {
			stop()
			s.Kill(t) // rather than wait for the batches that are under way
			flood.Wait()
		}()
		var stored atomic.Int64
		batch := flooder.BatchRequest("", numbered(size)...)
		for range senders {
			flood.Go(func() {
				for flooding.Err() == nil {
					switch r, err := s.Try(batch); {
					case flooding.Err() != nil:
					case r.Status == http.StatusOK:
						stored.Add(1)
					case err != nil || r.Header.Get("Retry-After") == "":
						t.Errorf("a batch got neither its links nor a time to retry: %d %.200s %v", r.Status, r.Body, err)
						return
					}
				}
			})
		}
		eventually(t, "the flood has begun", func() bool { return stored.Load() > 0 })

		for i, start := 0, time.Now(); i < 3 || time.Since(start) < time.Second; i++ {
			target := fmt.Sprint(otherPage, "/", i)
			code := other.Create(t, NewLink{URL: page}).Code
			s.Visit(t, code).WantRedirect(t, page)
			other.Edit(t, code, Patch{URL: target})
			s.Visit(t, code).WantRedirect(t, target)
			other.Delete(t, code)
			s.Visit(t, code).Want(t, http.StatusGone)
			s.Visit(t, fmt.Sprint("missing-", i)).Want(t, http.StatusNotFound)
			for _, l := range links {
				s.Visit(t, l.Code).WantRedirect(t, l.URL)
			}
		}
	}, "--key-rate-limit=0", "--address-rate-limit=0")
}
