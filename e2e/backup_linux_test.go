package e2e

import (
	"strings"
	"testing"
)

func TestBackupOnAFullDiskLeavesNoPartOfAFile(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := startWithMenu(t, "--backup-dir", folder, "--backup-interval", "1s")
	lift := s.limitFiles(t, 50_000)
	poll(t, "a backup has failed", func() bool { return s.Metric(t, "hop_backup_failures_total") > 0 })
	s.Visit(t, "menu").WantRedirect(t, page)
	lift()
	taken := strings.Count(s.Log(), "backed up")
	poll(t, "backups go on", func() bool { return strings.Count(s.Log(), "backed up") > taken })
	s.Stop(t)
	equal(t, "the number of files", len(namesIn(t, folder)), strings.Count(s.Log(), "backed up"))
}
