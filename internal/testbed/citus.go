package testbed

import (
	"fmt"
	"net"
	"net/url"
	"strings"
)

// citusWorkers returns the addresses of the workers of the database at a URL, or none if it lacks Citus.
func citusWorkers(database string) ([]string, error) {
	if has, err := SQL(database, "SELECT to_regclass('pg_dist_node') IS NOT NULL"); has != "t" {
		return nil, err
	}
	workers, err := SQL(database, "SELECT nodename || ':' || nodeport FROM pg_dist_node WHERE groupid <> 0 ORDER BY groupid")
	return strings.Fields(workers), err
}

// AddWorker makes a server a worker of the database at a URL. It creates that database there.
func AddWorker(database, worker string) error {
	u, err := url.Parse(database)
	if err != nil {
		return err
	}
	name := u.Path[1:]
	u.Path = "/postgres"
	if _, err := SQL(Via(u.String(), worker), "CREATE DATABASE "+name); err != nil {
		return err
	}
	if _, err := SQL(Via(database, worker), "CREATE EXTENSION citus"); err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(worker)
	_, err = SQL(database, "CREATE EXTENSION IF NOT EXISTS citus",
		fmt.Sprintf("SELECT citus_set_coordinator_host('%s', %s)", u.Hostname(), u.Port()), fmt.Sprintf("SELECT citus_add_node('%s', %s)", host, port))
	return err
}
