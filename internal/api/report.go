package api

import (
	"maps"
	"net/http"

	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/page"
)

// ReportForm returns the handler of the public form at page.ReportPath.
func ReportForm(service *manage.Service) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, MaxBody)
		err := r.ParseForm()
		form := &page.Report{
			Link: r.Form.Get("link"), Category: r.Form.Get("category"), Details: r.Form.Get("details"),
			Categories: manage.Categories, MaxDetails: manage.MaxDetails,
		}
		p := page.Page{Status: http.StatusOK, Title: "Report a link", Message: "Tell whoever runs this service about a harmful short link.", Report: form}
		if err != nil {
			err = link.Errorf(link.Invalid, "", "the form cannot be read, or is larger than %d KiB", MaxBody>>10)
		} else if r.Method == http.MethodPost {
			if err = service.Report(r.Context(), Credentials(r).Address, manage.NewReport{ShortURL: form.Link, Category: form.Category, Details: form.Details}); err == nil {
				p = page.Page{Status: http.StatusOK, Title: "Thank you", Message: "Your report is waiting for review."}
			}
		}
		if err != nil {
			problem := ProblemOf(err)
			maps.Copy(w.Header(), problem.GetHeaders())
			p.Status, p.Fault = problem.Status, problem.Detail
		}
		contentType, body := p.Render(r.Header.Get("Accept"))
		for _, header := range page.Headers {
			w.Header().Set(header[0], header[1])
		}
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(p.Status)
		_, _ = w.Write(body) // fails only if the client has left
	})
}
