package server

import (
	"io"
	"net/http"
	"os"
	"testing"
	"time"
)

func TestAHandlerCanMoveItsReadDeadline(t *testing.T) {
	failures := make(chan error, 1)
	c := bridged(t, func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
		if r.URL.Path == "/later" {
			_ = control.SetReadDeadline(time.Now().Add(hangLimit))
		}
		_, err := io.Copy(io.Discard, r.Body)
		failures <- err
	})
	const rest = " HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n"
	c.send("POST /later" + rest)
	time.Sleep(200 * time.Millisecond)
	c.send("0\r\n\r\n")
	must(t, receive(t, failures))
	c.whole(200)

	start := time.Now()
	c.send("POST /sooner" + rest)
	if err := receive(t, failures); !os.IsTimeout(err) || time.Since(start) > readTimeout/2 {
		t.Errorf("a stalled body ended with %v after %v", err, time.Since(start))
	}
}
