package backup

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// An archive that passes has the files that it promises, and all of them stay within the data folder.
func FuzzArchive(f *testing.F) {
	const content = "rows"
	m := Manifest{Format: format}
	for _, name := range append([]string{spoolFolder + "/1-a.clicks"}, databases...) {
		m.Files = append(m.Files, File{name, int64(len(content)), fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
	}
	manifest, _ := json.Marshal(m)
	// The manifest is changed before it is packed, to get past the checksums, and the archive after.
	f.Add(manifest, uint16(0), []byte{})
	f.Add(manifest, uint16(26), []byte("\xff\xff"))
	f.Add(manifest, uint16(57), []byte("\xff\xff\xff\x0f")) // the size of the manifest in the directory
	path := filepath.Join(f.TempDir(), packed)
	f.Fuzz(func(t *testing.T, manifest []byte, fromEnd uint16, damage []byte) {
		var data bytes.Buffer
		w := zip.NewWriter(&data)
		add := func(name string, content []byte) {
			entry, _ := w.CreateHeader(&zip.FileHeader{Name: name})
			_, _ = entry.Write(content)
		}
		for _, file := range m.Files {
			add(file.Name, []byte(content))
		}
		add(manifestName, manifest)
		_ = w.Close()
		copy(data.Bytes()[data.Len()-int(fromEnd)%data.Len():], damage)
		if err := os.WriteFile(path, data.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		a, err := openArchive(path)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 128<<20 {
			t.Fatalf("opening %d bytes takes %d", data.Len(), after.TotalAlloc-before.TotalAlloc)
		}
		if err != nil {
			return
		}
		defer a.Close()
		for _, file := range a.Files {
			var got bytes.Buffer
			if !filepath.IsLocal(file.Name) || (a.read(t.Context(), file, &got) == nil && got.Len() > 0 && got.String() != content) {
				t.Fatalf("%+v passes with %q", file, &got)
			}
		}
	})
}
