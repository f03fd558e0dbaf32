//go:build linux

package bzcmd

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
	"github.com/blocksort/blocksort/internal/bz/archive/index"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

// withPlainFiles starts a script, and leaves a and b in the place of a.bz2 and b.bz2.
const withPlainFiles = "rm a.bz2 b.bz2; cp -p $F/a $F/b .; "

const plainFiles = "a=a b=b"

// sameAsBzip2 is like sameAsBunzip2, for compressing. Each script starts in a directory with a and b.
const sameAsBzip2 = `
bzip2 a
bzip2 a b
bzip2 -z a
bzip2 -k a
bzip2 a -kvv b
bzip2 --compress --keep --force --quiet a
bzip2 -c a b a
bzip2 --stdout a
bzip2 <a
cat a b | bzip2
bzip2 -c - <a
bzip2 -c <(cat a) <(cat b)
bzip2 -c $F/long a $F/long b
bzip2 </dev/null
(head -c 1000 >/dev/null; bzip2; cat) <a
bzip2 -c /proc/version
: >c; bzip2 c
cp -p $F/long .; bzip2 long a
mv a ./-k; bzip2 -- -k
BZIP2=-k bzip2 a
BZIP2=-1 BZIP=-c bzip2 a
BZIP2=-1 bzip2 -7 a
bzip2 -x a
bzip2 --help a >/dev/null 2>&1

for level in {1..9}; do cp -p a $level; bzip2 -$level $level; done
bzip2 --fast a; bzip2 -1 --best b
bzip2 -19k a; bzip2 -91 b
bzip2 -s a; bzip2 -1 --small b
bzip2 -s9 a
bzip2 --repetitive-best --repetitive-fast --exponential a 2>/dev/null

bunzip2 -z a
bzcat -z a
bzip2 -dz a
bzip2 a; bzip2 -zd a.bz2
bzip2 a; bzip2 -t a.bz2 && bzip2 -dc a.bz2
bzip2 -d a
bzip2 -t a

mv a a.bz2; bzip2 a.bz2 b
mv a a.bz; bzip2 -f a.bz
mv a a.tbz2; bzip2 -c a.tbz2
mv a a.tbz; bzip2 -k a.tbz
mv a .bz2; bzip2 .bz2
mv a A.BZ2; mv b b.tar; bzip2 A.BZ2 b.tar
bzip2 <$F/a.bz2
mv a 'two words'; bzip2 'two words'
mkdir d.bz2; mv a d.bz2; bzip2 d.bz2/a
n=$(printf %0251d 0); mv a $n; bzip2 $n
n=$(printf %0252d 0); mv a $n; bzip2 $n

chmod 751 a; chmod 400 b; umask 77; bzip2 a b
chown 123:456 a 2>/dev/null; bzip2 a
touch -a -d @1000000 a; bzip2 a; stat -c %X a.bz2
bzip2 missing a
bzip2 -c a missing b
bzip2 ''
echo old >a.bz2; bzip2 a b
echo old >a.bz2; bzip2 -f a
echo old >c; ln -s c a.bz2; bzip2 -f a
mkdir -p a.bz2/inside; bzip2 -f a
mkdir d; bzip2 d a
mkdir d; bzip2 -c d
bzip2 <. >/dev/null
ln -s a c; bzip2 c
ln -s a c; bzip2 -f c
ln -s a c; bzip2 -c c
ln a c; bzip2 -k c
ln a c; bzip2 -f c
bzip2 /dev/null
bzip2 a >/dev/ptmx
bzip2 -c a >/dev/ptmx
bzip2 -f <a >/dev/ptmx

bzip2 a ./a
bzip2 -k a a
bzip2 a a.bz2
for i in {100..400}; do echo $i; done | split -l1; ulimit -n 40; bzip2 -c x*; bzip2 x*

bzip2 -c a b >/dev/full
tar -I bzip2 -cf t.tar.bz2 a b && rm a b && tar -I bzip2 -xf t.tar.bz2 && rm t.tar.bz2
`

func TestScriptsAgreeWithBzip2(t *testing.T) { compareScripts(t, withPlainFiles, sameAsBzip2) }

func TestCompressing(t *testing.T) {
	for name, want := range map[string]expectation{
		"- is standard input": {
			script: `bzip2 a - <b`, stdout: "b.bz2", files: "a.bz2=a.bz2 b=b"},
		"the last level wins, long or short": {
			script: `bzip2 --fast -5 a`, files: "a.bz2=a.bz2-5 b=b"},
		"-t outranks -z": {
			script: `bzip2 -tz a`, status: 2, stderr: ".*not a bzip2 file\n", files: plainFiles},
		"-q hides no refusal": {
			script: `mv a a.tbz; bzip2 -q a.tbz`, status: 1, stderr: "clbzip2: a.tbz: already has the suffix .tbz\n", files: "a.tbz=a b=b"},
		"a terminal": {
			script: `bzip2 <a >/dev/ptmx`, status: 1, stderr: ".*not written to a terminal.*", files: plainFiles},
		"its own output": {
			script: `bzip2 -c a >>a`, status: 1, stderr: ".*also the output\n", files: plainFiles},
		"a named pipe is read once, and checked": {
			script: `mkfifo c; cat a >c & bzip2 -fv c`, stderr: ".*decoded again.*", files: plainFiles + " c.bz2=a.bz2"},
		"a failed read leaves no stream that looks whole": {
			script: `bzip2 -c /proc/self/mem | bunzip2 -t`, status: 2, stderr: ".*mem: input/output error.*", files: plainFiles},
		"a full disk loses nothing": {
			script: `echo old >b.bz2; ulimit -f 1; bzip2 -f b`, status: 1,
			stderr: "clbzip2: b: cannot write b.bz2: file too large\n", files: plainFiles + " b.bz2=old"},
		"-v shows the check, which -k does without": {
			script: `bzip2 -v a; bzip2 -kv b`, files: "a.bz2=a.bz2 b=b b.bz2=b.bz2",
			stderr: `clbzip2: a: 3.0 kB to [^\n]*%\) in [^\n]* on the host; the host took 1 of 1 blocks\n` +
				`clbzip2: a: decoded again in [^\n]*\nclbzip2: b: 5.0 kB to [^\n]*\n`},
		"no processors": {
			script: `bzip2 -p0 a`, status: 1, stderr: ".*-p needs at least 1.*", files: plainFiles},

		"an old index is replaced": {
			script: `bzip2 --index b; mv b.bz2.bzidx a.bz2.bzidx; cp a.bz2.bzidx old; bzip2 --index a && ! cmp -s old a.bz2.bzidx && rm old`,
			files:  `a.bz2=a.bz2 a.bz2.bzidx=\(.*\) b.bz2=b.bz2`},
		"another file in the index's place is kept": {
			script: `mv b a.bz2.bzidx; bzip2 --index a`, status: 1, stderr: ".*a.bz2.bzidx already exists.*", files: "a=a a.bz2.bzidx=b"},
		"a job waits for the earlier one that writes its input": {
			script: `bzip2 --index a a.bz2.bzidx`, files: `a.bz2=a.bz2 a.bz2.bzidx.bz2=\S+ .* b=b`},
		"an index needs a file": {
			script: `bzip2 --index -c a || bzip2 --index <a || bzip2 --index a -`, status: 1, stderr: "(.*--index needs an output file.*){3}", files: plainFiles},
		"an index needs compressing": {
			script: `bunzip2 --index $F/a.bz2`, status: 1, stderr: ".*'blocksort index'.*", files: plainFiles},
	} {
		want.script = withPlainFiles + want.script
		t.Run(name, want.check)
	}
}

// The pauses of a pipe must not end the stream.
func TestTheOutputIsOneStreamWithItsIndex(t *testing.T) {
	sh := newShell(t, true)
	data := synth.Text(3, 250_000)
	sh.must(os.WriteFile(filepath.Join(sh.dir, "c"), data, 0o640))
	got := sh.run(`dd if=c bs=999 status=none | bzip2 -1 && bzip2 -1 --index c && cat c.bz2 c.bz2.bzidx && stat -c %a c.bz2.bzidx`)

	stream := reference.Compress(data, 1)
	x, err := bzip2.NewReader(bytes.NewReader(stream)).BuildIndex()
	sh.must(err)
	want := bytes.NewBuffer(bytes.Repeat(stream, 2))
	_, err = x.WriteTo(want)
	sh.must(err)
	if got != (outcome{stdout: want.String() + "640\n"}) {
		t.Errorf("status %d, with %d bytes in place of %d\n%s", got.status, len(got.stdout), want.Len()+4, got.stderr)
	}
}

// compressWith compresses the file a over an old a.bz2, with another function in place of writing to the disk.
func compressWith(t *testing.T, flags string, write func(*os.File, []byte) (int, error)) (got outcome, files string) {
	sh := newShell(t, true)
	sh.run(withPlainFiles + "rm b; echo old >a.bz2")
	t.Chdir(sh.dir)
	sc := scheduleOn(t, cli.Choice{Host: true}, strings.Fields("-zf a "+flags)...)
	sc.writeToDisk = write
	var messages strings.Builder
	status := sc.runJobs(&messages)
	return outcome{status: int(status), stderr: messages.String()}, sh.files()
}

func TestAWrongOutputFailsItsCheck(t *testing.T) {
	a, good := fixtures()["a"], fixtures()["a.bz2"]
	flipped := bytes.Clone(good)
	flipped[len(flipped)/2] ^= 4
	for name, test := range map[string]struct {
		output []byte
		reason string
	}{
		"a flipped bit":  {flipped, "damaged"},
		"no end":         {good[:len(good)-10], "ends unexpectedly"},
		"nothing":        {nil, "ends unexpectedly"},
		"trailing data":  {append(bytes.Clone(good), "junk"...), "trailing"},
		"a lost block":   {synth.Blocks(a[:1000]), "holds 1000 bytes"},
		"a second copy":  {bytes.Repeat(good, 2), "holds 6000 bytes"},
		"swapped blocks": {synth.Blocks(a[1500:], a[:1500]), "holds 3000 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			got, files := compressWith(t, "--index", func(f *os.File, p []byte) (int, error) {
				_, err := f.WriteAt(test.output, 0)
				return len(p), err
			})
			if got.status != int(cli.Fault) || !strings.Contains(got.stderr, test.reason) || files != "a=a a.bz2=old" {
				t.Errorf("ended with %+v, and left %s", got, files)
			}
		})
	}
}

func TestAnInputThatGrowsIsKept(t *testing.T) {
	// In the second case the output holds what was added too, as if the Writer had read that and the digest had not.
	for _, more := range [][]byte{nil, synth.Blocks([]byte("more"))} {
		t.Run("", func(t *testing.T) {
			got, files := compressWith(t, "", func(f *os.File, p []byte) (int, error) {
				_, err := f.WriteAt(append(bytes.Clone(fixtures()["a.bz2"]), more...), 0)
				return len(p), errors.Join(err, os.Truncate("a", 3004))
			})
			if got.status != 0 || !strings.Contains(got.stderr, "kept, because it changed") || !strings.HasPrefix(files, "a=(3004 bytes") {
				t.Errorf("ended with %+v, and left %s", got, files)
			}
		})
	}
}

func TestAnIndexThatDoesNotFitChangesNoFile(t *testing.T) {
	got, files := compressWith(t, "--index", func(f *os.File, p []byte) (int, error) {
		if bytes.HasPrefix(p, []byte(index.Magic)) {
			return 0, syscall.ENOSPC
		}
		return f.Write(p)
	})
	if got.status != int(cli.Trouble) || !strings.Contains(got.stderr, "cannot write a.bz2.bzidx") || files != "a=a a.bz2=old" {
		t.Errorf("ended with %+v, and left %s", got, files)
	}
}

func TestCompressingOnANamedDevice(t *testing.T) {
	d := gputest.Device(t)
	start := withPlainFiles + "export BLOCKSORT_DEVICE=" + gputest.Number(d) + "; "
	onDevice := fmt.Sprintf("[^\n]* on %s; the host took 0 of 1 blocks\n", regexp.QuoteMeta(d.Info().Name))
	const checkOnHost = "[^\n]*decoded again[^\n]* on the host; [^\n]*\n"
	checkAll(t, map[string]expectation{
		"compresses and checks": {
			script: start + `bzip2 -v --memory 256MiB a b`, files: untouched, stderr: "(" + onDevice + "){4}"},
		"checks on the host if the memory is too little for both": {
			script: start + `bzip2 -v --memory 128MiB a b`, files: untouched, stderr: "(" + onDevice + checkOnHost + "){2}"},
		"with too little memory": {
			script: start + `bzip2 --memory 1KiB a b`, status: 1, files: plainFiles,
			stderr: fmt.Sprintf("[^\n]*the least that works is %dMiB\n", device.LeastMemory>>20)},
	})
}

func TestTheDeviceLimitIsForCompressingAndCheckingTogether(t *testing.T) {
	for _, limit := range []int64{device.LeastMemory, 160 << 20} {
		d := gputest.Twin(t)
		t.Chdir(t.TempDir())
		if err := os.WriteFile("a", make([]byte, 40e6), 0o600); err != nil {
			t.Fatal(err)
		}
		var messages strings.Builder
		status := scheduleOn(t, cli.Choice{Devices: []*ocl.Device{(*ocl.Device)(d)}, Memory: limit}, "-z", "a").runJobs(&messages)
		if status != cli.Done || d.Peak() > limit {
			t.Errorf("status %d, with a peak of %d bytes under a limit of %d\n%s", status, d.Peak(), limit, &messages)
		}
	}
}

// The bound is the manual's.
func TestCompressingManyFilesSharesOneBound(t *testing.T) {
	const threads = 2
	command := cmdtest.Build(t, string(Clbzip2))
	for name, test := range map[string]struct {
		file  []byte
		files int
	}{
		"small files":  {synth.Text(4, 10_000), 300},
		"whole blocks": {synth.Random(5, 1e6), 8},
		"zeros":        {make([]byte, 200e6), 1},
	} {
		t.Run(name, func(t *testing.T) {
			cmdtest.WantPeak(t, (32+16*threads)<<20, threads, command, append(writeCopies(t, test.file, test.files, ""), "--device=host")...)
		})
	}
}
