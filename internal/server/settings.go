package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/xhit/go-str2duration/v2"

	"hop/internal/datadir"
	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/mint"
	"hop/internal/screen"
	"hop/internal/visitor"
)

// Settings declares each setting of `hop serve` once. Every flag is also an
// environment variable: --base-url is HOP_BASE_URL.
type Settings struct {
	Listen           string         `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Address for plain HTTP. One port serves everything (${default})."`
	Data             string         `default:"${data}" type:"path" placeholder:"DIR" help:"Folder for the SQLite files, the spool and the admin key (${default})."`
	BaseURL          string         `placeholder:"URL" help:"Start of every short URL, such as https://go.example.com; it may have a path. Changing it keeps every link. The default comes from --listen."`
	HTTPS            string         `name:"https" placeholder:"HOST:PORT" help:"Address to serve HTTPS on, such as :443; --listen then redirects to it. Without --tls-cert, each short domain gets a certificate from --acme-directory, whose terms you accept."`
	TLSCert          string         `name:"tls-cert" type:"path" placeholder:"FILE" help:"Your own certificate with its chain, in PEM. A new one is in use within ten seconds."`
	TLSKey           string         `name:"tls-key" type:"path" placeholder:"FILE" help:"Its key, in PEM."`
	ACMEEmail        string         `name:"acme-email" placeholder:"ADDRESS" help:"A contact for the certificate authority."`
	ACMEDirectory    string         `name:"acme-directory" default:"https://acme-v02.api.letsencrypt.org/directory" placeholder:"URL" help:"The certificate authority (${default})."`
	Role             string         `default:"all" enum:"all,redirect,worker" help:"What the node does: all, redirect (visitors only) or worker (background work only)."`
	Database         string         `placeholder:"URL" help:"A postgres:// URL, which may name several hosts. Without one, SQLite in --data."`
	Replica          string         `placeholder:"URL" help:"A postgres:// URL of a standby, for redirects' lookups."`
	Valkey           string         `placeholder:"URL" help:"A redis:// or valkey:// URL, for the shared cache and the click queue."`
	Region           int            `default:"0" help:"This region's slice of the code space, 0 to 15."`
	CodeLength       int            `default:"7" help:"Length of generated codes, 5 to 10."`
	Schemes          []string       `placeholder:"SCHEME" help:"URL schemes to allow besides http, https, mailto, tel and sms."`
	KeyRateLimit     int64          `default:"100000" help:"Creates a minute for a key without a limit of its own; 0 is no limit."`
	AddressRateLimit int64          `default:"300000" help:"Creates a minute for an address, over all its keys; 0 is no limit."`
	AllowHosts       []string       `placeholder:"HOST" help:"Allow new links only to these hosts and their subdomains."`
	Feeds            []string       `placeholder:"FILE|URL" help:"Lists of harmful hosts or URLs to block."`
	FeedInterval     Duration       `default:"1h" help:"How often the feeds are read again."`
	Classifier       string         `placeholder:"URL" help:"A service that screens new targets. Its key, if any, is HOP_CLASSIFIER_KEY."`
	SafeBrowsingURL  string         `default:"https://safebrowsing.googleapis.com" placeholder:"URL" help:"Where Google Safe Browsing is asked, if HOP_SAFE_BROWSING_KEY is set (${default})."`
	RescreenInterval Duration       `default:"20m" help:"How often popular links are screened again; 0 never."`
	ScannerThreshold int            `default:"300" help:"Distinct unknown names after which a client's lookups are limited; 0 never."`
	FetchTitles      bool           `help:"Fetch the page of each new link that has no title, for its title."`
	TitleNetworks    []netip.Prefix `placeholder:"CIDR" help:"Private networks from which titles may be fetched."`
	OIDCIssuer       string         `name:"oidc-issuer" placeholder:"URL" help:"An OpenID Connect provider for the console. The client's secret is HOP_OIDC_SECRET."`
	OIDCClientID     string         `name:"oidc-client-id" placeholder:"ID" help:"hop's client id at that provider."`
	OIDCDomains      []string       `name:"oidc-domains" placeholder:"DOMAIN" help:"Email domains whose verified people get in without an invitation."`
	OIDCRole         string         `name:"oidc-role" default:"viewer" enum:"viewer,editor" help:"Their role in the first workspace: viewer or editor."`
	CacheSize        Size           `default:"256MiB" help:"Memory for cached links, at about 360 bytes each. With it full, the process peaks at four to five times this."`
	FilterSize       Size           `default:"128MiB" help:"Most memory for the filter that keeps unknown names from PostgreSQL: 1.25 bytes a link."`
	CDNTTL           Duration       `name:"cdn-ttl" default:"0" help:"How long shared caches may keep plain redirects, up to 5m. Clicks that they answer are not counted; 0 lets none."`
	TrustedProxies   []string       `default:"loopback" placeholder:"CIDR" help:"Peers whose forwarding headers are believed: addresses, ranges, loopback, private or none (${default})."`
	CountryHeader    string         `placeholder:"NAME" help:"Header in which a trusted proxy gives the visitor's country, such as CF-IPCountry."`
	GeoIP            string         `name:"geoip" type:"path" placeholder:"FILE" help:"An .mmdb file of up to 1 GiB, for cities. It is held in memory. Countries are built in."`
	SpoolSize        Size           `default:"1GiB" help:"Disk space for clicks that wait for the database."`
	ClickRetention   Duration       `default:"90d" help:"How long single clicks are kept; 0 keeps none. Statistics stay."`
	ClickLogSize     Size           `default:"2GiB" help:"Database space for single clicks. Past it the oldest go."`
	ExpiredRetention Duration       `default:"0" help:"Delete the targets and statistics of links this long after they expire; 0 never does."`
	BackupDir        string         `type:"path" placeholder:"DIR" help:"Folder for scheduled backups of SQLite, best on another disk. Without one there are none."`
	BackupInterval   Duration       `default:"24h" help:"How often a backup is taken."`
	BackupKeep       int            `default:"7" help:"How many scheduled backups are kept."`
	MaxConnections   int            `default:"20000" help:"Connections held at once. Further ones get 503."`
	StopDelay        Duration       `default:"0s" help:"How long a stopping node fails /readyz, and goes on serving, before it stops listening."`
	LogLevel         slog.Level     `default:"info" help:"Least level to log: debug, info, warn or error."`
	LogFormat        string         `default:"text" enum:"text,json" help:"Format of the log on standard error: text or json. It holds no key and no visitor's address."`

	// Keys are no flags, because other users can read a command line.
	AdminKey, ClassifierKey, SafeBrowsingKey, OIDCSecret string `kong:"-"`
}

// Size is a number of bytes, written like 512MiB or 2GB.
type Size uint64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n < 1e6 || n > 1<<50 {
		return fmt.Errorf("%q is not a size from 1MB to 1PiB; write it like 512MiB or 2GB", text)
	}
	*s = Size(n)
	return nil
}

// Duration is a length of time, written like 90d or 36h.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := str2duration.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a length of time; write it like 90d or 36h", text)
	}
	*d = Duration(parsed)
	return nil
}

// Checked is settings that a server can start with, and what their lists hold.
type Checked struct {
	Settings
	visitors     *visitor.Reader
	schemes      link.Schemes
	allowedHosts []string
}

// Check returns the reasons why a server would refuse the settings before it opens anything.
func (s *Settings) Check() (c Checked, faults []error) {
	note := func(prefix string, err error) {
		if err != nil {
			faults = append(faults, fmt.Errorf("%s%w", prefix, err))
		}
	}
	c.Settings = *s
	note("", s.checkValues())
	note("", s.checkHTTPS())
	var err error
	c.visitors, err = visitor.NewReader(s.TrustedProxies, s.CountryHeader)
	note("--trusted-proxies: ", err)
	c.schemes, err = link.NewSchemes(s.Schemes)
	note("--schemes: ", err)
	for _, typed := range s.AllowHosts {
		host, err := screen.ParseHost(typed)
		note("--allow-hosts: ", err)
		c.allowedHosts = append(c.allowedHosts, host)
	}
	return c, faults
}

func (s *Settings) checkValues() error {
	switch {
	case s.Region < 0 || s.Region >= link.Slices:
		return fmt.Errorf("--region must be from 0 to %d", link.Slices-1)
	case s.CodeLength < mint.MinLength || s.CodeLength > mint.MaxLength:
		return fmt.Errorf("--code-length must be from %d to %d", mint.MinLength, mint.MaxLength)
	case s.Database == "" && (s.Valkey != "" || s.Replica != "" || s.Role != "all"):
		return errors.New("--valkey, --replica and --role are for a cluster, which needs --database; on SQLite one node does everything")
	case s.Database != "" && !IsDatabaseURL(s.Database):
		return errors.New("--database must be a postgres:// URL; for SQLite leave it out, and choose the folder with --data")
	case min(s.KeyRateLimit, s.AddressRateLimit) < 0 || max(s.KeyRateLimit, s.AddressRateLimit) > manage.MaxRate:
		return fmt.Errorf("--key-rate-limit and --address-rate-limit must be from 0 to %d", manage.MaxRate)
	case s.Classifier != "" && !isWebURL(s.Classifier), !isWebURL(s.SafeBrowsingURL):
		return errors.New("--classifier and --safe-browsing-url take an http or https URL")
	case time.Duration(s.FeedInterval) < time.Second || (s.RescreenInterval != 0 && time.Duration(s.RescreenInterval) < time.Second):
		return errors.New("--feed-interval and --rescreen-interval must be at least a second")
	case s.ScannerThreshold < 0:
		return errors.New("--scanner-threshold cannot be negative")
	case (s.OIDCIssuer != "" || s.OIDCClientID != "" || len(s.OIDCDomains) > 0) && (!isWebURL(s.OIDCIssuer) || s.OIDCClientID == ""):
		return errors.New("signing in by OpenID Connect needs both --oidc-issuer, which is a URL, and --oidc-client-id")
	case s.BackupDir != "" && s.Database != "":
		return errors.New("--backup-dir is for SQLite; leave it out, and back up PostgreSQL with its own tools")
	case time.Duration(s.BackupInterval) < time.Second || s.BackupKeep < 1:
		return errors.New("--backup-interval must be at least a second, and --backup-keep at least 1")
	case time.Duration(s.CDNTTL) > 5*time.Minute || time.Duration(s.CDNTTL)%time.Second != 0:
		return errors.New("--cdn-ttl takes whole seconds, up to 5m: an edit or a takedown can be that late")
	case s.MaxConnections < 1:
		return errors.New("--max-connections must be at least 1")
	case s.AdminKey != "" && len(s.AdminKey) < datadir.MinAdminKey:
		return fmt.Errorf("HOP_ADMIN_KEY must have at least %d characters; unset it to have one generated", datadir.MinAdminKey)
	}
	return nil
}

// IsDatabaseURL reports whether text can be a --database.
func IsDatabaseURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

func (s *Settings) servesVisitors() bool { return s.Role != "worker" }
func (s *Settings) servesAPI() bool      { return s.Role == "all" }
func (s *Settings) works() bool          { return s.Role != "redirect" }

// localURL is where this machine reaches a server that is bound to addr.
func (s *Settings) localURL(addr net.Addr) string {
	host, _, _ := net.SplitHostPort(s.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	_, port, _ := net.SplitHostPort(addr.String())
	return "http://" + net.JoinHostPort(host, port)
}

func (s *Settings) base(addr net.Addr) (link.Base, error) {
	if s.BaseURL == "" {
		return link.ParseBase(s.localURL(addr))
	}
	base, err := link.ParseBase(s.BaseURL)
	if err != nil {
		return base, fmt.Errorf("--base-url: %w", err)
	}
	return base, nil
}
