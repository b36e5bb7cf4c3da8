// Command hop is a URL shortener: the server and its command-line client.
package main

import (
	"os"

	"hop/internal/cli"
)

func main() { os.Exit(cli.Main()) }
