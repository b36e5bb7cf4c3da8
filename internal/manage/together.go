package manage

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// together does n jobs side by side. A job's panic becomes the caller's, because
// outside a request's goroutine it would end the process.
func together(n int, job func(i int)) {
	var jobs sync.WaitGroup
	var fault atomic.Pointer[string]
	for i := range n {
		jobs.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					fault.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			job(i)
		})
	}
	if jobs.Wait(); fault.Load() != nil {
		panic(*fault.Load())
	}
}
