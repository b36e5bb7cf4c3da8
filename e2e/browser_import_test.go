package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
)

// Choose puts a new file into the form, and returns its path.
func (b *Tab) Choose(name, text string) string {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), name)
	must(b.t, os.WriteFile(path, []byte(text), 0o600))
	perform(b, "choosing a file", chromedp.SetUploadFiles(named("file"), []string{path}))
	return path
}

// KeepDownloads returns the folder that the tab's downloads go to.
func (b *Tab) KeepDownloads() string {
	b.t.Helper()
	type behavior struct {
		Behavior string `json:"behavior"`
		Path     string `json:"downloadPath"`
	}
	folder := b.t.TempDir()
	command(b, cdp.Command[behavior, struct{}]{Method: "Page.setDownloadBehavior"}, behavior{"allow", folder})
	return folder
}

// SendFile presses a button of the import's form, and waits for the answer.
func (b *Tab) SendFile(action string) {
	b.t.Helper()
	evaluate[chromedp.Void](b, `void (window.sentFrom = document.getElementById("upload"))`)
	b.Click(doing(action))
	b.Await(`!sentFrom.isConnected`)
}

func TestBrowserImportsAFile(t *testing.T) {
	inChromium(t)
	s := Start(t, Config{})
	b := s.AdminTab(t)
	b.Follow(`.empty [href$="/import"]`)
	b.Choose("campaign.csv", "URL,Alias,Notes\n"+page+",menu,Table 4\n<b>not a URL</b>,bad,\n")
	b.SendFile("check")
	contains(t, "the dry run", b.Text("#summary"), "1 would be added")
	contains(t, "the bad row", b.Text(`#problems [data-line="3"]`), "not a URL")
	equal(t, "markup from the file", b.Count("#report b"), 0)
	equal(t, "the links after a dry run", s.Listed(t, ""), "")

	// The file is still chosen.
	downloads := b.KeepDownloads()
	b.Click(named("output"))
	b.SendFile("import")
	contains(t, "the import", b.Text("#summary"), "1 added, 0 already there, 1 refused")
	var table []byte
	eventually(t, "the table is saved", func() bool {
		table, _ = os.ReadFile(filepath.Join(downloads, "campaign-with-links.csv"))
		return len(table) > 0
	})
	equal(t, "the table", string(table), "URL,Alias,Notes,Short URL\n"+page+",menu,Table 4,"+s.URL+"/menu\n<b>not a URL</b>,bad,,\n")
	s.Visit(t, "menu").WantRedirect(t, page)

	b.Fill("encoding", "morse")
	b.SendFile("import")
	equal(t, "the field with the focus", evaluate[string](b, `document.activeElement.name`), "encoding")
	contains(t, "its fault", b.Text(named("encoding")+" + .fault"), "not an encoding")
	// Chromium logs the refusal's status as an error.
	b.mu.Lock()
	b.faults = slices.DeleteFunc(b.faults, func(fault string) bool { return strings.Contains(fault, "status of 400") })
	b.mu.Unlock()

	large := b.Choose("large.csv", "")
	must(t, os.Truncate(large, 64<<20+1))
	perform(b, "choosing a file", chromedp.SetUploadFiles(named("file"), []string{large}))
	b.Click(doing("import"))
	contains(t, "the refusal", b.Text("#progress"), "larger than 64 MiB")
}
