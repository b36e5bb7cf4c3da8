//go:build !linux && !darwin

package backup

// FreeSpace is unknown here, so a full disk shows only when a write fails.
func FreeSpace(string) (bytes uint64, known bool) { return 0, false }
