//go:build linux || darwin

package backup

import "golang.org/x/sys/unix"

// FreeSpace returns the room on a folder's disk.
func FreeSpace(folder string) (bytes uint64, known bool) {
	var disk unix.Statfs_t
	// A file system without a size, such as a mounted bucket, reports no blocks.
	known = unix.Statfs(folder, &disk) == nil && disk.Blocks > 0
	return disk.Bavail * uint64(disk.Bsize), known
}
