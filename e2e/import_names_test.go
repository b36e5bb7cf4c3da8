package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestImportedCodesWorkHoweverOdd(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		codes := []string{"api", "a+b", "a+", "a", "end.", "end", "x!", "50%", "a%20b", "a b", "a?b", "shit", "aB3", "Ab3", "Admin", "-x", "x/stats", "a//b", strings.Repeat("茶", 255)}
		target := func(i int) string { return fmt.Sprint(page, i) }
		text := "code,url\n"
		for i, code := range codes {
			text += code + "," + target(i) + "\n"
		}
		s.ImportFile(t, text).WantImported(t, len(codes), 0, 0)
		s.Visit(t, "ab3").Want(t, http.StatusNotFound)
		contains(t, "the preview of a code that ends in a full stop", s.Browse(t, "end.+").Want(t, http.StatusOK).Body, target(4))
		s.ImportFile(t, "code,url\n"+strings.Repeat("😀", 255)+","+page).WantImported(t, 1, 0, 0)
		s.API(t, http.MethodGet, linkPath(strings.Repeat("😀", 255))+"/qr", "").WantProblem(t, http.StatusBadRequest, "invalid")
		for i, code := range codes {
			l := s.Get(t, code)
			equal(t, "the code and target", l.Code+" "+l.URL, code+" "+target(i))
			equal(t, "the link found by its short URL", s.Get(t, l.ShortURL).Code, code)
			path := strings.TrimPrefix(l.ShortURL, "https://short.example/")
			s.Visit(t, path).WantRedirect(t, target(i))
			s.Edit(t, code, Patch{URL: otherPage})
			s.Visit(t, url.PathEscape(code)).WantRedirect(t, otherPage)
			s.Delete(t, code)
			s.Visit(t, path).Want(t, http.StatusGone)
		}
	})
}

func TestImportLeavesOtherWorkspacesNamesAlone(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		owner, workspace := s.Tenant(t)
		s.AddDomain(t, NewDomain{Host: "own.example", Workspace: workspace})
		owner.Create(t, NewLink{URL: page, Alias: "menu"})
		owner.Campaign(t, "docs", page, `"forwardPath": true`)
		owner.ImportFile(t, page).WantImported(t, 1, 0, 0)
		before := owner.ExportText(t)

		stranger, _ := s.Tenant(t)
		stranger.ImportFile(t, page).WantImported(t, 1, 0, 0)
		r := stranger.ImportFile(t, "url,code,domain,clicks\n"+page+",menu,,9\na.example,MENU\na.example,menu.\na.example,docs/x\na.example,new,own.example")
		r.WantImported(t, 0, 0, 5, "belongs to another workspace")
		equal(t, "telling whether the target is the same", strings.Contains(r.Stderr, "another target"), false)
		equal(t, "the owner's links", owner.ExportText(t), before)
		equal(t, "the number of the stranger's links", len(stranger.ExportedLinks(t)), 1)
		s.Visit(t, "menu.").WantRedirect(t, page)

		t.Log("nor can a code lie in wait for a later link's preview")
		const waiting = "code,url\nlater+,a.example"
		stranger.ImportFile(t, waiting).WantImported(t, 0, 0, 1, "have an administrator import it")
		owner.ImportFile(t, waiting, "--domain", "own.example").WantImported(t, 1, 0, 0)
		s.ImportFile(t, "code,url\nmenu+,a.example").WantImported(t, 0, 0, 1, "another workspace's link")
	})
}

func TestImportKeepsChainsAndRefusesLoops(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const rows = "code,url\nself,short.example/self\na,short.example/b\nb,short.example/c!\n"
		s.ImportFile(t, rows+"c!,short.example/a").WantImported(t, 2, 0, 2, "line 2: this target leads back", "line 5: this target leads back")
		s.ImportFile(t, "code,url\nc!,short.example/a").WantImported(t, 0, 0, 1, "leads back")
		s.ImportFile(t, rows+"c!,"+page).WantImported(t, 1, 2, 1)
		s.Visit(t, "b").WantRedirect(t, "https://short.example/c!")
		s.Visit(t, "c!").WantRedirect(t, page)
	})
}
