package https

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddyserver/certmagic"
	"golang.org/x/time/rate"

	"hop/internal/link"
	"hop/internal/pace"
	"hop/internal/store"
)

// lockLife is how long a lock outlasts its holder, who renews it meanwhile.
const lockLife = 90 * time.Second

// storage is certmagic's files in the database, where every node finds them.
type storage struct {
	db *store.Store
	// challenges bounds the reads that anybody can cause.
	challenges *rate.Limiter

	mu sync.Mutex // guards releases
	// releases has a function for each lock that is held.
	releases map[string]func(context.Context) error
}

func newStorage(db *store.Store) *storage {
	return &storage{db: db, challenges: rate.NewLimiter(50, 200), releases: map[string]func(context.Context) error{}}
}

func (s *storage) Store(ctx context.Context, path string, data []byte) error {
	return s.db.PutCertificateFile(ctx, path, data)
}

func (s *storage) Delete(ctx context.Context, path string) error {
	return s.db.DeleteCertificateFiles(ctx, path)
}

func (s *storage) files(ctx context.Context, path string) ([]store.CertificateFile, error) {
	if strings.Contains(path, "/challenge_tokens/") && !s.challenges.Allow() {
		return nil, errors.New("too many challenges are being asked for")
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	files, err := s.db.CertificateFiles(ctx, path)
	if err == nil && len(files) == 0 {
		err = fs.ErrNotExist
	}
	return files, err
}

func (s *storage) Load(ctx context.Context, path string) ([]byte, error) {
	files, err := s.files(ctx, path)
	if err != nil {
		return nil, err
	}
	return files[0].Data, nil
}

// Exists errs towards yes, or an outage would have a certificate issued again.
func (s *storage) Exists(ctx context.Context, path string) bool {
	_, err := s.files(ctx, path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (s *storage) Stat(ctx context.Context, path string) (certmagic.KeyInfo, error) {
	files, err := s.files(ctx, path)
	if err != nil {
		return certmagic.KeyInfo{}, err
	}
	return certmagic.KeyInfo{Key: path, Modified: files[0].At.UTC(), Size: int64(len(files[0].Data)), IsTerminal: files[0].Path == path}, nil
}

func (s *storage) List(ctx context.Context, folder string, recursive bool) (paths []string, err error) {
	files, err := s.files(ctx, folder)
	for _, f := range files {
		if rest, ok := strings.CutPrefix(f.Path, folder+"/"); ok {
			if !recursive {
				rest, _, _ = strings.Cut(rest, "/")
			}
			paths = append(paths, folder+"/"+rest)
		}
	}
	return slices.Compact(paths), err
}

func (s *storage) Lock(ctx context.Context, name string) error {
	path, holder := "locks/"+name, []byte(rand.Text())
	claim := func(ctx context.Context) (bool, error) {
		return s.db.ClaimCertificateFile(ctx, path, holder, link.Now().Add(-lockLife))
	}
	for pause := 100 * time.Millisecond; ; pause = min(pause*3/2, lockLife/3) {
		if held, err := claim(ctx); err != nil {
			return err
		} else if held {
			break
		}
		if !pace.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
	holding, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for pace.Sleep(holding, lockLife/4) {
			_, _ = claim(holding) // at worst two nodes each get a certificate
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.releases[name] = func(ctx context.Context) error {
		stop()
		renewing.Wait()
		return s.db.ReleaseCertificateFile(context.WithoutCancel(ctx), path, holder)
	}
	return nil
}

func (s *storage) Unlock(ctx context.Context, name string) error {
	s.mu.Lock()
	release := s.releases[name]
	delete(s.releases, name)
	s.mu.Unlock()
	if release == nil {
		return nil
	}
	return release(ctx)
}
