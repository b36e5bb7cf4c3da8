//go:build !linux && !darwin

package backup

// freeSpace is unknown here, so a full disk shows only when a write fails.
func freeSpace(string) (bytes uint64, known bool) { return 0, false }
