package testbed

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Valkey is one Valkey or Redis server. It saves nothing, so it restarts empty.
type Valkey struct{ *Server }

// StartValkey starts a single server.
func StartValkey(options Options) (*Valkey, error) {
	return startValkey(options, nil, `save ""`, "repl-diskless-sync-delay 0", "repl-diskless-load swapdb")
}

func startValkey(options Options, flags []string, settings ...string) (*Valkey, error) {
	program, err := find("Valkey (valkey-server in Debian and conda-forge) or Redis 7 or later", "valkey-server", "redis-server")
	if err != nil {
		return nil, err
	}
	s, err := newServer("valkey", options)
	if err != nil {
		return nil, err
	}
	v := &Valkey{s}
	s.command = append([]string{program, s.path("valkey.conf")}, flags...)
	s.ready = func() error { return v.expect("PONG", "PING") }
	return v, s.launch(func() error {
		return s.write("valkey.conf", slices.Concat([]string{"bind 127.0.0.1", "port " + portOf(s.Address)}, settings, options.Settings)...)
	})
}

// URL is the server's URL.
func (v *Valkey) URL() string { return "redis://" + v.Address }

// Restart kills the server if it is running, and starts it empty.
func (v *Valkey) Restart() error {
	v.Kill()
	// Replication may have left a snapshot.
	if err := os.RemoveAll(v.path("dump.rdb")); err != nil {
		return err
	}
	return v.Server.Restart()
}

// Do runs a command. The values of its answer, however nested, come one to a line.
func (v *Valkey) Do(command ...string) (string, error) {
	c, err := net.DialTimeout("tcp", v.Address, patience)
	if err != nil {
		return "", err
	}
	defer c.Close()
	_ = c.SetDeadline(time.Now().Add(patience)) // fails only if the write does
	request := fmt.Appendf(nil, "*%d\r\n", len(command))
	for _, word := range command {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(word), word)
	}
	if _, err := c.Write(request); err != nil {
		return "", err
	}
	return readReply(bufio.NewReader(c))
}

func readReply(in *bufio.Reader) (string, error) {
	line, err := in.ReadString('\n')
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(line[1:])
	size, _ := strconv.Atoi(text)
	switch {
	case line[0] == '-':
		return "", errors.New(text)
	case line[0] == '+' || line[0] == ':':
		return text, nil
	case size < 0:
		return "", nil
	case line[0] == '$':
		value := make([]byte, size+len("\r\n"))
		_, err := io.ReadFull(in, value)
		return string(value[:size]), err
	}
	values := make([]string, size)
	for i := range values {
		if values[i], err = readReply(in); err != nil {
			return "", err
		}
	}
	return strings.Join(values, "\n"), nil
}

// expect runs a command whose answer must contain want.
func (v *Valkey) expect(want string, command ...string) error {
	got, err := v.Do(command...)
	if err == nil && !strings.Contains(got, want) {
		err = fmt.Errorf("%q gives %q, without %q", command, got, want)
	}
	return err
}

func (v *Valkey) awaitAnswer(want string, command ...string) error {
	return await("Valkey is set up", func() error { return v.expect(want, command...) })
}
