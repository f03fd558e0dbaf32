package decode

import "io"

// Write is w.Write, but a writer that takes less than all of data without saying why has failed, as for io.Copy.
func Write(w io.Writer, data []byte) (int64, error) {
	n, err := w.Write(data)
	if n < len(data) && err == nil {
		err = io.ErrShortWrite
	}
	return int64(n), err
}
