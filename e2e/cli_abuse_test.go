package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestCLIBlocksHostsAndTargets(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--feeds", writeFeed(t, "bad.txt", "listed.example\n")}})
	contains(t, "the feeds", squeezed(s.CLI(t, "feeds").OK(t)), "bad.txt 1 ")
	short := s.CLI(t, "add", "www.evil.example/a?b=c&d", "-a", "bait").OK(t)

	equal(t, "blocking", s.CLI(t, "blocklist", "add", "EVIL.example.", "worse.example", "--reason", "phishing").OK(t), "blocked evil.example\nblocked worse.example")
	equal(t, "the reasons", strings.Count(s.CLI(t, "blocklist", "ls").OK(t), "phishing"), 2)
	equal(t, "the blocked links", s.CLI(t, "ls", "-q", "--state", "blocked").OK(t), short)
	contains(t, "the link", squeezed(s.CLI(t, "show", "bait").OK(t)), "State blocked Verdict block (blocklist)")
	s.CLI(t, "add", page, "--fallback", "evil.example").WantFailure(t, 1, "fallbackUrl: ")
	s.CLI(t, "blocklist", "rm", "evil.example", "worse.example").OK(t)
	s.CLI(t, "blocklist", "rm", "evil.example").WantFailure(t, 3, "no such entry")

	const target = "https://www.evil.example/a?b=c&d"
	equal(t, "deciding", s.CLI(t, "verdict", "set", short, "block", "--reason", "bait").OK(t), "the verdict on "+target+" is block")
	s.Visit(t, "bait").Want(t, http.StatusGone)
	contains(t, "the verdicts", squeezed(s.CLI(t, "verdict", "ls").OK(t)), target+" bait")
	equal(t, "another target's verdicts", s.CLI(t, "verdict", "ls", page).OK(t), "")
	s.CLI(t, "verdict", "set", short, "ban").WantFailure(t, 2, "allow")
	s.CLI(t, "verdict", "rm", target).OK(t)
	s.Visit(t, "bait").WantRedirect(t, target)
}

func TestCLIReviewsReportsAndSuspends(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	_, workspace := s.Tenant(t)
	key := s.Grant(t, NewKey{Workspace: workspace})
	l := s.As(key.Key).Create(t, NewLink{URL: page})
	s.Report(t, "203.0.113.9", l.ShortURL, "spam", "one\ntwo")
	id := s.Reports(t)[0].ID
	contains(t, "the queue", squeezed(s.CLI(t, "report", "ls").OK(t)), strings.Join([]string{id, "spam", l.ShortURL, key.ID, page, "one two"}, " "))
	Run(t, Env{"HOP_URL=" + s.URL, "HOP_KEY=" + key.Key}, "report", "dismiss", id).WantFailure(t, 4, "")
	s.CLI(t, "report", "dismiss", id).OK(t)
	equal(t, "the empty queue", s.CLI(t, "report", "ls").OK(t), "")

	for whom, want := range map[string]string{"tenant": "workspace-" + workspace, "--key=" + key.ID: "key-" + key.ID} {
		equal(t, "the suspension", s.CLI(t, "suspension", "add", whom, "--reason", "spam").OK(t), want)
		s.Visit(t, l.Code).Want(t, http.StatusGone)
		contains(t, "the suspensions", s.CLI(t, "suspension", "ls").OK(t), want)
		s.CLI(t, "suspension", "rm", want).OK(t)
		s.Visit(t, l.Code).WantRedirect(t, page)
	}
	s.CLI(t, "suspension", "add", "-w", workspace).WantFailure(t, 2, "as the argument")
}
