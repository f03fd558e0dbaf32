package bzcmd

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

func TestAFilesDigestIsThatOfAllItsBytes(t *testing.T) {
	data := synth.Random(1, 2*digestChunk+77)
	for _, size := range []int{0, 1, digestChunk - 1, digestChunk, digestChunk + 1, len(data)} {
		want := digest{int64(size), format.UpdateCRC(0, data[:size])}
		for _, expectedSize := range []int{size, 0, size + 2*digestChunk} {
			got, err := digestFile(t.Context(), bytes.NewReader(data[:size]), int64(expectedSize), 3)
			if got != want || err != nil {
				t.Errorf("expecting %d bytes: got %v, %v; want %v", expectedSize, got, err, want)
			}
		}
	}
}

type unreadable struct{ err error }

func (u unreadable) ReadAt([]byte, int64) (int, error) { return 0, u.err }

func TestADigestEndsWithItsError(t *testing.T) {
	file := unreadable{errors.New("bad sector")}
	if _, err := digestFile(t.Context(), file, 5*digestChunk, 2); err != file.err {
		t.Errorf("got %v, want %v", err, file.err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := digestFile(cancelled, file, 5*digestChunk, 2); err != context.Canceled {
		t.Errorf("got %v after cancelling", err)
	}
}
