package e2e

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func unzipped(t *testing.T, file string) map[string][]byte {
	t.Helper()
	r, err := zip.OpenReader(file)
	must(t, err)
	defer r.Close()
	files := map[string][]byte{}
	for _, f := range r.File {
		files[f.Name], err = fs.ReadFile(r, f.Name)
		must(t, err)
	}
	return files
}

// rezipped returns a backup in which a file has been changed, or for nil left out.
func rezipped(t *testing.T, file, changed string, change func([]byte) []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, data := range unzipped(t, file) {
		if name == changed && change == nil {
			continue
		} else if name == changed {
			data = change(data)
		}
		entry, err := w.Create(name)
		must(t, err)
		_, err = entry.Write(data)
		must(t, err)
	}
	must(t, w.Close())
	return out.Bytes()
}

// withManifestOf returns a ZIP file that claims a manifest of that size.
func withManifestOf(t *testing.T, size uint64) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	_, err := w.CreateRaw(&zip.FileHeader{Name: "manifest.json", Method: zip.Deflate, UncompressedSize64: size})
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestRestoreRefusesBadFilesAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	file := s.Backup(t)
	s.Create(t, NewLink{URL: page, Alias: "late"})
	s.Stop(t)
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		must(t, err)
		return data
	}
	flip := func(data []byte) []byte {
		data[len(data)/2] ^= 1
		return data
	}
	manifest := func(pattern, text string) []byte {
		return rezipped(t, file, "manifest.json", func(data []byte) []byte { return regexp.MustCompile(pattern).ReplaceAll(data, []byte(text)) })
	}
	newer := startWithMenu(t)
	execute(t, newer.SQLite(t), `INSERT INTO links_schema (version_id, is_applied) VALUES (999, 1)`)
	for _, bad := range []struct {
		data   []byte
		reason string
	}{
		{nil, "is not a backup"},
		{read(s.Path("hop.db")), "is not a backup"},
		{read(file)[:len(read(file))-30], "cut short"},
		{flip(read(file)), "is damaged"},
		{rezipped(t, file, "manifest.json", nil), "is not a backup"},
		{rezipped(t, file, "clicks.db", nil), "is damaged (clicks.db"},
		{rezipped(t, file, "hop.db", flip), "hop.db: wrong checksum"},
		{manifest(`"files":\[`, `"files":[{"name":"spool/../../admin.key"},`), "no backup has such a file"},
		{withManifestOf(t, 256<<20+1), "limit of 256 MiB"},
		{manifest(`"hopBackup":1`, `"hopBackup":2`), "upgrade hop"},
		{read(newer.Backup(t)), "upgrade hop"},
		{manifest(`"time":"\d+`, `"time":"2999`), "clock is behind"},
		{manifest(`"time":"\d+`, `"time":"2001`), "with --rate"},
	} {
		path := filepath.Join(t.TempDir(), "bad.zip")
		must(t, os.WriteFile(path, bad.data, 0o600))
		s.CLI(t, "restore", path, "--replace").WantFailure(t, 1, bad.reason)
	}
	s.CLI(t, "restore", file+".missing").WantFailure(t, 1, "name a file")
	s.CLI(t, "restore", t.TempDir()).WantFailure(t, 1, "file that `hop backup` wrote")
	s.CLI(t, "restore").WantFailure(t, 2, "either")
	s.CLI(t, "restore", file, "--since", "2020-01-01 10:00").WantFailure(t, 2, "with its zone")
	s.CLI(t, "restore", file, "--rate", "0").WantFailure(t, 2, "at least 1")
	s.Restart(t)
	s.Visit(t, "late").WantRedirect(t, page)
	equal(t, "a trace of a restore", slices.ContainsFunc(namesIn(t, s.Data), func(name string) bool { return strings.HasPrefix(name, "re") }), false)
}

func TestG9BackupIsPrivateAndHasNoSaltOrAdminKey(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	var today, tomorrow []byte
	must(t, s.SQLite(t).QueryRowContext(t.Context(), `SELECT min(value), max(value) FROM secrets WHERE name LIKE 'salt/%'`).Scan(&today, &tomorrow))
	file := s.Backup(t)
	for name, data := range unzipped(t, file) {
		for _, secret := range [][]byte{today, tomorrow, []byte(s.Key)} {
			equal(t, "a secret being in "+name, bytes.Contains(data, secret), false)
		}
	}
	info, err := os.Stat(file)
	must(t, err)
	if runtime.GOOS != "windows" {
		equal(t, "the file's mode", info.Mode(), 0o600)
	}
	// What a killed backup has left has salts, and goes with the next one.
	left := filepath.Join(t.TempDir(), ".hop-backup-1")
	must(t, os.Mkdir(left, 0o700))
	must(t, os.Chtimes(left, time.Time{}, time.Now().Add(-time.Hour)))
	s.CLI(t, "backup", filepath.Dir(left)).OK(t)
	if names := namesIn(t, filepath.Dir(left)); len(names) != 1 || !strings.HasSuffix(names[0], "Z.zip") {
		t.Errorf("the folder has %q", names)
	}
	s.CLI(t, "backup", file).WantFailure(t, 1, "never overwrites")
	s.CLI(t, "backup", filepath.Join(file+".missing", "hop.zip")).WantFailure(t, 1, "a folder that exists")
	Run(t, nil, "backup", file+"2", "--data", t.TempDir()).WantFailure(t, 1, "has no hop.db")
	equal(t, "the folder", strings.Join(namesIn(t, filepath.Dir(file)), " "), "hop.zip")
}

// withSpooledClicks returns a killed server on whose link "menu" there are 12 clicks: 5 that
// are in both the database and the spool, as after a crash, and 7 only in the spool.
func withSpooledClicks(t *testing.T, s *Server) *Server {
	t.Helper()
	unlock := s.LockClicks(t)
	s.Click(t, 5, "menu")
	applied := s.AwaitSpooled(t, 5)
	unlock()
	s.AwaitClicks(t, "menu", 5)
	awaitMetric(t, s, "hop_click_spool_bytes", 0)
	unlock = s.LockClicks(t)
	s.Click(t, 7, "menu")
	s.AwaitSpooled(t, 7)
	s.Kill(t)
	unlock()
	for path, data := range applied {
		must(t, os.WriteFile(path, data, 0o600))
	}
	return s
}

func TestG7BackupCountsTheSpoolsClicksOnce(t *testing.T) {
	t.Parallel()
	restored, _ := restoreElsewhere(t, withSpooledClicks(t, startWithMenu(t)).Backup(t))
	awaitMetric(t, restored, "hop_click_spool_bytes", 0)
	restored.WantClicks(t, "menu", 12)
}

func TestScheduledBackupsRotateOnlyTheirOwnFiles(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	foreign := []string{"hop-20200101T000000Z.zip", "hop-auto-00000000-20200101T000000Z.zip", "notes.txt"}
	for _, name := range foreign {
		must(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	own := func() []string {
		return slices.DeleteFunc(namesIn(t, folder), func(name string) bool { return slices.Contains(foreign, name) })
	}
	s := startWithMenu(t, "--backup-dir", folder, "--backup-interval", "1s", "--backup-keep", "2")
	poll(t, "four backups have been taken", func() bool { return strings.Count(s.Log(), "backed up") >= 4 })
	s.Stop(t)
	kept := own()
	equal(t, "the number of own files, and of all", [2]int{len(kept), len(namesIn(t, folder))}, [2]int{2, 5})
	restored, _ := restoreElsewhere(t, filepath.Join(folder, kept[1]))
	restored.Visit(t, "menu").WantRedirect(t, page)

	// A restart finds the last backup. One that fails its check deletes nothing.
	db := s.SQLite(t)
	execute(t, db, `PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE INDEX links_by_name ON links (target, domain_id)' WHERE name = 'links_by_name'`)
	must(t, db.Close())
	kept, s.Flags = own(), append(s.Flags, "--backup-keep", "1")
	s.Restart(t)
	poll(t, "a backup has failed", func() bool { return s.Metric(t, "hop_backup_failures_total") > 0 })
	if age := s.Metric(t, "hop_backup_age_seconds"); age < 1 || age > 2*patience.Seconds() {
		t.Errorf("the last backup's age is %v", age)
	}
	s.Stop(t)
	contains(t, "the log", s.Log(), "the database is damaged")
	equal(t, "the files", strings.Join(own(), " "), strings.Join(kept, " "))
	WantRefusal(t, Config{Flags: []string{"--backup-keep", "0"}}, "at least 1")
}
