package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// question is one row of the table of lists and searches.
type question struct {
	name string
	// path is asked of the API, with body if there is one.
	path, body string
	// command asks the same of the command line.
	command []string
	// page shows it in the console.
	page string
	// links is how many the answer must have, if it is a list.
	links int
}

// spread scatters the Zipf distribution's links over all of a dataset.
func spread(i int, d dataset) int {
	step := len(d.codes) / codeLength / million
	return i*step + i/10%step
}

func questions(d dataset) []question {
	old, top := 54_321, string(d.code(spread(zipfStride, d)))
	list := func(name string, links int, options ...string) question {
		query, command := url.Values{}, []string{"ls", "--limit", "50"}
		for option := range slices.Chunk(options, 2) {
			if query.Set(option[0], option[1]); option[0] != "q" {
				command = append(command, "--"+option[0])
			}
			command = append(command, option[1])
		}
		return question{name: name, path: "/v1/links?" + query.Encode(), command: command, page: "links?" + query.Encode(), links: links}
	}
	reuse := func(name, target string) question {
		return question{name: name, path: "/v1/links", body: fmt.Sprintf(`{"url":%q,"reuse":true}`, target), command: []string{"add", "--reuse", target}}
	}
	return []question{
		list("Newest", 50),
		list("Most clicked", 50, "sort", "clicks"),
		list("A tag", 50, "tag", "campaign"),
		list("A tag, most clicked", 50, "tag", "campaign", "sort", "clicks"),
		list("A state that no link has", 0, "state", "expired"),
		list("A word that all have", 50, "q", "newsletter"),
		list("A word that one in 10,000 has", 50, "q", "topic123x"),
		list("The same, most clicked", 50, "q", "topic123x", "sort", "clicks"),
		list("A word of the oldest 100,000", 50, "q", "archive"),
		list("A word that none has", 0, "q", "zeppelin"), // too long to be the start of a code
		list("A code", 1, "q", string(d.code(old))),
		list("A whole target", 1, "q", targetOf(old)),
		reuse("`reuse`", targetOf(old)),
		{name: "Statistics of the top link", path: "/v1/links/" + top + "/stats", command: []string{"stats", top}, page: "link?code=" + top},
		{name: "Statistics of the workspace", path: "/v1/stats", command: []string{"stats"}, page: "overview"},
		{name: "Statistics of a tag with 100,000 links", path: "/v1/stats?tag=campaign", command: []string{"stats", "--tag", "campaign"}, page: "overview?tag=campaign"},
	}
}

// find times the questions at a million links and at ten million.
func (b *bench) find(ctx context.Context, db database) (string, error) {
	var rows [][]string
	for _, links := range []int{million, 10 * million} {
		hop, d, stop, err := b.prepare(ctx, workload{links: links, database: db})
		if err != nil {
			return "", err
		}
		timed, err := b.ask(ctx, hop, d, links)
		if stop(); err != nil {
			return "", err
		}
		for i, q := range questions(d) {
			if i == len(rows) {
				rows = append(rows, []string{q.name})
			}
			rows[i] = append(rows[i], timed[i]...)
		}
	}
	table := "| Milliseconds | API, 1 million | CLI | Console | API, 10 million | CLI | Console |\n|---|--:|--:|--:|--:|--:|--:|\n"
	for _, row := range rows {
		table += "| " + strings.Join(row, " | ") + " |\n"
	}
	return table, nil
}

// ask gives the links clicks, and returns each question's times by API and by command line.
func (b *bench) ask(ctx context.Context, hop *server, d dataset, links int) (timed [][]string, err error) {
	turn := 0
	everyTagged := func() int { turn++; return turn%tagged*(links/tagged) + 1 }
	popular := func() int { return spread(zipf(), d) }
	for _, pick := range []func() int{everyTagged, popular} {
		r, err := b.settledLoad(ctx, hop, workload{pick: pick, status: http.StatusFound}, d)
		if err != nil {
			return nil, err
		}
		log.Printf("%d links got %d clicks", links, r.answers)
	}
	if err := hop.signIn(ctx); err != nil {
		return nil, err
	}
	for _, q := range questions(d) {
		api, err := medianTime(func() error { return q.askAPI(ctx, hop) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", q.name, err)
		}
		cli, err := medianTime(func() error {
			command := exec.CommandContext(ctx, b.path("hop"), q.command...)
			command.Env = append(os.Environ(), "HOP_URL="+hop.url, "HOP_KEY="+adminKey)
			return command.Run()
		})
		if err != nil {
			return nil, fmt.Errorf("hop %s: %w", q.command, err)
		}
		page := ""
		if q.page != "" {
			if page, err = medianTime(func() error { return hop.openPage(ctx, q.page) }); err != nil {
				return nil, fmt.Errorf("%s: %w", q.page, err)
			}
		}
		log.Printf("%s: API %s, CLI %s, console %s", q.name, api, cli, page)
		timed = append(timed, []string{api, cli, page})
	}
	return timed, nil
}

func (q question) askAPI(ctx context.Context, hop *server) error {
	_, body, err := hop.send(ctx, q.path, q.body)
	var answer struct {
		Links  []struct{}
		Reused bool
		Clicks int
		Status int
	}
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	noClicks := strings.Contains(q.path, "/stats") && answer.Clicks == 0
	if err == nil && (answer.Status != 0 || len(answer.Links) != q.links || answer.Reused != (q.body != "") || noClicks) {
		err = fmt.Errorf("wrong answer, with %d links: %.300s", len(answer.Links), bytes.TrimSpace(body))
	}
	return err
}

func medianTime(run func() error) (milliseconds string, err error) {
	times := make([]time.Duration, 9)
	for i := range times {
		start := time.Now()
		if err := run(); err != nil {
			return "", err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return fmt.Sprintf("%.1f", times[len(times)/2].Seconds()*1000), nil
}
