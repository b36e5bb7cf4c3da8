package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"hop/internal/datadir"
	"hop/internal/store"
)

// pack writes the archive into scratch, and completes its manifest.
func pack(ctx context.Context, dir, scratch datadir.Dir, m *Manifest) error {
	return create(scratch.Path(packed), func(out io.Writer) error {
		w := zip.NewWriter(out)
		w.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, flate.BestSpeed) })
		// The spool comes first. A batch that leaves it meanwhile is then in the copy
		// of the database, and one that is in both is known there as applied.
		batches, err := os.ReadDir(dir.Path(spoolFolder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, batch := range batches {
			if name := spoolFolder + "/" + batch.Name(); spooled.MatchString(name) {
				if err := m.add(ctx, w, dir, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
		}
		if err := store.Snapshot(ctx, string(dir), string(scratch)); err != nil {
			return err
		}
		if m.Counts, err = store.Count(ctx, string(scratch)); err != nil {
			return err
		}
		for _, name := range databases {
			if err := m.add(ctx, w, scratch, name); err != nil {
				return err
			}
		}
		entry, err := m.begin(w, manifestName)
		if err != nil {
			return err
		}
		return errors.Join(json.NewEncoder(entry).Encode(m), w.Close())
	})
}

func (m *Manifest) begin(w *zip.Writer, name string) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: m.Time}
	header.SetMode(0o600)
	return w.CreateHeader(header)
}

func (m *Manifest) add(ctx context.Context, w *zip.Writer, dir datadir.Dir, name string) error {
	source, err := os.Open(dir.Path(name))
	if err != nil {
		return err
	}
	defer source.Close()
	entry, err := m.begin(w, name)
	if err != nil {
		return err
	}
	file, err := pour(ctx, name, entry, source)
	m.Files = append(m.Files, file)
	return err
}
