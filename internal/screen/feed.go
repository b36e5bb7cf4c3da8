package screen

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hop/internal/pace"
)

const (
	fetchTimeout = 5 * time.Minute
	// feedRetry is the longest wait after a failed refresh.
	feedRetry = 5 * time.Minute
)

// Feed is a subscription to a list of harmful hosts and URLs.
type Feed struct {
	// address is a file or a URL. It can hold a secret.
	address string
	// copy is the file with the last good list.
	copy string
	list atomic.Pointer[list]

	mu     sync.Mutex // guards status
	status FeedStatus
}

// FeedStatus is how a feed stands on this node.
type FeedStatus struct {
	Name      string     `json:"name" doc:"Its number in the setting, and its file or host."`
	Entries   int        `json:"entries"`
	UpdatedAt *time.Time `json:"updatedAt" doc:"When it was last read without fault."`
	Error     string     `json:"error,omitempty" doc:"Why the latest refresh failed. The last good list stays in use."`
}

// OpenFeeds loads the last good lists from a folder, and reads the feeds that are files.
func OpenFeeds(ctx context.Context, addresses []string, dir string) (feeds []*Feed, err error) {
	for i, address := range addresses {
		f := &Feed{address: address, copy: filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(address)))[:16])}
		if err := f.name(i + 1); err != nil {
			return nil, err
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		if f.remote() {
			f.restore()
		} else if err := f.Refresh(ctx); err != nil && !f.restore() {
			return nil, fmt.Errorf("--feeds: %s: %w", address, err)
		}
		feeds = append(feeds, f)
	}
	return feeds, nil
}

// CheckFeed reads a feed that is a file, and keeps nothing. Of a URL it checks only the form.
func CheckFeed(number int, address string) error {
	f := &Feed{address: address}
	if err := f.name(number); err != nil || f.remote() {
		return err
	}
	file, err := os.Open(address)
	if err == nil {
		defer file.Close()
		_, err = readList(file)
	}
	if err != nil {
		return fmt.Errorf("--feeds: %s: %w", address, err)
	}
	return nil
}

// name gives the feed a name that holds no secret.
func (f *Feed) name(number int) error {
	name := f.address
	if f.remote() {
		u, err := url.Parse(f.address)
		if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
			return fmt.Errorf("--feeds: number %d is neither a file nor an http or https URL", number)
		}
		name = u.Host
	}
	f.status.Name = fmt.Sprintf("%d: %s", number, name)
	return nil
}

func (f *Feed) remote() bool { return strings.Contains(f.address, "://") }

// Status returns how the feed stands.
func (f *Feed) Status() FeedStatus {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status
}

func (f *Feed) use(l *list, at time.Time) {
	f.list.Store(l)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.status.Entries, f.status.UpdatedAt = l.entries, new(at.UTC())
}

func (f *Feed) restore() bool {
	file, err := os.Open(f.copy)
	if err != nil {
		return false
	}
	defer file.Close()
	info, statErr := file.Stat()
	l, err := readList(file)
	if err != nil || statErr != nil {
		return false
	}
	f.use(l, info.ModTime())
	return true
}

// Follow refreshes the feed whenever its list is as old as the interval, until ctx ends.
func (f *Feed) Follow(ctx context.Context, interval time.Duration) {
	var pause time.Duration
	if at := f.Status().UpdatedAt; at != nil {
		pause = interval - time.Since(*at)
	}
	for pace.Sleep(ctx, pause) {
		if pause = interval; f.Refresh(ctx) != nil {
			pause = min(interval, feedRetry)
		}
	}
}

// Refresh reads the feed, and keeps the list that it has unless the new one is good.
func (f *Feed) Refresh(ctx context.Context) error {
	err := f.refresh(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.status.Error = ""; err != nil && ctx.Err() == nil {
		f.status.Error = err.Error()
		slog.Warn("a feed could not be refreshed, so its last good list stays in use", "feed", f.status.Name, "error", err)
	}
	return err
}

func (f *Feed) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	body, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	defer pace.Aside()()
	next, err := os.OpenFile(f.copy+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	l, err := readList(io.TeeReader(body, next))
	if err = errors.Join(err, next.Sync(), next.Close()); err != nil {
		return err
	}
	f.use(l, time.Now())
	if l.unread > 0 {
		slog.Info("some lines of a feed are neither hosts nor URLs", "feed", f.Status().Name, "lines", l.unread, "first", l.firstUnread)
	}
	return os.Rename(next.Name(), f.copy)
}

func (f *Feed) open(ctx context.Context) (io.ReadCloser, error) {
	if !f.remote() {
		return os.Open(f.address)
	}
	response, err := send(ctx, http.MethodGet, f.address, nil, nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}
