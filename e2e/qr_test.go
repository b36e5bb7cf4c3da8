package e2e

import (
	"image/png"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

// scanImage returns the text that zbarimg reads in a PNG or SVG answer.
func scanImage(t *testing.T, image Response) string {
	t.Helper()
	data, path := []byte(image.Want(t, http.StatusOK).Body), filepath.Join(t.TempDir(), "code.png")
	if image.Header.Get("Content-Type") == "image/svg+xml" {
		render := exec.CommandContext(t.Context(), testbed.Program(t, "librsvg2-bin", "rsvg-convert"))
		render.Stdin = strings.NewReader(image.Body)
		var err error
		data, err = render.Output()
		must(t, err)
	}
	must(t, os.WriteFile(path, data, 0o600))
	text, err := exec.CommandContext(t.Context(), testbed.Program(t, "zbar-tools", "zbarimg"), "--quiet", "--raw", "--nodbus", "-Sdisable", "-Sqrcode.enable", path).Output()
	must(t, err)
	return strings.TrimSpace(string(text))
}

func TestIndependentReaderDecodesQRCodesAndScansAreCounted(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		names := []string{"", "team/docs", strings.Repeat("a", 128), "메뉴", strings.Repeat("🍕", 128)}
		var l Link
		for _, alias := range names {
			l = s.Create(t, NewLink{URL: page, Alias: alias})
			s.Amend(t, l.Code, `"forwardQuery": true`)
			for _, format := range []string{"svg", "png"} {
				scanned := scanImage(t, s.API(t, http.MethodGet, linkPath(l.Code)+"/qr?format="+format, ""))
				equal(t, "the text in the "+format, scanned, l.ShortURL+"?qr")
				s.Browse(t, strings.TrimPrefix(scanned, "https://short.example/")).WantRedirect(t, page)
			}
		}
		s.Browse(t, l.Code+"?qr=1").WantRedirect(t, page+"?qr=1")
		s.Visit(t, l.Code+"?qr").WantRedirect(t, page)
		s.AwaitClicks(t, l.Code, 4)
		type counts struct{ Clicks, Scans, Bots int }
		equal(t, "the link's counts", fetch[counts](t, s, linkPath(l.Code)+"/stats"), counts{3, 2, 1})
		s.AwaitClicks(t, "", 2*len(names)+2)
		equal(t, "the workspace's scans", fetch[counts](t, s, "/v1/stats").Scans, 2*len(names))
	})
}

func TestQRCodeHasTheSizeAskedForAndOutlivesTheLink(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	s.Edit(t, "menu", Patch{ExpiresAt: fromNow(-time.Hour)})
	code := func(query string) Response { return s.API(t, http.MethodGet, linkPath("menu")+"/qr?"+query, "") }
	contains(t, "the default image", code("").Want(t, http.StatusOK).Body, `width="512" height="512"`)
	for _, size := range []int{41, 333} {
		r := code("format=png&size="+encode(size)).Want(t, http.StatusOK)
		equal(t, "Content-Type", r.Header.Get("Content-Type"), "image/png")
		picture, err := png.DecodeConfig(strings.NewReader(r.Body))
		must(t, err)
		equal(t, "the size", [2]int{picture.Width, picture.Height}, [2]int{size, size})
	}
	for query, field := range map[string]string{"size=20": "size", "size=-1": "size", "size=4097": "size", "format=gif": "format"} {
		equal(t, "the field at fault", code(query).WantProblem(t, http.StatusBadRequest, "invalid").Field, field)
	}
	s.Delete(t, "menu")
	code("").WantProblem(t, http.StatusGone, "gone")
}
