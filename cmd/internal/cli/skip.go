package cli

import "io"

// A SkipWriter drops the first Skip bytes that are written to it, and passes the rest on.
type SkipWriter struct {
	Writer io.Writer
	Skip   int64
}

func (s *SkipWriter) Write(p []byte) (int, error) {
	dropped := int(min(s.Skip, int64(len(p))))
	s.Skip -= int64(dropped)
	if dropped == len(p) {
		return dropped, nil
	}
	n, err := s.Writer.Write(p[dropped:])
	return dropped + n, err
}
