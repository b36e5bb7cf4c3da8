// Package https supplies certificates: the operator's own, or one for each short
// domain from an ACME authority.
package https

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddyserver/certmagic"
	"go.uber.org/zap"

	"hop/internal/link"
	"hop/internal/pace"
	"hop/internal/store"
)

// Authority says where certificates come from, and where its challenges arrive.
type Authority struct {
	Directory, Email string
	// Plain and Secure are the node's listeners.
	Plain, Secure *net.TCPAddr
}

// Automatic gets and renews certificates. It is safe for concurrent use.
type Automatic struct {
	cache   *certmagic.Cache
	config  *certmagic.Config
	issuer  *certmagic.ACMEIssuer
	working sync.WaitGroup

	mu    sync.RWMutex // guards hosts
	hosts map[string]*host
}

// host is a name that is to have a certificate.
type host struct {
	// ready is closed once it has one.
	ready  chan struct{}
	giveUp context.CancelFunc
}

const (
	renewalCheck = 10 * time.Second
	// firstWait is how long a visitor waits for a certificate that is on its way.
	firstWait = 5 * time.Second
)

// NewAutomatic returns an Automatic without hosts.
func NewAutomatic(db *store.Store, authority Authority) *Automatic {
	a, log := &Automatic{hosts: map[string]*host{}}, zap.New(logCore{zap.WarnLevel})
	made := make(chan struct{})
	defer close(made)
	a.cache = certmagic.NewCache(certmagic.CacheOptions{
		GetConfigForCert:   func(certmagic.Certificate) (*certmagic.Config, error) { <-made; return a.config, nil },
		RenewCheckInterval: renewalCheck, Logger: log,
	})
	a.config = certmagic.New(a.cache, certmagic.Config{Storage: newStorage(db), Logger: log, OCSP: certmagic.OCSPConfig{DisableStapling: true}})
	a.issuer = certmagic.NewACMEIssuer(a.config, certmagic.ACMEIssuer{
		CA: authority.Directory, Email: authority.Email, Agreed: true, Logger: log,
		// certmagic finds these ports in use, and leaves the answers to hop.
		ListenHost: authority.Secure.IP.String(), AltHTTPPort: authority.Plain.Port, AltTLSALPNPort: authority.Secure.Port,
		DisableHTTPChallenge: authority.Plain.IP.IsLoopback() && !authority.Secure.IP.IsLoopback(),
	})
	a.config.Issuers = []certmagic.Issuer{a.issuer}
	return a
}

// Serve sets the domains: those with https URLs get certificates, and no others keep theirs.
func (a *Automatic) Serve(ctx context.Context, domains []*link.Domain) {
	a.mu.Lock()
	defer a.mu.Unlock()
	old := a.hosts
	a.hosts = map[string]*host{}
	for _, d := range domains {
		if d.Removed || !d.Secure() {
			continue
		}
		h := old[d.Host]
		if delete(old, d.Host); h == nil {
			ctx, cancel := context.WithCancel(ctx)
			h = &host{make(chan struct{}), cancel}
			a.working.Go(func() { a.keep(ctx, d.Host, h) })
		}
		a.hosts[d.Host] = h
	}
	for _, h := range old {
		h.giveUp()
	}
}

// keep has a name's certificate in the cache, which renews it, until ctx ends.
func (a *Automatic) keep(ctx context.Context, name string, h *host) {
	for pause := time.Second; ; pause = min(2*pause, time.Hour) {
		err := a.load(ctx, name)
		if err == nil {
			close(h.ready)
			break
		}
		if ctx.Err() == nil {
			slog.Error("a domain has no certificate yet; check its DNS, and that ports 80 or 443 reach hop", "host", name, "error", err)
		}
		if !pace.Sleep(ctx, pause) {
			return
		}
	}
	if <-ctx.Done(); a.host(name) == nil {
		a.cache.RemoveManaged([]certmagic.SubjectIssuer{{Subject: name}})
	}
}

// load takes the stored certificate if there is one. The calls named Async wait, but try again by themselves.
func (a *Automatic) load(ctx context.Context, name string) error {
	if err := a.config.ObtainCertAsync(ctx, name); err != nil {
		return err
	}
	certificate, err := a.config.CacheManagedCertificate(ctx, name)
	if err == nil && certificate.Expired() {
		a.cache.Remove([]string{certificate.Hash()})
		if err = a.config.RenewCertAsync(ctx, name, false); err == nil {
			certificate, err = a.config.CacheManagedCertificate(ctx, name)
		}
	}
	if err == nil {
		slog.Info("a certificate is in use", "host", name, "until", certificate.Leaf.NotAfter)
	}
	return err
}

func (a *Automatic) host(name string) *host {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.hosts[strings.TrimSuffix(strings.ToLower(name), ".")]
}

// ChallengeProtocol is that of a TLS-ALPN-01 challenge.
const ChallengeProtocol = "acme-tls/1"

var errUnknownHost = errors.New("this is no short domain")

// Certificate is for tls.Config. It asks the database only to answer a challenge.
func (a *Automatic) Certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if hello.ServerName != "" && slices.Equal(hello.SupportedProtos, []string{ChallengeProtocol}) {
		// The node that has asked for it may know of a domain before this one does.
		return a.config.GetCertificate(hello)
	}
	h := a.host(hello.ServerName)
	if h == nil {
		return nil, errUnknownHost
	}
	select {
	case <-h.ready:
	case <-time.After(firstWait):
	}
	return a.config.GetCertificate(hello)
}

// ServeHTTP answers an HTTP-01 challenge, whichever node has asked for it.
func (a *Automatic) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !a.issuer.HandleHTTPChallenge(w, r) {
		http.NotFound(w, r)
	}
}

// Ends returns when each host's certificate ends, or the zero time if it has none.
func (a *Automatic) Ends() map[string]time.Time {
	a.mu.RLock()
	defer a.mu.RUnlock()
	ends := map[string]time.Time{}
	for name := range a.hosts {
		ends[name] = time.Time{}
		for _, c := range a.cache.AllMatchingCertificates(name) {
			if c.Leaf.NotAfter.After(ends[name]) {
				ends[name] = c.Leaf.NotAfter
			}
		}
	}
	return ends
}

// Close gives up what is under way, and its locks.
func (a *Automatic) Close() {
	a.Serve(context.Background(), nil)
	a.working.Wait()
	a.cache.Stop()
}
