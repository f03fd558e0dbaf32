package gpu

import (
	"fmt"
	"os"
	"strings"
)

// These variables each have one value, and are otherwise unset.
const (
	// EnvKernels is the variable that, set to "portable", gives every device the kernels that any GPU can run.
	EnvKernels = "BLOCKSORT_KERNELS"
	// EnvChecks is the variable that, set to "always", makes every driver untrusted.
	EnvChecks = "BLOCKSORT_CHECKS"
)

var variableValues = map[string]string{EnvKernels: "portable", EnvChecks: "always"}

func isSet(variable string) bool {
	return strings.EqualFold(strings.TrimSpace(os.Getenv(variable)), variableValues[variable])
}

// checkVariables refuses any other value. Whoever set it would rely on a precaution that the library is not taking.
func checkVariables() error {
	for _, variable := range []string{EnvKernels, EnvChecks} {
		if value := os.Getenv(variable); value != "" && !isSet(variable) {
			return fmt.Errorf("no device is used while %s is %q: set it to %s, or unset it", variable, value, variableValues[variable])
		}
	}
	return nil
}
