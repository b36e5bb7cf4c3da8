package testbed

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/miekg/dns"
)

// SelfSigned returns a new certificate for localhost and 127.0.0.1, followed by its key, in PEM.
func SelfSigned() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(90 * 24 * time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), errors.Join(err, keyErr)
}

// Pebble is Let's Encrypt's certificate authority for tests. To it every name is 127.0.0.1.
type Pebble struct {
	*Server
	// Directory is its URL, and Root that of the root of what it issues.
	Directory, Root string
	// Trust is the file with the certificate that it serves those with.
	Trust string
}

// NewPebble starts an authority that sends its challenges to two addresses, and issues for a lifetime.
func NewPebble(t T, plain, secure string, lifetime time.Duration) *Pebble {
	t.Helper()
	program := Program(t, "Pebble (github.com/letsencrypt/pebble/v2/cmd/pebble)", "pebble")
	s, err := newServer("pebble", Options{})
	check(t, err)
	management, err := FreeAddress()
	check(t, err)
	own, err := SelfSigned()
	check(t, err)
	s.command = []string{
		"env", "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "PEBBLE_AUTHZREUSE=0",
		program, "-config", "pebble.json", "-dnsserver", resolveToLoopback(t),
	}
	// It opens its two ports in either order.
	s.ready = func() error { return errors.Join(accepts(s.Address), accepts(management)) }
	check(t, s.launch(func() error {
		return errors.Join(s.write("own.pem", string(own)), s.write("pebble.json", fmt.Sprintf(`{"pebble": {
			"listenAddress": %q, "managementListenAddress": %q, "certificate": "own.pem", "privateKey": "own.pem",
			"httpPort": %s, "tlsPort": %s, "retryAfter": {"authz": 1, "order": 1}, "profiles": {"default": {"validityPeriod": %.0f}}}}`,
			s.Address, management, portOf(plain), portOf(secure), lifetime.Seconds())))
	}))
	adopt(t, s)
	return &Pebble{s, "https://" + s.Address + "/dir", "https://" + management + "/roots/0", s.path("own.pem")}
}

// resolveToLoopback returns the address of a name server.
func resolveToLoopback(t T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		_ = dns.ActivateAndServe(l, nil, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
			answer := new(dns.Msg).SetReply(query)
			if q := query.Question[0]; q.Qtype == dns.TypeA {
				answer.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: q.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(127, 0, 0, 1)}}
			}
			_ = w.WriteMsg(answer)
		}))
	}()
	return l.Addr().String()
}
