package https

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Own is the operator's certificate, for every host. It is safe for concurrent use.
type Own struct {
	chainFile, keyFile string
	current            atomic.Pointer[tls.Certificate]
}

// ReadOwn reads two PEM files, which may be the same.
func ReadOwn(chainFile, keyFile string) (*Own, error) {
	o := &Own{chainFile: chainFile, keyFile: keyFile}
	return o, o.Reload()
}

// Reload reads the files again. After an error the certificate stays as it was.
func (o *Own) Reload() error {
	certificate, err := readPair(o.chainFile, o.keyFile)
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key must be a certificate with its chain and its unencrypted key, in PEM: %w", err)
	}
	o.current.Store(&certificate)
	return nil
}

// Certificate is for tls.Config.
func (o *Own) Certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return o.current.Load(), nil
}

// Ends returns when the certificate ends, for the host "*".
func (o *Own) Ends() map[string]time.Time {
	return map[string]time.Time{"*": o.current.Load().Leaf.NotAfter}
}

// maxPEM is far more than any chain takes.
const maxPEM = 1 << 20

func readPair(chainFile, keyFile string) (tls.Certificate, error) {
	chain, chainErr := readText(chainFile)
	key, keyErr := readText(keyFile)
	if err := cmp.Or(chainErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(chain, key)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readText also takes a file that was saved with a byte order mark, or whose lines end in CR alone.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxPEM+1))
	if len(text) > maxPEM {
		err = fmt.Errorf("%s is larger than 1 MiB", path)
	}
	return []byte(lineEnds.Replace(string(text))), err
}
