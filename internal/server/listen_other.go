//go:build !linux

package server

import "net"

func tuneListener(l net.Listener) (net.Listener, error) { return l, nil }
