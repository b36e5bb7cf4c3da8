package e2e

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// Pipe is CLI with a standard input.
func (s *Server) Pipe(t *testing.T, input string, args ...string) Result {
	t.Helper()
	return spawnReading(t, strings.NewReader(input), Env{"HOP_DATA=" + s.Data}, args...).result(t)
}

func numberedURLs(n int) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprintf("%s/%d", page, i))
	}
	return urls
}

func TestCLIAddsManyInOrder(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	urls := numberedURLs(2100)
	shorts := strings.Split(s.Pipe(t, strings.Join(urls, "\n"), "add").OK(t), "\n")
	targets := map[string]string{}
	for line := range strings.Lines(s.CLI(t, "ls", "--all", "--json").OK(t)) {
		l := decode[Link](t, line)
		targets[l.ShortURL] = l.URL
	}
	equal(t, "the number of links", len(targets), len(urls))
	equal(t, "each line leading to its URL", slices.EqualFunc(shorts, urls, func(short, url string) bool { return targets[short] == url }), true)
	contains(t, "the note on a list that is cut", s.CLI(t, "ls").Stderr, "--all")
}

func TestCLIReadsFilesAsTheyAreSaved(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	const tea = "https://bücher.example/茶?a=1,2"
	want := s.CLI(t, "add", "--reuse", page, tea).OK(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(page + "\r\n" + tea + "\r\n")
	must(t, err)
	for _, file := range []string{"\ufeff" + page + "\r\n\ufeff" + tea, page + "\r" + tea + "\r", "\n \t" + page + "\u00a0\n\n\n" + tea + " \n \n", utf16} {
		equal(t, fmt.Sprintf("the output for %q", file), s.Pipe(t, file, "add", "--reuse").OK(t), want)
	}
	equal(t, "the output for no lines", s.Pipe(t, "", "add").OK(t), "")
}

func TestCLIReportsBadLinesAndGoesOn(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	input := strings.Join([]string{"hello world", "", page + strings.Repeat("a", 100_000), page + "/caf\xe9", page + "\tTitle", page}, "\r\n")
	r := s.Pipe(t, input, "add", "--reuse")
	equal(t, "exit status", r.Status, 1)
	equal(t, "the output", r.Stdout, "\n\n\n\n"+s.CLI(t, "add", "--reuse", page).Stdout)
	for _, reason := range []string{"line 1: this is not a URL", "line 3: this line is longer", "line 4: this line is not UTF-8", "line 5: this line has several columns", "4 of 5"} {
		contains(t, "standard error", r.Stderr, reason)
	}
	contains(t, "the JSON", s.Pipe(t, "\nhello world", "add", "--json").Stdout, `{"line":2,"input":"hello world","status":400,"error":{`)
	// A wrong option is told once.
	r = s.Pipe(t, strings.Join(numberedURLs(5000), "\n"), "add", "--domain", "nowhere.example")
	r.WantFailure(t, 1, "stopped at line 1")
	equal(t, "lines on standard error", strings.Count(r.Stderr, "\n"), 1)
}

func TestCLIAnswersASlowPipeLineByLine(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	input, feed, err := os.Pipe()
	must(t, err)
	defer input.Close()
	defer feed.Close()
	p := spawnReading(t, input, Env{"HOP_DATA=" + s.Data}, "add")
	for n := 1; n <= 2; n++ {
		fmt.Fprintln(feed, page)
		eventually(t, "the line is answered", func() bool { return strings.Count(p.stdout.String(), "\n") == n })
	}
	if runtime.GOOS != "windows" {
		must(t, p.cmd.Process.Signal(os.Interrupt))
		contains(t, "standard error", p.result(t).Stderr, "stopped at line 3: interrupted")
	}
}

func TestCLISplitsBatchesAndWaitsForASlowKey(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	key := s.CLI(t, "key", "add", "slow", "--rate-limit", "120").OK(t)
	r := spawnReading(t, strings.NewReader(strings.Join(numberedURLs(122), "\n")), Env{"HOP_URL=" + s.URL, "HOP_KEY=" + key}, "add").result(t)
	equal(t, "exit status", r.Status, 0)
	equal(t, "links printed", len(strings.Fields(r.Stdout)), 122)
	contains(t, "standard error", r.Stderr, "120 links a minute")
}

func TestCLIChangesManyLinksAndConfirmsThemInOrder(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		env := s.clientEnv()
		links := strings.Fields(Run(t, env, append([]string{"add"}, slices.Repeat([]string{page}, 100)...)...).OK(t))
		// Requests that name the same link meet each other.
		named := append(slices.Repeat(links[:1], 32), links...)
		equal(t, "disabling", Run(t, env, append([]string{"disable"}, named...)...).OK(t), strings.Join(named, " is disabled\n")+" is disabled")
		equal(t, "the links that are active", Run(t, env, "ls", "--state", "active").OK(t), "")

		stranger := Run(t, Env{"HOP_URL=" + s.URL, "HOP_KEY=wrong"}, append([]string{"rm"}, links...)...)
		stranger.WantFailure(t, 4, "stopped at "+links[0])
		equal(t, "the lines about a wrong key", strings.Count(stranger.Stderr, "\n"), 1)

		r := Run(t, env, slices.Concat([]string{"rm"}, named[:40], []string{"missing"}, named[40:])...)
		equal(t, "deleting", r.Stdout, "deleted "+strings.Join(named, "\ndeleted ")+"\n")
		contains(t, "standard error", r.Stderr, "1 of 133 failed")
		equal(t, "the links that are left", Run(t, env, "ls").OK(t), "")
	})
}
