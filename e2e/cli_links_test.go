package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// squeezed has one space for each run of white space.
func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestCLIEditsALink(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	short := s.CLI(t, "add", page, "-a", "팀/docs", "--title", "Docs", "-t", "old,kept", "--expires", "30d").OK(t)
	equal(t, "days to the expiry", time.Until(s.Get(t, "팀/docs").ExpiresAt).Round(time.Hour), 30*24*time.Hour)

	l := decode[Link](t, s.CLI(t, "edit", short, "--url", otherPage, "--tag", "New", "--untag", "OLD", "--clear", "expires", "--json").OK(t))
	equal(t, "the edited link", encode([]any{l.URL, l.Title, l.Tags, l.ExpiresAt.IsZero()}), `["`+otherPage+`","Docs",["kept","new"],true]`)
	l = decode[Link](t, s.CLI(t, "edit", "팀/docs", "--clear", "tags,title", "--tag", "only", "--json").OK(t))
	equal(t, "the cleared link", encode([]any{l.Title, l.Tags}), `["",["only"]]`)
	s.CLI(t, "edit", short).WantFailure(t, 2, "what to change")

	equal(t, "disabling", s.CLI(t, "disable", short).OK(t), short+" is disabled")
	equal(t, "enabling", s.CLI(t, "enable", short).OK(t), short+" is active")
	shown := squeezed(s.CLI(t, "show", short, "--history").OK(t))
	contains(t, "the link", shown, "Target "+otherPage+" Tags only State active")
	contains(t, "the history", shown, "edited by Admin key disabled: true → false")

	equal(t, "deleting it and another", s.CLI(t, "rm", "missing", short).Status, 1)
	s.CLI(t, "show", short).WantFailure(t, 3, "deleted")
	s.CLI(t, "rm", "missing", "absent").WantFailure(t, 3, "2 of 2 failed")
	contains(t, "a deleted link's history", s.CLI(t, "show", short, "--history").Stdout, "deleted by Admin key")
}

func TestCLIFindsLinksAndTags(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	title := "Spring \x1b[2J\u009b2J\u202e" + strings.Repeat("menu ", 40) + "end"
	s.Create(t, NewLink{URL: page, Alias: "menu", Title: title, Tags: []string{"a/b"}})
	s.Create(t, NewLink{URL: otherPage, Alias: "other"})
	s.CLI(t, "disable", "other").OK(t)
	for filter, want := range map[string]string{"spring men": "menu", "--tag a/b": "menu", "--state disabled": "other", "-n 1": "other"} {
		equal(t, filter, s.CLI(t, strings.Fields("ls -q "+filter)...).OK(t), s.URL+"/"+want)
	}
	contains(t, "the table", s.CLI(t, "ls").OK(t), "menu end")
	equal(t, "the title in JSON", decode[Link](t, s.CLI(t, "ls", "spring", "--json").OK(t)).Title, title)
	for _, command := range []string{"ls", "ls --json", "show menu"} {
		equal(t, "controls in "+command, strings.ContainsAny(s.CLI(t, strings.Fields(command)...).OK(t), "\x1b\u009b\u202e"), false)
	}

	s.CLI(t, "tag", "rename", "a/b", "..").OK(t)
	equal(t, "the tags", squeezed(s.CLI(t, "tag", "ls").OK(t)), "LINKS TAG 1 ..")
	contains(t, "the statistics of a pasted code", s.CLI(t, "stats", " menu\r").OK(t), "Clicks 0")
	contains(t, "the tag's statistics", s.CLI(t, "stats", "--tag", "..").OK(t), "Clicks 0")
	s.CLI(t, "tag", "rm", "..").OK(t)
	s.CLI(t, "tag", "rm", "..").WantFailure(t, 3, "no link has the tag")
}

func TestCLIManagesWorkspacesKeysAndDomains(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	id := s.CLI(t, "workspace", "add", "Sales").OK(t)
	s.CLI(t, "workspace", "rename", "sales", "Marketing").OK(t)
	contains(t, "the workspaces", s.CLI(t, "workspace", "ls").OK(t), "Marketing")
	contains(t, "the domain", squeezed(s.CLI(t, "domain", "add", "go.example", "-w", "marketing").OK(t)), "https://go.example "+id)
	s.CLI(t, "domain", "add", "go.example").WantFailure(t, 5, "already")
	s.CLI(t, "add", page, "-d", "go.example").WantFailure(t, 4, "another workspace")

	key := decode[struct{ ID, Key string }](t, s.CLI(t, "key", "add", "script", "-w", id, "--json").OK(t))
	member := Env{"HOP_URL=" + s.URL, "HOP_KEY=" + key.Key}
	equal(t, "the link", Run(t, member, "add", page, "-d", "go.example", "-a", "x").OK(t), "https://go.example/x")
	Run(t, member, "rm", "x", "-d", "go.example").WantFailure(t, 4, `scope "delete"`)
	s.CLI(t, "show", "https://go.example/x").WantFailure(t, 3, "no link")
	equal(t, "the workspace's links", Run(t, Env{"HOP_DATA=" + s.Data, "HOP_WORKSPACE=Marketing"}, "ls", "-q").OK(t), "https://go.example/x")
	contains(t, "the keys", s.CLI(t, "key", "ls", "-w", id).OK(t), "read,write")
	s.CLI(t, "key", "revoke", key.ID).OK(t)
	Run(t, member, "ls").WantFailure(t, 4, "revoked")

	s.CLI(t, "domain", "edit", "go.example", "--clear", "owner", "--root-url", page).OK(t)
	contains(t, "the domains", squeezed(s.CLI(t, "domain", "ls").OK(t)), "https://go.example shared "+page)
	s.CLI(t, "domain", "rm", "go.example").OK(t)
	s.Do(t, Request{Path: "/x", Header: http.Header{"Host": {"go.example"}}}).Want(t, http.StatusGone)

	s.CLI(t, "workspace", "add", "MARKETING").OK(t)
	s.CLI(t, "ls", "-w", "Marketing").WantFailure(t, 2, id)
	s.CLI(t, "ls", "-w", "Nobody").WantFailure(t, 3, "no workspace")
}

func TestCLICompletesInBash(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	const script = `PATH=$0:$PATH; eval "$(hop completion bash)"
try() { COMP_WORDS=(hop "$@"); COMP_CWORD=$#; _hop; echo "${COMPREPLY[*]}"; }
try d; try key ''; try key add --w; try ls --sort ''; try ls --state = a; try edit key --cl; try _`
	output, err := exec.CommandContext(t.Context(), "bash", "-c", script, filepath.Dir(binary)).CombinedOutput()
	must(t, err)
	equal(t, "the candidates", string(output), "disable domain doctor\nadd ls revoke\n--workspace\nnewest clicks\nactive\n--clear\n\n")
}
