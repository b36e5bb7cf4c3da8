package e2e

import (
	"fmt"
	"html"
	"mime/multipart"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
)

const firstImport = "/admin/w/1/import"

// uploadRequest has fields as names and values in turn. The one named file is sent as links.csv.
func (d *Desk) uploadRequest(path string, fields ...string) Request {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	// Writing to memory cannot fail.
	for pair := range slices.Chunk(fields, 2) {
		if pair[0] != "file" {
			_ = form.WriteField(pair[0], pair[1])
		} else if part, err := form.CreateFormFile("file", "links.csv"); err == nil {
			_, _ = part.Write([]byte(pair[1]))
		}
	}
	_ = form.Close()
	r := &http.Request{Header: d.Header.Clone()}
	r.Header.Set("Content-Type", form.FormDataContentType())
	for _, cookie := range d.jar.Cookies(behindProxy(path)) {
		r.AddCookie(cookie)
	}
	return Request{Method: http.MethodPost, Path: path, Header: r.Header, Body: body.String()}
}

// Upload is Send for a form with a file.
func (d *Desk) Upload(t *testing.T, path string, fields ...string) Response {
	t.Helper()
	return d.server.Do(t, d.uploadRequest(path, fields...))
}

// Import returns the answer to a file, with its entities undone.
func (d *Desk) Import(t *testing.T, status int, file string, fields ...string) string {
	t.Helper()
	return html.UnescapeString(d.Upload(t, firstImport, append(fields, "do", "import", "file", file)...).Want(t, status).Body)
}

// startUpload sends the head of an import that claims a length, and the start of its body.
func (d *Desk) startUpload(t *testing.T, length int) *Conn {
	t.Helper()
	r, c := d.uploadRequest(firstImport, "do", "import", "file", strings.Repeat(page+"\n", 2000)), d.server.Dial(t)
	must(t, c.Send(head(http.MethodPost, firstImport, "Cookie: "+r.Header.Get("Cookie"), "Content-Type: "+r.Header.Get("Content-Type"), fmt.Sprint("Content-Length: ", length))+r.Body[:20_000]))
	return c
}

func TestConsoleImportSettlesWhatAFileLeavesOpen(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.AddDomain(t, NewDomain{Host: "second.example"})
	admin := s.FirstAdmin(t)
	file := "Short URL,Ziel,Title,Created\nbit.ly/cafe," + page + ",Caf\xe9,01/02/2024 10:00\nbare," + page + ",,\n"
	var fields []string
	for _, step := range [][]string{{"column", "url=Ziel"}, {"encoding", "windows-1252"}, {"date-order", "dmy"}} {
		refusal := admin.Import(t, http.StatusBadRequest, file, fields...)
		_, field, _ := strings.Cut(refusal, `name="`+step[0]+`"`)
		field, _, _ = strings.Cut(field, "</label>")
		contains(t, "the fault beside "+step[0], field, "--"+step[0])
		fields = append(fields, step...)
	}
	contains(t, "a bad zone", admin.Import(t, http.StatusBadRequest, file, "timezone", "Mars"), "is not a time zone")
	contains(t, "a bad move", admin.Import(t, http.StatusBadRequest, file, "map-domain", "bit.ly"), "one on each line")
	contains(t, "an empty file", admin.Import(t, http.StatusBadRequest, ""), "not empty")

	fields = append(fields, "timezone", "Europe/Berlin", "map-domain", "bit.ly = 127.0.0.1\r\n", "domain", "second.example")
	contains(t, "a dry run", admin.Import(t, http.StatusOK, file, append(fields, "do", "check")...), "2 would be added")
	s.Visit(t, "cafe").Want(t, http.StatusNotFound)
	contains(t, "the import", admin.Import(t, http.StatusOK, file, fields...), "2 added")
	l := s.Get(t, "cafe")
	equal(t, "the link", l.Title+" "+encode(l.CreatedAt), `Café "2024-02-01T09:00:00Z"`)
	s.VisitAt(t, "second.example", "bare").WantRedirect(t, page)

	for _, format := range []string{"csv", "jsonl"} {
		contains(t, "importing the export", admin.Import(t, http.StatusOK, admin.Read(t, workspacePage("1", "export?format="+format))), "0 added, 2 already there, 0 refused")
	}
}

func TestConsoleImportListsBadRowsAndGivesTheTableBack(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	admin := s.FirstAdmin(t)
	report := admin.Upload(t, firstImport, "do", "import", "file", "url,<i>\n"+page+"\n"+strings.Repeat("<b>x y</b>\n", 150)).Want(t, http.StatusOK).Body
	contains(t, "the summary", report, "1 added, 0 already there, 150 refused")
	contains(t, "the first bad row", report, `data-line="3"`)
	contains(t, "the rest", report, "And 50 more")
	equal(t, "the rows listed", strings.Count(report, "data-line"), 100)
	equal(t, "markup from the file", strings.Contains(report, "<b>x") || strings.Contains(report, "<i>"), false)

	table := admin.Upload(t, firstImport, "do", "import", "output", "on", "file", "url,alias\n"+page+",menu\nx y,bad\n").Want(t, http.StatusOK)
	equal(t, "the table", table.Body, "url,alias,Short URL\n"+page+",menu,"+s.URL+"/menu\nx y,bad,\n")
	equal(t, "its name", table.Header.Get("Content-Disposition"), "attachment; filename=links-with-links.csv")

	admin.Header.Set("Origin", "https://other.example")
	contains(t, "a form from another site", admin.Import(t, http.StatusForbidden, otherPage), "another site")
}

func TestConsoleImportWaitsOutARateOrSaysWhereItStopped(t *testing.T) {
	t.Parallel()
	for rate, want := range map[int][]string{600: {"605 added, 0 already there, 0 refused"}, 1: {"1 added, 0 already there, 0 refused", "at line 2, with 5 still to do", "1 links a minute"}} {
		s := Start(t, Config{Flags: []string{"--key-rate-limit", encode(rate)}})
		report := s.FirstAdmin(t).Admit(t, "1", "editor@example.com", "editor").Import(t, http.StatusOK, strings.Repeat(page+"\n", rate+5))
		for _, text := range want {
			contains(t, "the report", report, text)
		}
	}
}

func TestConsoleBoundsUploadsAndKeepsNone(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	s := Start(t, Config{Env: Env{"TMPDIR=" + temporary}})
	admin := s.FirstAdmin(t)
	refusal, err := admin.startUpload(t, 65<<20).Receive()
	must(t, err)
	contains(t, "the refusal of a large file", refusal.Want(t, http.StatusRequestEntityTooLarge).Body, "larger than 64 MiB")

	var held *Conn
	for i := range 4 {
		editor := admin.Admit(t, "1", fmt.Sprint("editor", i, "@example.com"), "editor")
		held = editor.startUpload(t, 60<<20)
		// This is more than the sockets hold, so the server is reading by the time it is sent.
		must(t, held.Send(strings.Repeat("x", 16<<20)))
		contains(t, "somebody's second import", editor.Import(t, http.StatusTooManyRequests, page), "still running")
	}
	contains(t, "a fifth import", admin.Import(t, http.StatusTooManyRequests, page), "4 other imports")
	must(t, held.Close())
	eventually(t, "there is room again", func() bool { return admin.Upload(t, firstImport, "file", page).Status == http.StatusOK })
	equal(t, "the links of an upload that broke off", s.Listed(t, ""), "")
	left, err := os.ReadDir(temporary)
	must(t, err)
	equal(t, "temporary files", len(left), 0)
}
