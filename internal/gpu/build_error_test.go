package gpu_test

import (
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
)

func TestABuildErrorQuotesTheLineThatMatters(t *testing.T) {
	// In each log, that line starts with a star.
	for compiler, log := range map[string]string{
		"PoCL":               "*error: source:2:59: use of undeclared identifier 'bad'\nDevice pthread failed to build the program",
		"PoCL's linker":      "Error(s) while linking: \n*Cannot find symbol missing in kernel library\nDevice pthread failed to build the program",
		"Mesa":               "source:1:2: warning: an error: none\n*source:2:59: error: use of undeclared identifier 'bad'\nError executing LLVM compilation action.",
		"Mesa's linker":      "source:1:2: warning: unused variable 'error'\n*(file=input,line=0,column=0,index=0): Unresolved external reference to \"missing\".",
		"Oclgrind":           "input.cl:3:49: warning: unused label\nerror_exit: return;\n^\n*input.cl:3:59: error: use of undeclared identifier 'bad'\n",
		"NVIDIA's assembler": "source:1:5: warning: unused variable 'error'\n*ptxas fatal   : Unresolved extern function 'missing'\n",
		"unknown":            "Compilation started\n*ERROR in line 3\n",
		"unknown and terse":  "\n*out of registers\nstopped\n",
	} {
		before, rest, _ := strings.Cut(log, "*")
		want, _, _ := strings.Cut(rest, "\n")
		if got := (&gpu.BuildError{Log: before + rest}).Error(); got != "the program does not build: "+want {
			t.Errorf("%s: got %q", compiler, got)
		}
	}
}
