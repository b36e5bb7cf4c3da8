package e2e

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"hop/internal/testbed"
)

func TestCLISetsAndClearsCampaignOptions(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	withPassword := Env{"HOP_DATA=" + s.Data, "HOP_LINK_PASSWORD=sesame"}
	Run(t, withPassword, "add", page, "-a", "app", "--forward-query", "--forward-path", "--max-clicks", "5", "--fallback", otherPage, "--password").OK(t)
	shown := squeezed(s.CLI(t, "show", "app").OK(t))
	contains(t, "the link", shown, "Fallback "+otherPage+" Path forwarded Query forwarded Password set")
	contains(t, "the link", shown, "Limit 5 of 5 clicks left")
	contains(t, "the edited link", squeezed(s.CLI(t, "edit", "app", "--no-forward-path").OK(t)), otherPage+" Query forwarded Password set")
	s.CLI(t, "edit", "app", "--password").WantFailure(t, 2, "HOP_LINK_PASSWORD")
	s.CLI(t, "edit", "app", "--password=sesame").WantFailure(t, 2, "--password")
	s.CLI(t, "edit", "app", "--max-clicks", "0").WantFailure(t, 1, "click limit")

	shown = squeezed(Run(t, withPassword, "edit", "app", "--clear", "forward-query,max-clicks,fallback,password").OK(t))
	contains(t, "the cleared link", shown, page+" State active Status 302 Clicks 0 Created")
	s.Visit(t, "app?a=b").WantRedirect(t, page)
}

func TestCLIRulesInShortForm(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.CLI(t, "add", page, "-a", "app", "--rule", "name=apple, system=ios,country=de,AT,query=src=mail,until=2999-01-01 https://example.com/a,b",
		"--split", "70="+otherPage+"?a=1,2", "--split", "0="+page).OK(t)
	shown := squeezed(s.CLI(t, "show", "app").OK(t))
	contains(t, "the rule", shown, "Rule apple: system=iOS,country=DE,country=AT,query=src=mail,until=2999-01-01T")
	contains(t, "the split", shown, "Rule 1: everyone → split A: weight 70 → "+otherPage+"?a=1,2 B: weight 0")

	visit := []string{"try", "app", "--system", "ios", "--country", "at", "--query", "src=mail"}
	equal(t, "the dry run", s.CLI(t, visit...).OK(t), "https://example.com/a,b\n  Rule \"apple\" matches.")
	contains(t, "a later dry run", s.CLI(t, append(visit, "--time", "2999-06-01", "--json")...).OK(t), `"variant": "A"`)
	contains(t, "a dry run with a path", s.CLI(t, "try", "app", "--path", "/a").OK(t), "no redirect")

	s.Click(t, 2, "app?qr")
	s.AwaitClicks(t, "app", 2)
	stats := squeezed(s.CLI(t, "stats", "app").OK(t))
	contains(t, "the statistics", stats, "QR scans 2")
	contains(t, "the statistics", stats, "Rules 2 1 / A")

	s.CLI(t, "edit", "app", "--rule", "os=ios "+page).WantFailure(t, 2, `"os=ios" is not a condition`)
	s.CLI(t, "edit", "app", "--rule", "system=ios").WantFailure(t, 2, "a space and a URL")
	s.CLI(t, "edit", "app", "--split", page+"?a=b").WantFailure(t, 2, "a weight and a URL")
	s.CLI(t, "edit", "app", "--split", "1="+page, "--rules", "-").WantFailure(t, 2, "together")
	s.CLI(t, "add", page, otherPage, "--rule", "country=Germany "+page).WantFailure(t, 1, `rules[0].countries: "Germany"`)
	s.CLI(t, "edit", "app", "--clear", "rules").OK(t)
	s.Visit(t, "app").WantRedirect(t, page)
}

func TestCLIRulesFromAFile(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	const rules = "[\r\n{\"name\": \"café\", \"url\": \"" + otherPage + "\"}]"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(rules)
	must(t, err)
	s.Pipe(t, rules, "add", page, "-a", "app", "--rules", "-").OK(t)
	s.Visit(t, "app").WantRedirect(t, otherPage)
	for _, text := range []string{"\ufeff" + rules, utf16} {
		contains(t, "the link", s.CLI(t, "edit", "app", "--rules", writeFeed(t, "my rules.json", text)).OK(t), "café: everyone")
	}
	for text, reason := range map[string]string{
		`[{}, {"split": [{"wieght": 1}]}]`:  `rules[1]: unknown field "wieght"`,
		`[{"systems": "iOS"}]`:              "systems cannot be a JSON string",
		`[{"from": "2030-06-01"}]`:          "not a time",
		"[\n{},\n]":                         "line 3",
		"[] []":                             "not valid JSON",
		"":                                  "not valid JSON",
		"null":                              "not an array",
		"{}":                                "not an array",
		"[{\"name\": \"caf\xe9\"}]":         "not UTF-8",
		strings.Repeat(" ", 256<<10) + "[]": "256 KiB",
	} {
		s.Pipe(t, text, "edit", "app", "--rules", "-").WantFailure(t, 2, reason)
	}
	s.CLI(t, "add", page, "--rules", "").WantFailure(t, 2, "--rules")
	s.Pipe(t, page, "add", "--rules", "-").WantFailure(t, 2, "both the URLs and the rules")
	s.Pipe(t, "[]", "edit", "app", "--rules", "-").OK(t)
	s.Visit(t, "app").WantRedirect(t, page)
}

func TestCLIDrawsQRCodes(t *testing.T) {
	t.Parallel()
	s, dir := startWithMenu(t), t.TempDir()
	for name, query := range map[string]string{"a.svg": "svg", "a.PNG": "png"} {
		s.CLI(t, "qr", "menu", "-o", filepath.Join(dir, name), "--size", "200").OK(t)
		file, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		equal(t, name, string(file), s.API(t, http.MethodGet, "/v1/links/menu/qr?size=200&format="+query, "").Body)
	}
	s.CLI(t, "qr", "menu", "-o", filepath.Join(dir, "a.gif")).WantFailure(t, 2, ".svg or .png")
	s.CLI(t, "qr", "nothing").WantFailure(t, 3, "no link")

	// The picture is what a terminal shows of the lines that are black on white.
	lines := regexp.MustCompile(`\x1b\[38;5;16;48;5;231m(.*)\x1b\[0m`).FindAllStringSubmatch(s.CLI(t, "qr", "menu").OK(t), -1)
	const cell = 8
	picture := image.NewGray(image.Rect(0, 0, len([]rune(lines[0][1]))*cell, len(lines)*2*cell))
	for i := range picture.Pix {
		x, y := i%picture.Stride/cell, i/picture.Stride/cell
		if !strings.ContainsRune([]string{"█▀", "█▄"}[y%2], []rune(lines[y/2][1])[x]) {
			picture.Pix[i] = 0xff
		}
	}
	var file bytes.Buffer
	must(t, png.Encode(&file, picture))
	read, err := exec.CommandContext(t.Context(), testbed.Program(t, "zbar-tools", "zbarimg"), "--quiet", "--raw", "--nodbus", writeFeed(t, "terminal.png", file.String())).Output()
	must(t, err)
	equal(t, "what is scanned", string(read), s.URL+"/menu?qr\n")
}
