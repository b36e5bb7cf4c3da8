package console

import (
	"io"
	"mime"
	"mime/multipart"
	"path"
	"strings"

	"hop/internal/api"
	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/transfer"
)

// importFlags are the flags of `hop import` that the form has fields for, under
// the same names, because package transfer's messages speak of them.
var importFlags = []string{"encoding", "date-order", "column", "output"}

type importPage struct {
	Domains []option
	Limit   UploadLimit
	// Report is nil until a file has been read.
	Report *importReport
}

func (c *call) importPage(report *importReport) (importPage, error) {
	domains, err := c.domainOptions()
	return importPage{append([]option{{"", "The default"}}, domains...), uploadLimit, report}, err
}

func showImport(c *call) error { return show[importPage](c, "import")(c.importPage(nil)) }

func sendExport(c *call) error {
	return api.WriteExport(c.r.Context(), c.w, c.service, c.Actor, c.Query.Get("format"), manage.ExportQuery{})
}

func importFile(c *call) error {
	if err := manage.CheckImport(c.Actor, 0); err != nil {
		return err
	}
	return c.receive(func(name string, data *io.SectionReader) error {
		run, file, err := c.openImport(name, data)
		if err != nil {
			return err
		}
		if run.DryRun || !c.form.Has("output") {
			run.finish(c.r.Context(), file, nil)
			return show[importPage](c, "import")(c.importPage(run.importReport))
		}
		table, err := newSpool()
		if err != nil {
			return err
		}
		defer table.discard()
		output, err := file.NewOutput(table)
		if err != nil {
			return besideField(err)
		}
		if !run.finish(c.r.Context(), file, output) {
			table = nil
		}
		return c.sendTable(run.importReport, table)
	})
}

// openImport reads the form's options, and the file by them.
func (c *call) openImport(name string, data *io.SectionReader) (*importRun, *transfer.File, error) {
	options := transfer.Options{Encoding: strings.TrimSpace(c.Value("encoding")), DateOrder: transfer.DateOrder(c.Value("date-order"))}
	moves, err := pairsIn[string](c, "map-domain", "bit.ly=go.example.com")
	if err != nil {
		return nil, nil, err
	}
	if options.Columns, err = pairsIn[transfer.Field](c, "column", "url=Destination"); err != nil {
		return nil, nil, err
	}
	if options.Zone, err = click.ParseZone(strings.TrimSpace(c.Value("timezone"))); err != nil {
		return nil, nil, link.InField("timezone", err)
	}
	file, err := transfer.Open(c.r.Context(), data, options)
	if err != nil {
		return nil, nil, besideField(err)
	}
	job := &transfer.Job{DryRun: c.Value("do") != "import", Domain: c.Value("domain"), Moves: moves}
	report := &importReport{Job: job, Name: name, Ignored: strings.Join(file.Ignored(), ", ")}
	return &importRun{importReport: report, service: c.service, actor: c.Actor}, file, nil
}

// pairsIn reads a field that has NAME=VALUE on each line.
func pairsIn[K ~string](c *call, field, example string) (map[K]string, error) {
	pairs := map[K]string{}
	for line := range strings.Lines(c.Value(field)) {
		name, value, ok := strings.Cut(line, "=")
		if name = strings.TrimSpace(name); ok && name != "" {
			pairs[K(name)] = strings.TrimSpace(value)
		} else if ok || name != "" {
			return nil, link.Errorf(link.Invalid, field, "write one on each line, like %s", example)
		}
	}
	return pairs, nil
}

// besideField makes what is wrong with a file the fault of the field that mends it.
func besideField(err error) error {
	field := "file"
	for _, flag := range importFlags {
		if strings.Contains(err.Error(), "--"+flag) {
			field = flag
		}
	}
	return link.Errorf(link.Invalid, field, "nothing was imported: %v", err)
}

// sendTable gives the script both the page and the table, as parts of a form.
// A plain form gets the table, or the page if there is a stop to tell of.
func (c *call) sendTable(report *importReport, table *spool) error {
	both := c.r.Header.Get("Accept") == "multipart/form-data"
	if table == nil || (!both && report.Stop != "") {
		return show[importPage](c, "import")(c.importPage(report))
	}
	name := strings.TrimSuffix(report.Name, path.Ext(report.Name)) + "-with-links.csv"
	// From here on, a write fails only if the client has left.
	if !both {
		c.w.Header().Set("Content-Type", transfer.Formats["csv"].MediaType)
		c.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		_, _ = io.Copy(c.w, table.contents())
		return nil
	}
	page, err := c.importPage(report)
	if err != nil {
		return err
	}
	report.HasTable = true
	html, err := c.execute("import", page)
	if err != nil {
		return err
	}
	parts := multipart.NewWriter(c.w)
	c.w.Header().Set("Content-Type", parts.FormDataContentType())
	_ = parts.WriteField("page", string(html))
	if part, err := parts.CreateFormFile("table", name); err == nil {
		_, _ = io.Copy(part, table.contents())
	}
	_ = parts.Close()
	return nil
}
