package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"
)

// Conn is a TCP connection, for what an HTTP client would not send.
type Conn struct {
	net.Conn
	in *bufio.Reader
}

// Dial opens a connection that ends with the test.
func (s *Server) Dial(t *testing.T) *Conn {
	t.Helper()
	c, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Address())
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return &Conn{c, bufio.NewReader(c)}
}

// Send writes text as it is.
func (c *Conn) Send(text string) error {
	_ = c.SetWriteDeadline(time.Now().Add(patience)) // fails only if the write does
	_, err := io.WriteString(c, text)
	return err
}

// Receive reads the next answer, which must not be one to HEAD.
func (c *Conn) Receive() (Response, error) {
	_ = c.SetReadDeadline(time.Now().Add(patience)) // fails only if the read does
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, string(body)}, err
}

// Exchange sends text and returns the next answer.
func (c *Conn) Exchange(t *testing.T, text string) Response {
	t.Helper()
	// A server may answer and hang up before it has read everything.
	sendErr := c.Send(text)
	response, err := c.Receive()
	if err != nil {
		t.Fatalf("no answer: %v (sending: %v)", err, sendErr)
	}
	return response
}

// Raw sends text on a connection of its own and returns the first answer.
func (s *Server) Raw(t *testing.T, text string) Response {
	t.Helper()
	c := s.Dial(t)
	defer c.Close()
	return c.Exchange(t, text)
}

// head returns a request's first line and headers.
func head(method, target string, headers ...string) string {
	text := fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: localhost\r\n", method, target)
	for _, header := range headers {
		text = append(text, header+"\r\n"...)
	}
	return string(text) + "\r\n"
}

func (s *Server) authorization() string { return "Authorization: Bearer " + s.Key }

func contentLength(body string) string { return fmt.Sprint("Content-Length: ", len(body)) }
