package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := testbed.FreeAddress()
	must(t, err)
	return address
}

// overTLS returns the server at an address as a client sees it who asks for a host, and trusts some PEM.
func overTLS(address, host, trusted string) *Server {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(trusted))
	client := newClient()
	client.Transport = &http.Transport{
		DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
	return &Server{URL: "https://" + host, Key: chosenKey, client: client}
}

// serial returns that of the certificate which the client accepts, or "".
func (s *Server) serial() string {
	response, err := s.client.Get(s.URL + "/healthz")
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	return response.TLS.PeerCertificates[0].SerialNumber.String()
}

func (s *Server) awaitCertificate(t *testing.T, otherThan string) (serial string) {
	t.Helper()
	poll(t, "there is a new certificate for "+s.URL, func() bool { serial = s.serial(); return serial != "" && serial != otherThan })
	return serial
}

// authority is Pebble, with the root of its certificates.
type authority struct {
	*testbed.Pebble
	root string
}

func newAuthority(t *testing.T, plain, secure string, lifetime time.Duration) authority {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE works on Linux")
	}
	p := testbed.NewPebble(t, plain, secure, lifetime)
	trust, err := os.ReadFile(p.Trust)
	must(t, err)
	address, path, _ := strings.Cut(strings.TrimPrefix(p.Root, "https://"), "/")
	return authority{p, overTLS(address, "localhost", string(trust)).Visit(t, path).Want(t, http.StatusOK).Body}
}

func (a authority) start(t *testing.T, plain, secure string, flags ...string) *Server {
	t.Helper()
	return Start(t, Config{
		Listen: plain, Env: Env{"SSL_CERT_FILE=" + a.Trust, "HOP_ADMIN_KEY=" + chosenKey},
		Flags: append([]string{"--https", secure, "--base-url", "https://go.example.com", "--acme-directory", a.Directory}, flags...),
	})
}

func (a authority) issued() int { return a.Printed("Issued certificate serial") }

func TestShortDomainsAndNoOthersGetCertificates(t *testing.T) {
	drill(t)
	plain, secure := freeAddress(t), freeAddress(t)
	ca := newAuthority(t, plain, secure, 24*time.Hour)
	s := ca.start(t, plain, secure)
	usual, brand := overTLS(secure, "go.example.com", ca.root), overTLS(secure, "brand.example.com", ca.root)
	serial := usual.awaitCertificate(t, "")
	code := usual.Create(t, NewLink{URL: page}).Code
	usual.Visit(t, code).WantRedirect(t, page)
	equal(t, "the certificate of a name that is no short domain", brand.serial(), "")

	s.AddDomain(t, NewDomain{Host: "http://plain.example.com"})
	s.AddDomain(t, NewDomain{Host: "brand.example.com"})
	brand.awaitCertificate(t, "")
	for host, want := range map[string]string{"Brand.example.com:80": "https://brand.example.com", "elsewhere.example": "https://go.example.com"} {
		moved := s.VisitAt(t, host, "/a%2Fb?q=1+2").Want(t, http.StatusPermanentRedirect)
		equal(t, "where plain HTTP leads", moved.Header.Get("Location"), want+"//a%2Fb?q=1+2")
	}
	s.VisitAt(t, "plain.example.com", code).Want(t, http.StatusNotFound)
	s.Visit(t, "readyz").Want(t, http.StatusOK)
	s.Visit(t, "admin/").Want(t, http.StatusPermanentRedirect)
	if left := s.Metric(t, `hop_certificate_expiry_seconds{host="brand.example.com"}`); left < 23*3600 || left > 24*3600 {
		t.Errorf("%v seconds are left, want about a day", left)
	}
	s.API(t, http.MethodDelete, "/v1/domains/brand.example.com", "").Want(t, http.StatusNoContent)
	poll(t, "a removed domain has no certificate", func() bool { return brand.serial() == "" })
	equal(t, "the certificates that were issued", ca.issued(), 2)

	ca.Kill()
	s.Restart(t)
	equal(t, "the certificate after a restart", usual.serial(), serial)
}

func TestCertificatesAreRenewed(t *testing.T) {
	drill(t)
	plain, secure := freeAddress(t), freeAddress(t)
	ca := newAuthority(t, plain, secure, 14*time.Second)
	ca.start(t, plain, secure)
	visitor := overTLS(secure, "go.example.com", ca.root)
	visitor.awaitCertificate(t, visitor.awaitCertificate(t, ""))
}

func TestNodesShareCertificatesAndChallenges(t *testing.T) {
	drill(t)
	p, database := ownDatabase(t)
	plains, secures := []string{freeAddress(t), freeAddress(t)}, []string{freeAddress(t), freeAddress(t)}
	// Whichever node asks, one of the two kinds of challenge goes to the other.
	ca := newAuthority(t, plains[0], secures[1], 24*time.Hour)
	ca.Pause()
	nodes := []*Server{ca.start(t, plains[0], secures[0], "--database", database), ca.start(t, plains[1], secures[1], "--database", database, "--role", "redirect")}
	ca.Resume()
	hosts := []string{"go.example.com", "a.example.com", "b.example.com", "c.example.com"}
	for _, host := range hosts[1:] {
		nodes[0].AddDomain(t, NewDomain{Host: host})
	}
	for _, host := range hosts {
		equal(t, "the other node's certificate", overTLS(secures[1], host, ca.root).awaitCertificate(t, ""), overTLS(secures[0], host, ca.root).awaitCertificate(t, ""))
	}
	equal(t, "the certificates that were issued", ca.issued(), len(hosts))
	equal(t, "challenges that failed", ca.Printed("set INVALID"), 0)

	p.Kill()
	overTLS(secures[1], hosts[0], ca.root).Visit(t, "healthz").Want(t, http.StatusOK)
}

// ownCertificate returns the flags that serve https://localhost with a certificate and its key.
func ownCertificate(t *testing.T, pem string) []string {
	t.Helper()
	file := savedFile(t, pem)
	return []string{"--https", freeAddress(t), "--base-url", "https://localhost", "--tls-cert", file, "--tls-key", file}
}

func TestOwnCertificateIsServedAndReplaced(t *testing.T) {
	t.Parallel()
	first, err := testbed.SelfSigned()
	must(t, err)
	second, err := testbed.SelfSigned()
	must(t, err)
	flags := ownCertificate(t, "\ufeff"+strings.ReplaceAll(string(first), "\n", "\r\n"))
	secure, file := flags[1], flags[5]
	s := Start(t, Config{Flags: flags})
	short := strings.TrimSpace(s.CLI(t, "add", page).OK(t))
	visitor := overTLS(secure, "localhost", string(first)+string(second))
	visitor.Visit(t, strings.TrimPrefix(short, "https://localhost/")).WantRedirect(t, page)
	serial := visitor.serial()
	must(t, os.WriteFile(file, second, 0o600))
	visitor.awaitCertificate(t, serial)

	t.Log("a stop does not wait for an idle connection")
	visitor.client.Transport.(*http.Transport).DisableKeepAlives = false
	visitor.serial()
	s.Stop(t)

	must(t, os.WriteFile(file, []byte("no PEM"), 0o600))
	WantRefusal(t, Config{Flags: flags}, "in PEM")
	contains(t, "the diagnosis", Run(t, nil, append([]string{"doctor", "--data", s.Data}, flags...)...).Stdout, "in PEM")
	WantRefusal(t, Config{Flags: flags[:2]}, "--base-url that starts with https://")
	WantRefusal(t, Config{Flags: flags[2:]}, "need --https")
}
