package main

import (
	"cmp"
	"math"
	"math/rand/v2"
	"net/http"
)

// workload is one row of the table.
type workload struct {
	name string
	// target is the least ratio to the peer that is good enough.
	target float64
	// links is how many the database holds.
	links int
	// pick chooses the link of the next request. Without it the codes are random.
	pick func() int
	// status is what every answer must be.
	status int
	// batch is how many links one request creates, if that is more than one.
	batch int
	// imported is how many rows a file has that is imported instead, and unnamed makes it a list of URLs.
	imported int
	unnamed  bool
	// reconnect opens a connection for each request, to nginx too.
	reconnect bool
	// secure makes both servers speak TLS.
	secure bool
	// open is how many connections there are, to nginx too, if not the usual number.
	open int
	// ruled gives the links five rules, and screened gives hop a large feed and a classifier that hangs.
	ruled, screened bool
	database        database
	flags           []string
	// beside is a path of the API that one more client asks for, again and again.
	beside string
	// statement makes pgbench the peer instead of nginx.
	statement string
}

func (w workload) creates() bool {
	return w.status == http.StatusCreated || w.batch > 0 || w.imported > 0 || w.ruled
}

func (w workload) connections() int { return cmp.Or(w.open, connections) }

type database int

const (
	sqlite database = iota
	postgres
	postgresAndValkey
)

const (
	hotLinks = 1000
	million  = 1_000_000
	// zipfStride is also the most popular link.
	zipfStride = 611_953
)

func uniform(links int) func() int { return func() int { return rand.N(links) } }

func hot() int { return rand.N(hotLinks) }

// zipf gives rank k a share proportional to 1/k. Ranks are spread over the
// links, so that the popular ones are not neighbours in the database.
func zipf() int {
	rank := int(math.Round(0.5 * math.Pow(2*million, rand.Float64())))
	return rank * zipfStride % million
}

var workloads = []workload{
	{name: "1,000 hot links", target: 1, links: million, pick: hot, status: http.StatusFound},
	{name: "One viral link", target: 1, links: million, pick: uniform(1), status: http.StatusFound},
	{name: "1 million links, Zipf", target: 0.6, links: million, pick: zipf, status: http.StatusFound},
	{name: "10 million links, uniform", target: 0.2, links: 10 * million, pick: uniform(10 * million), status: http.StatusFound},
	{name: "Unknown codes", target: 0.4, links: million, status: http.StatusNotFound},
	{name: "A connection for each click", target: 0.9, links: million, pick: hot, status: http.StatusFound, reconnect: true},
	{name: "Hot links beside a large tag's statistics", links: million, pick: hot, status: http.StatusFound, beside: "/v1/stats?tag=campaign"},
	{name: "10,000 open connections", links: million, pick: hot, status: http.StatusFound, open: 10_000},
	{name: "TLS, kept alive", links: million, pick: hot, status: http.StatusFound, secure: true},
	{name: "TLS, a handshake for each click", links: million, pick: hot, status: http.StatusFound, secure: true, reconnect: true},
	{name: "Durable single creates", target: 0.07, links: million, status: http.StatusCreated},
	{name: "Batch creates", target: 0.25, links: million, status: http.StatusOK, batch: 1000},
	importing("Import of 500,000 rows", million/2, false, sqlite),
	importing("Import of 5 million rows", 5*million, false, sqlite),
	importing("Import of a million bare URLs", million, true, sqlite),
	{name: "Links with five rules", target: 0.8, links: million, pick: hot, status: http.StatusFound, ruled: true},
	{name: "Screened: hot links", target: 1, links: million, pick: hot, status: http.StatusFound, screened: true},
	{name: "Screened: single creates", target: 0.07, links: million, status: http.StatusCreated, screened: true},
	{name: "PostgreSQL: hot links", target: 1, links: million, pick: hot, status: http.StatusFound, database: postgres},
	{name: "PostgreSQL and Valkey: hot links", target: 1, links: million, pick: hot, status: http.StatusFound, database: postgresAndValkey},
	{name: "PostgreSQL: unknown codes", links: million, status: http.StatusNotFound, database: postgres},
	{name: "PostgreSQL: creates", target: 0.5, links: million, status: http.StatusCreated, database: postgres, statement: bareInsert},
	{name: "PostgreSQL: batch creates", links: million, status: http.StatusOK, batch: 1000, database: postgres},
	importing("PostgreSQL: import of 500,000 rows", million/2, false, postgres),
	{
		name: "PostgreSQL: cache misses", target: 0.5, links: million, pick: uniform(million), status: http.StatusFound,
		database: postgres, statement: bareLookup, flags: []string{"--cache-size", "1MB"},
	},
}
