//go:build !unix

package cli

// SurviveClosedStderr does nothing on a system without SIGPIPE.
func SurviveClosedStderr() {}
