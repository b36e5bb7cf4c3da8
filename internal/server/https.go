package server

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"hop/internal/https"
)

// certificates is the operator's, or those from an authority.
type certificates interface {
	Certificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
	Ends() map[string]time.Time
}

const challengePath = "/.well-known/acme-challenge/"

func (s *Settings) checkHTTPS() error {
	switch {
	case (s.TLSCert == "") != (s.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case s.HTTPS == "" && (s.TLSCert != "" || s.ACMEEmail != ""):
		return errors.New("--tls-cert and --acme-email need --https, such as --https :443")
	case s.HTTPS == "":
	case !strings.HasPrefix(strings.ToLower(s.BaseURL), "https://"):
		return errors.New("--https needs a --base-url that starts with https://")
	case !isWebURL(s.ACMEDirectory) || !strings.HasPrefix(s.ACMEDirectory, "https:"):
		return errors.New("--acme-directory takes an https URL")
	}
	return nil
}

// startHTTPS returns what the secure listener is to speak.
func (n *node) startHTTPS(ctx context.Context, plain, secure net.Addr) (*tls.Config, error) {
	if n.settings.TLSCert != "" {
		own, err := https.ReadOwn(n.settings.TLSCert, n.settings.TLSKey)
		if err != nil {
			return nil, err
		}
		n.every(ctx, sweepInterval, func(context.Context) {
			if err := own.Reload(); err != nil {
				slog.Warn("the certificate stays as it was", "error", err)
			}
		})
		n.certificates = own
	} else {
		automatic := https.NewAutomatic(n.store, https.Authority{
			Directory: n.settings.ACMEDirectory, Email: n.settings.ACMEEmail, Plain: plain.(*net.TCPAddr), Secure: secure.(*net.TCPAddr),
		})
		n.atStop(automatic.Close)
		lasting, served := context.WithoutCancel(ctx), n.domains.Latest()
		automatic.Serve(lasting, served.All)
		n.every(ctx, followInterval, func(context.Context) {
			if latest := n.domains.Latest(); latest != served {
				served = latest
				automatic.Serve(lasting, served.All)
			}
		})
		n.certificates = automatic
	}
	n.gauges("hop_certificate_expiry_seconds", "Time until a certificate ends; 0 for a domain that has none.", "host", func(report func(string, float64)) {
		for host, end := range n.certificates.Ends() {
			report(host, max(time.Until(end).Seconds(), 0))
		}
	})
	return &tls.Config{GetCertificate: n.certificates.Certificate, NextProtos: []string{"http/1.1", https.ChallengeProtocol}}, nil
}

// toHTTPS is the plain listener of a node that has a secure one. It still serves what
// cannot go by a domain's name: checks of this very node, and the API on this machine.
func (n *node) toHTTPS(serve fasthttp.RequestHandler) fasthttp.RequestHandler {
	return func(ctx *fasthttp.RequestCtx) {
		domain, path := n.domains.Latest().Serving(ctx.Host()), ctx.URI().PathOriginal()
		first, _, _ := bytes.Cut(domain.Local(path), []byte("/"))
		challenges, automatic := n.certificates.(http.Handler)
		switch route := string(first); {
		case automatic && bytes.HasPrefix(path, []byte(challengePath)):
			bridge(ctx, challenges, path[1:], n.settings.visitors.Read(ctx).Address)
		case !domain.Secure(), domain.Removed, route == "healthz", route == "readyz", route == "metrics", route == "v1" && ctx.RemoteIP().IsLoopback():
			serve(ctx)
		default:
			location := strings.TrimSuffix(domain.URL, domain.Path) + "/" + strings.TrimPrefix(string(path), "/")
			if query := ctx.URI().QueryString(); len(query) > 0 {
				location += "?" + string(query)
			}
			ctx.Response.Header.Set("Location", location)
			ctx.SetStatusCode(http.StatusPermanentRedirect)
		}
	}
}

// secureConn does its handshake at the first read, within the time for a request.
type secureConn struct {
	net.Conn
	heard bool
}

func (c *secureConn) Read(p []byte) (int, error) {
	c.heard = true
	return c.Conn.Read(p)
}

// Write sends no refusal to a connection that is one too many. The loop that accepts would wait for its handshake.
func (c *secureConn) Write(p []byte) (int, error) {
	if !c.heard {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(p)
}
