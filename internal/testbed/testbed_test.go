package testbed

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func wantSQL(t *testing.T, database, want string, statements ...string) {
	t.Helper()
	if got, err := SQL(database, statements...); err != nil || got != want {
		t.Fatalf("%q gives %q, %v; want %q", statements, got, err, want)
	}
}

func TestDatabasesAreEmptyAndApart(t *testing.T) {
	t.Parallel()
	for range 2 {
		wantSQL(t, Database(t), "0", "CREATE TABLE t (n int)", "SELECT count(*) FROM t")
	}
}

func TestPostgresRecoversLagsAndFailsOver(t *testing.T) {
	t.Parallel()
	primary := NewPostgres(t)
	database, err := primary.NewDatabase()
	check(t, err)
	wantSQL(t, database, "", "CREATE TABLE t AS SELECT 1 AS n")
	wantSQL(t, Via(database, NewPgBouncer(t, primary).Address), "1", "SELECT n FROM t")
	check(t, primary.Restart())

	standby := NewStandby(t, primary, true)
	replica := Via(database, standby.Address)
	check(t, standby.CatchUp(primary))
	check(t, standby.PauseReplay())
	wantSQL(t, database, "", "UPDATE t SET n = 2")
	wantSQL(t, replica, "1", "SELECT n FROM t")
	primary.Kill()
	check(t, standby.ResumeReplay())
	check(t, standby.Promote())
	wantSQL(t, Via(database, primary.Address, standby.Address), "3", "UPDATE t SET n = n + 1 RETURNING n")
}

func TestValkeyHangsAndRestartsEmpty(t *testing.T) {
	t.Parallel()
	v := NewValkey(t)
	proxy := NewProxy(t, v.Address)
	c, err := net.Dial("tcp", proxy.Address)
	check(t, err)
	defer c.Close()
	for i, fault := range []struct{ begin, end func() }{{v.Pause, v.Resume}, {proxy.Hang, proxy.Heal}} {
		fault.begin()
		_, err := io.WriteString(c, "INCR n\r\n")
		check(t, errors.Join(err, c.SetDeadline(time.Now().Add(100*time.Millisecond))))
		if got, err := readReply(bufio.NewReader(c)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("a hung server gives %q, %v", got, err)
		}
		fault.end()
		check(t, c.SetDeadline(time.Now().Add(patience)))
		if got, err := readReply(bufio.NewReader(c)); got != fmt.Sprint(i+1) {
			t.Fatalf("the late answer is %q, %v; want %d", got, err, i+1)
		}
	}
	check(t, v.Restart())
	check(t, v.expect("0", "DBSIZE"))
}

func TestSentinelFailsOver(t *testing.T) {
	t.Parallel()
	s := NewSentinel(t)
	s.Primary.Kill()
	check(t, s.AwaitFailover())
	check(t, s.Replica.expect("OK", "SET", "a", "1"))
}

func TestClusterSharesOutTheKeys(t *testing.T) {
	t.Parallel()
	c := NewValkeyCluster(t)
	check(t, c.Shards[2].expect("OK", "SET", "a", "1"))
	if _, err := c.Shards[0].Do("GET", "a"); err == nil || err.Error() != "MOVED 15495 "+c.Shards[2].Address {
		t.Errorf("another shard answers %v", err)
	}
}

func TestNginxPassesOverADeadNode(t *testing.T) {
	t.Parallel()
	live := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	defer live.Close()
	dead, err := FreeAddress()
	check(t, err)
	n := NewNginx(t, dead, live.Listener.Addr().String())
	for range 4 {
		response, err := live.Client().Get(n.URL())
		check(t, err)
		if _ = response.Body.Close(); response.StatusCode != http.StatusTeapot {
			t.Errorf("the status is %d", response.StatusCode)
		}
	}
}

func TestServersEndWithTheirProgram(t *testing.T) {
	if os.Getenv("HOP_TEST_DOOMED") != "" {
		v := NewValkey(t)
		v.Pause()
		fmt.Println(v.Address, v.dir)
		time.Sleep(patience)
		return
	}
	t.Parallel()
	NewValkey(t) // skips where the child would
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "HOP_TEST_DOOMED=1")
	output, err := child.StdoutPipe()
	check(t, err)
	check(t, child.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	check(t, err)
	var orphan Server
	orphan.Address, orphan.dir, _ = strings.Cut(strings.TrimSpace(line), " ")
	check(t, accepts(orphan.Address))
	check(t, child.Process.Kill())
	_ = child.Wait()
	check(t, await("the server and its folder are gone", func() error {
		if _, err := os.Stat(orphan.dir); err == nil || accepts(orphan.Address) == nil {
			return errors.New("one is still there")
		}
		return nil
	}))
}
