package link

import "strings"

// Domain is a short domain.
type Domain struct {
	ID ID
	Base
	// Workspace is the only one that can make links here. Zero means all.
	Workspace ID
	// RootURL and NotFoundURL, if set, take the visitors to the bare domain and
	// to a name that it does not have.
	RootURL, NotFoundURL string
	// Removed is set for a domain that answers 410 to everything.
	Removed bool
}

// OpenTo reports whether a workspace can make links on the domain.
func (d *Domain) OpenTo(workspace ID) bool {
	return !d.Removed && (d.Workspace == 0 || d.Workspace == workspace)
}

// SendsTo returns the domain's RootURL or NotFoundURL if a base holds it, and else "".
func (d *Domain) SendsTo(base Base) string {
	for _, fallback := range []string{d.RootURL, d.NotFoundURL} {
		if d.Removed || !strings.Contains(fallback, base.Host) {
			continue
		}
		if target, _ := (Schemes{}).ParseTarget(fallback); base.Holds(target) {
			return fallback
		}
	}
	return ""
}
