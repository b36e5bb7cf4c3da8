package api

import (
	"context"
	"encoding/csv"
	"log/slog"
	"net/http"
	"strconv"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/transfer"
)

// WriteExport sends links as a file. It returns an error only if it has sent nothing.
func WriteExport(ctx context.Context, w http.ResponseWriter, service *manage.Service, actor manage.Actor, formatName string, q manage.ExportQuery) error {
	format, known := transfer.Formats[formatName]
	if !known {
		return link.Errorf(link.Invalid, "format", "%.40q is not a format; use jsonl or csv", formatName)
	}
	var write func([]manage.Record) error
	err := service.Export(ctx, actor, q, func(records []manage.Record) error {
		if write == nil {
			startDownload(w, format.MediaType, "links."+format.Name)
			write = format.Start(w)
		}
		return write(records)
	})
	return endDownload(write != nil, err)
}

// WriteClicks sends a link's clicks as CSV. It returns an error only if it has sent nothing.
func WriteClicks(ctx context.Context, w http.ResponseWriter, service *manage.Service, actor manage.Actor, ref manage.Ref, q click.LogQuery) error {
	var out *csv.Writer
	err := service.ExportClicks(ctx, actor, ref, q, func(clicks []click.Click) error {
		if out == nil {
			startDownload(w, transfer.Formats["csv"].MediaType, "clicks.csv")
			out = csv.NewWriter(w)
			_ = out.Write([]string{"time", "bot", "country", "city", "device", "browser", "system", "referrer", "scan", "rule", "variant"})
		}
		for _, c := range clicks {
			_ = out.Write([]string{ // a failure is kept for out.Error
				c.Time.Format("2006-01-02T15:04:05.000Z07:00"), strconv.FormatBool(c.Bot),
				c.Country, transfer.AsText(c.City), c.Device, c.Browser, c.System, transfer.AsText(c.Referrer),
				strconv.FormatBool(c.Scan), transfer.AsText(c.Rule), transfer.AsText(c.Variant),
			})
		}
		out.Flush()
		return out.Error()
	})
	return endDownload(out != nil, err)
}

func startDownload(w http.ResponseWriter, mediaType, name string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

// endDownload breaks off a file that has failed after its start, so that it cannot pass for whole.
func endDownload(started bool, err error) error {
	if err != nil && started {
		slog.Warn("an export broke off", "error", err)
		panic(http.ErrAbortHandler)
	}
	return err
}
