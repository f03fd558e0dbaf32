package gputest

import (
	"os"
	"os/exec"
	"testing"
)

// InOwnProcess runs body in a new process, and fails the test if body fails or kills that process. The new process
// runs the calling test again, which must be a top-level one, and has the extra variables in its environment.
func InOwnProcess(t *testing.T, body func(), environment ...string) {
	t.Helper()
	if isOwnProcess(t) {
		body()
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=10m")
	child.Env = append(os.Environ(), childMarker+"="+t.Name())
	child.Env = append(child.Env, environment...)
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// childMarker is the variable that names the test for which a process was started.
const childMarker = "BLOCKSORT_TEST_CHILD"

func isOwnProcess(t *testing.T) bool { return os.Getenv(childMarker) == t.Name() }
