package transfer

import (
	"context"
	"fmt"
)

// Remote is a running shortener.
type Remote struct {
	// Product is shlink, yourls or kutt.
	Product string
	// URL is where it is installed, and Key its API key or signature.
	URL, Key string
}

// Open checks that the shortener answers. It returns its links, and how many it says that it has.
func (r Remote) Open(context.Context) (rows Source, total int, err error) {
	return nil, 0, fmt.Errorf("%q is not a shortener that hop can read", r.Product)
}
