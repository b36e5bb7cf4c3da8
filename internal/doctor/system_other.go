//go:build !unix

package doctor

// checkAccess finds nothing here, where a file's mode does not say who may write it.
func checkAccess(*exam) {}

func openFiles() (limit float64, known bool) { return 0, false }
