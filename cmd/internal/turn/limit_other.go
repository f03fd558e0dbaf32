//go:build !unix

package turn

import "math"

func openFileLimit() int64 { return math.MaxInt32 }
