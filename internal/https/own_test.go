package https

import (
	"bytes"
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"hop/internal/testbed"
)

func TestOwnCertificateIsReadHoweverItWasSaved(t *testing.T) {
	clean, err := testbed.SelfSigned()
	if err != nil {
		t.Fatal(err)
	}
	want, err := tls.X509KeyPair(clean, clean)
	if err != nil {
		t.Fatal(err)
	}
	ending := func(end string) string { return strings.ReplaceAll(string(clean), "\n", end) }
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(ending("\r"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"LF": ending("\n"), "CRLF": ending("\r\n"), "CR": ending("\r"), "UTF-16 with CR": wide} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "own.pem")
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			own, err := ReadOwn(file, file)
			if err != nil {
				t.Fatal(err)
			}
			if got, _ := own.Certificate(nil); !bytes.Equal(got.Leaf.Raw, want.Leaf.Raw) {
				t.Error("the certificate differs from that of the clean file")
			}
		})
	}
}
