package valkey

import (
	"crypto/x509"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestACertificateMayNameTheURLsHostOrTheMember(t *testing.T) {
	// Its certificate is for example.com and 127.0.0.1.
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	address := server.Listener.Addr().String()
	byName := strings.Replace(address, "127.0.0.1", "localhost", 1)
	for _, c := range []struct {
		host, member string
		valid        bool
	}{{"example.com", byName, true}, {"sentinel.example", address, true}, {"sentinel.example", byName, false}} {
		options, err := parseOptions("rediss://" + c.host + "?master_set=hop")
		if err != nil {
			t.Fatal(err)
		}
		options.TLSConfig.RootCAs = x509.NewCertPool()
		options.TLSConfig.RootCAs.AddCert(server.Certificate())
		conn, err := options.DialCtxFn(t.Context(), c.member, &options.Dialer, options.TLSConfig)
		if (err == nil) != c.valid {
			t.Errorf("%s through %s gives %v", c.member, c.host, err)
		}
		if err == nil {
			_ = conn.Close()
		}
	}
}
