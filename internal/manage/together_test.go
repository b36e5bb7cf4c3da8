package manage

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAPanicOfOneJobReachesTheCallerAfterTheOthersHaveEnded(t *testing.T) {
	done := make([]bool, 3)
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.HasPrefix(cause, "the second\n") || !slices.Equal(done, []bool{true, false, true}) {
			t.Errorf("the caller got %q, with these jobs done: %v", cause, done)
		}
	}()
	together(len(done), func(i int) {
		if i == 1 {
			panic("the second")
		}
		done[i] = true
	})
}
