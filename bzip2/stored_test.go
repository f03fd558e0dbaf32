package bzip2_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/archive/stored"
)

// version1 returns a file that an early release wrote. These files must never change: users have others like them.
func version1(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/version1/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// reloaders load each kind of record and save it again.
var reloaders = map[string]struct {
	sentinel error
	reload   func(record []byte) ([]byte, error)
}{
	"sample.bz2.bzidx": {bzip2.ErrIndex, func(record []byte) ([]byte, error) {
		x, err := bzip2.ReadIndex(bytes.NewReader(record))
		var saved bytes.Buffer
		if err == nil {
			_, err = x.WriteTo(&saved)
		}
		return saved.Bytes(), err
	}},
	"sample.checkpoint": {bzip2.ErrCheckpoint, func(record []byte) ([]byte, error) {
		var c bzip2.Checkpoint
		if err := c.UnmarshalBinary(record); err != nil {
			return nil, err
		}
		return c.MarshalBinary()
	}},
}

func TestVersion1StillWorks(t *testing.T) {
	const output = "one\ntwo\nthree\nfour\nfive\n"
	file := version1(t, "sample.bz2")
	x, err := bzip2.ReadIndex(bytes.NewReader(version1(t, "sample.bz2.bzidx")))
	if err != nil || x.Blocks() != 5 || x.InputSize() != int64(len(file)) || x.OutputSize() != int64(len(output)) {
		t.Fatalf("%+v, %v", x, err)
	}
	r, err := bzip2.NewSeekReader(bytes.NewReader(file), x)
	if err != nil {
		t.Fatal(err)
	}
	wantRange(t, r, []byte(output), 6, 10)

	var fromBinary, fromText bzip2.Checkpoint
	err = errors.Join(fromBinary.UnmarshalBinary(version1(t, "sample.checkpoint")), fromText.UnmarshalText(version1(t, "sample.checkpoint.txt")))
	if want := checkpointsOf(t, bzip2.NewReader(bytes.NewReader(file)))[3]; err != nil || fromBinary != want || fromText != want {
		t.Fatalf("got %+v and %+v, want %+v: %v", fromBinary, fromText, want, err)
	}
	wantReads(t, resumeIn(file, fromBinary), []byte("four\nfive\n"))
}

// A checkpoint inside a block needs version 2. Its file must never change either.
func TestVersion2StillWorks(t *testing.T) {
	file := version1(t, "sample.bz2")
	saved, err := os.ReadFile("testdata/version2/sample.checkpoint")
	var c bzip2.Checkpoint
	if err := errors.Join(err, c.UnmarshalBinary(saved)); err != nil {
		t.Fatal(err)
	}
	wantReads(t, resumeIn(file, c), []byte("r\nfive\n"))
	again, err := c.MarshalBinary()
	wantOutput(t, again, err, saved)

	for skip, words := range map[uint64]string{0: "cannot skip", 1 << 40: "cannot skip", 6: "a block that has 5"} {
		binary.LittleEndian.PutUint64(saved[52:], skip)
		if err = c.UnmarshalBinary(resealed(saved)); err == nil {
			_, err = io.ReadAll(resumeIn(file, c))
		}
		if !errors.Is(err, bzip2.ErrCheckpoint) || !strings.Contains(err.Error(), words) {
			t.Errorf("skipping %d bytes gave %v", skip, err)
		}
	}
}

func resealed(record []byte) []byte {
	return stored.Seal(bytes.Clone(record[:max(len(record)-4, 0)]))
}

func TestBadRecordsAreRefused(t *testing.T) {
	for name, kind := range reloaders {
		good := version1(t, name)
		refuse := func(record []byte, words string) {
			t.Helper()
			if _, err := kind.reload(record); !errors.Is(err, kind.sentinel) || !strings.Contains(err.Error(), words) {
				t.Errorf("%s: %x gave %v, want %q", name, record, err, words)
			}
		}
		for bit := range 8 * len(good) {
			flipped := bytes.Clone(good)
			flipped[bit/8] ^= 1 << (bit % 8)
			refuse(flipped, "")
			refuse(good[:bit/8], "cut short")
		}
		refuse(append(bytes.Clone(good), 0), "other data")
		refuse(version1(t, "sample.bz2"), "does not start with")
		newer := bytes.Clone(good)
		newer[8] = 3
		refuse(resealed(newer), "newer")
	}
	if _, err := bzip2.ReadIndex(iotest.ErrReader(io.ErrClosedPipe)); err != io.ErrClosedPipe {
		t.Errorf("a failed read gave %v", err)
	}
}

func TestAClaimedCountTakesNoMemory(t *testing.T) {
	record := version1(t, "sample.bz2.bzidx")
	binary.LittleEndian.PutUint64(record[28:], 1<<28)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := bzip2.ReadIndex(bytes.NewReader(resealed(record)))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, bzip2.ErrIndex) || used > 16<<20 {
		t.Errorf("took %d bytes, and gave %v", used, err)
	}
}

// fuzzRecord passes whatever loads to use. It mends the checksum, or hardly anything would.
func fuzzRecord(f *testing.F, name string, use func(t *testing.T, file, record []byte)) {
	kind, file := reloaders[name], version1(f, "sample.bz2")
	f.Add(version1(f, name))
	f.Fuzz(func(t *testing.T, record []byte) {
		record = resealed(record)
		saved, err := kind.reload(record)
		if errors.Is(err, kind.sentinel) {
			return
		}
		wantOutput(t, saved, err, record)
		use(t, file, record)
	})
}

func FuzzIndex(f *testing.F) {
	fuzzRecord(f, "sample.bz2.bzidx", func(t *testing.T, file, record []byte) {
		x, _ := bzip2.ReadIndex(bytes.NewReader(record))
		if r, err := bzip2.NewSeekReader(bytes.NewReader(file), x); err == nil {
			got, err := io.ReadAll(r)
			if whole, _ := io.ReadAll(bzip2.NewReader(bytes.NewReader(file))); !bytes.HasPrefix(whole, got) || err == nil && len(got) < len(whole) {
				t.Errorf("read %q, with the error %v", got, err)
			}
		}
	})
}

func FuzzCheckpoint(f *testing.F) {
	fuzzRecord(f, "sample.checkpoint", func(t *testing.T, file, record []byte) {
		var c bzip2.Checkpoint
		_ = c.UnmarshalBinary(record)
		got, _ := io.ReadAll(bzip2.Resume(bytes.NewReader(file[min(c.InputOffset(), int64(len(file))):]), c))
		if whole, _ := io.ReadAll(bzip2.NewReader(bytes.NewReader(file))); !bytes.Contains(whole, got) {
			t.Errorf("read %q", got)
		}
	})
}
