package pace

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// brief is how long a job can run before it counts as long.
	brief = 5 * time.Millisecond
	// linger is how long threads are kept for the next long job. Each change stops the world.
	linger = time.Second
	// mostThreads is the most that GOMAXPROCS is raised to.
	mostThreads = 4
)

// room keeps GOMAXPROCS above the number of long jobs. The system then shares the processor
// out, and wakes the spare thread when a request comes. That is not done all the time:
// on one core it costs about a twentieth of the redirects and writes, and doubles the p99.
var room struct {
	sync.Mutex
	visited func() bool
	jobs    int
	// extra is what has been added to GOMAXPROCS, and neededAt when all of it was last wanted.
	extra    atomic.Int64
	neededAt time.Time
	// due is set while a review is.
	due bool
}

// MakeRoom has Aside take effect whenever visited reports that there are visitors.
func MakeRoom(visited func() bool) {
	room.Lock()
	defer room.Unlock()
	room.visited = visited
}

// Aside keeps a job that may be long, and cannot be sliced, from holding up redirects until done is called.
func Aside() (done func()) {
	if runtime.NumCPU() >= mostThreads {
		return func() {}
	}
	long := time.AfterFunc(brief, func() { countJobs(1) })
	return func() {
		if !long.Stop() {
			countJobs(-1)
		}
	}
}

func countJobs(change int) {
	room.Lock()
	defer room.Unlock()
	room.jobs += change
	review()
}

func review() {
	threads, extra, wanted := cores(), room.extra.Load(), int64(0)
	// If a quota or the operator keeps hop off some cores, more threads would use those.
	if threads == runtime.NumCPU() && room.visited != nil && room.visited() {
		wanted = int64(max(min(room.jobs+1, mostThreads)-threads, 0))
	}
	if wanted >= extra || time.Since(room.neededAt) > linger {
		room.neededAt = time.Now()
		room.extra.Store(wanted)
		if wanted > 0 {
			runtime.GOMAXPROCS(threads + int(wanted))
		} else if extra > 0 {
			runtime.SetDefaultGOMAXPROCS() // which follows a change of cores or of quota again
		}
	}
	if !room.due && (room.jobs > 0 || Crowded()) {
		room.due = true
		time.AfterFunc(linger/10, func() {
			room.Lock()
			defer room.Unlock()
			room.due = false
			review()
		})
	}
}

func cores() int { return runtime.GOMAXPROCS(0) - int(room.extra.Load()) }

// Cores is GOMAXPROCS without what Aside has added.
func Cores() int {
	room.Lock()
	defer room.Unlock()
	return cores()
}

// Crowded reports whether Aside has added any threads.
func Crowded() bool { return room.extra.Load() > 0 }
