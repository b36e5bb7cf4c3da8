package api

import (
	"compress/gzip"
	"embed"
	"io"
	"io/fs"
	"net/http"
	"strings"

	swagger "github.com/swaggest/swgui/v5/static"
)

// The page is hop's own, because that of swgui needs inline scripts. All its
// addresses are relative, so it works under any host and base path.
//
//go:embed reference
var reference embed.FS

// referencePolicy allows only this server. Swagger UI's icons are data: URLs in its style sheet.
const referencePolicy = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// registerReference serves the API reference, which needs no key.
func registerReference(mux *http.ServeMux) {
	const script, style = "text/javascript; charset=utf-8", "text/css; charset=utf-8"
	mux.Handle("GET /v1/docs", asset(reference, "reference/index.html", "text/html; charset=utf-8"))
	mux.Handle("GET /v1/docs/start.js", asset(reference, "reference/start.js", script))
	mux.Handle("GET /v1/docs/swagger-ui.js", asset(swagger.FS, "swagger-ui-bundle.js.gz", script))
	mux.Handle("GET /v1/docs/swagger-ui.css", asset(swagger.FS, "swagger-ui.css.gz", style))
	mux.HandleFunc("GET /v1/docs/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "../docs") // http.Redirect would drop the base path
		w.WriteHeader(http.StatusFound)
	})
}

// asset serves an embedded file. One named .gz is unpacked only for a client that needs it.
func asset(files fs.FS, name, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file, err := files.Open(name)
		if err != nil {
			WriteProblem(w, err)
			return
		}
		defer file.Close()
		var body io.Reader = file
		switch {
		case !strings.HasSuffix(name, ".gz"):
		case strings.Contains(r.Header.Get("Accept-Encoding"), "gzip"):
			w.Header().Set("Content-Encoding", "gzip")
		default:
			if body, err = gzip.NewReader(file); err != nil {
				WriteProblem(w, err)
				return
			}
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Security-Policy", referencePolicy)
		w.Header().Set("Cache-Control", "max-age=3600")
		w.Header().Set("Vary", "Accept-Encoding")
		_, _ = io.Copy(w, body) // fails only if the client has left
	}
}
