package divide

// Unchecked returns a/b, and raises SIGFPE if b is zero.
func Unchecked(a, b uint64) uint64
