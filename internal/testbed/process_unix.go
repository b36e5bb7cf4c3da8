//go:build linux || darwin

package testbed

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// account is the user that servers run as, or nil for the present one.
var account = sync.OnceValues(func() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
})

// confine takes root's rights from a command, and keeps Ctrl-C from reaching it.
func confine(cmd *exec.Cmd) error {
	credential, err := account()
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential, Setpgid: true}
	return err
}

// handOver gives a file to the servers' user.
func handOver(path string) error {
	credential, err := account()
	if credential == nil || err != nil {
		return err
	}
	return os.Chown(path, int(credential.Uid), int(credential.Gid))
}

// children is needed because each of PostgreSQL's has a process group of its own.
func children(parent int) (pids []int) {
	var found []string
	if runtime.GOOS == "linux" {
		files, _ := filepath.Glob("/proc/[0-9]*/stat")
		for _, file := range files {
			stat, _ := os.ReadFile(file)
			// After the name in brackets come the state and the parent.
			fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
			if len(fields) > 1 && fields[1] == strconv.Itoa(parent) {
				found = append(found, filepath.Base(filepath.Dir(file)))
			}
		}
	} else {
		output, _ := exec.Command("pgrep", "-P", strconv.Itoa(parent)).Output()
		found = strings.Fields(string(output))
	}
	for _, text := range found {
		if pid, err := strconv.Atoi(text); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func signal(sig syscall.Signal, pids ...int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, sig) // fails only if it has exited
	}
}

// freeze stops a process and its children, and returns them. The parent goes
// first, so that it neither starts nor reaps a child meanwhile.
func freeze(pid int) []int {
	signal(syscall.SIGSTOP, pid)
	family := append(children(pid), pid)
	signal(syscall.SIGSTOP, family...)
	return family
}

func thaw(pid int) { signal(syscall.SIGCONT, append(children(pid), pid)...) }

func killFamily(pid int) { signal(syscall.SIGKILL, freeze(pid)...) }

// releaseSegment has a System V memory segment freed when its last user exits.
func releaseSegment(id int) { _, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) }
