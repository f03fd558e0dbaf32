// Package divide lets tests raise SIGFPE inside Go's own code on amd64. That takes assembly, because compiled Go checks
// each divisor first, and a test file cannot hold assembly.
package divide
