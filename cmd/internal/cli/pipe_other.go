//go:build !linux

package cli

import "os"

// GrowPipe does nothing on this system.
func GrowPipe(*os.File) {}
