package link

// Verdict says what visitors to a target get. The zero Verdict is no opinion.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Warn  Verdict = "warn"
	Block Verdict = "block"
)

// Source is where a verdict comes from. The values are stored.
type Source string

// The sources. A ruling's source also says what its subject is.
const (
	// These judge one target.
	ByAdmin        Source = "admin"
	BySafeBrowsing Source = "safe-browsing"
	ByClassifier   Source = "classifier"
	// ByBlocklist judges a host with its subdomains.
	ByBlocklist Source = "blocklist"
	// BySuspension judges all that a key or a workspace has made.
	BySuspension Source = "suspension"
	// ByTakedown disables one link, until its own region has done so.
	ByTakedown Source = "takedown"
	// ByFeed comes from a setting, and is never stored.
	ByFeed Source = "feed"
)

// Finding is a verdict other than Allow, or else the zero Finding.
type Finding struct {
	Verdict Verdict
	Source  Source
}

// Ruling is what one source says of one subject. One without a verdict
// withdraws the one before.
type Ruling struct {
	Source  Source
	Subject string
	Verdict Verdict
	Reason  string
	At      Time
	// Seq is higher than that of every ruling that its region knew of.
	Seq int64
}

// Progress has a place in what each region has written.
type Progress [Slices]int64
