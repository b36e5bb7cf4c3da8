package redirect

import (
	"strconv"
	"time"
)

// letShare lets shared caches keep a redirect that is the same for everybody. Browsers keep it no longer than otherwise.
func (h *Handler) letShare(v *visit) {
	seconds := int64(h.CDNTTL / time.Second)
	if v.route.ExpiresAt != 0 {
		// A cache that counts in whole seconds can be one late.
		seconds = min(seconds, int64(v.route.ExpiresAt-v.now)/1000-1)
	}
	if seconds <= 0 {
		return
	}
	browsers := "0"
	if v.route.Permanent() {
		browsers = permanentSeconds
	}
	var buffer [64]byte
	value := append(append(append(buffer[:0], "public, max-age="...), browsers...), ", s-maxage="...)
	v.Response.Header.SetCanonical(cacheControl, strconv.AppendInt(value, seconds, 10))
}
