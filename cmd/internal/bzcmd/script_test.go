//go:build linux

package bzcmd

import (
	"regexp"
	"strings"
	"testing"
)

// sameAsBunzip2 has one script on each line. For each, this command and bunzip2 must agree: in status, output, files, and in whether
// anything is said on standard error. Each starts in a directory with a.bz2 and b.bz2.
const sameAsBunzip2 = `
bunzip2 a.bz2
bunzip2 a.bz2 b.bz2
bunzip2 -d a.bz2
bunzip2 -k a.bz2
bunzip2 -v a.bz2
bunzip2 a.bz2 -kvv b.bz2
bunzip2 --decompress --keep --force --quiet --small a.bz2
bunzip2 -c a.bz2 b.bz2 a.bz2
bunzip2 --stdout a.bz2
bunzip2 -dcs9 -1 --fast --best --repetitive-best a.bz2 2>/dev/null
bunzip2 -t a.bz2 b.bz2
bunzip2 --test --verbose a.bz2
bunzip2 -t <a.bz2
bunzip2 <a.bz2
cat a.bz2 b.bz2 | bunzip2
bzcat a.bz2 b.bz2
bzcat <b.bz2
bzcat <(cat a.bz2) <(cat b.bz2)
bzcat $F/long.bz2 a.bz2 $F/long.bz2 b.bz2 $F/nothing.bz2 $F/long.bz2
mv a.bz2 ./-k.bz2; bunzip2 -- -k.bz2
BZIP2=-k bunzip2 a.bz2
BZIP=' -s  -c ' bunzip2 a.bz2
BZIP2=-9 BZIP=-t bunzip2 <a.bz2
bunzip2 -x a.bz2
bunzip2 --no-such-flag a.bz2
bunzip2 --help a.bz2 >/dev/null 2>&1

mv a.bz2 a.bz; bunzip2 a.bz
mv a.bz2 a.tbz2; mv b.bz2 b.tbz; bunzip2 a.tbz2 b.tbz
mv a.bz2 a.x; bunzip2 a.x
mv a.bz2 a; bunzip2 -q a
mv a.bz2 'two words.bz2'; bunzip2 'two words.bz2'
mkdir d.bz2; mv a.bz2 d.bz2/a; bunzip2 d.bz2/a
mkdir -p d/e; mv a.bz2 d; ln -s d/e link; bunzip2 link/../a.bz2
n=$(printf %0251d 0); mv a.bz2 $n.bz2; bunzip2 $n.bz2
n=$(printf %0255d 0); mv a.bz2 $n; bunzip2 $n
cp -p $F/nothing.bz2 .; bunzip2 nothing.bz2

chmod 751 a.bz2; chmod 400 b.bz2; umask 77; bunzip2 a.bz2 b.bz2
chown 123:456 a.bz2 2>/dev/null; bunzip2 a.bz2
touch -a -d @1000000 a.bz2; bunzip2 a.bz2; stat -c %X a
bunzip2 missing.bz2 a.bz2
bunzip2 -q missing.bz2
bunzip2 ''
bunzip2 -c a.bz2 missing.bz2 b.bz2
bunzip2 -t missing.bz2 $F/bad.bz2 a.bz2
echo old >a; bunzip2 a.bz2 b.bz2
echo old >a; bunzip2 -f a.bz2
echo old >c; ln -s c a; bunzip2 -f a.bz2
mkdir -p a/inside; bunzip2 -f a.bz2
mkdir d; bunzip2 d
mkdir d; bunzip2 -f d
mkdir d; bunzip2 -c d
mkdir d; bunzip2 -t d
ln -s a.bz2 c.bz2; bunzip2 c.bz2
ln -s a.bz2 c.bz2; bunzip2 -k c.bz2
ln -s a.bz2 c.bz2; bunzip2 -f c.bz2
ln -s a.bz2 c.bz2; bunzip2 -c c.bz2
ln a.bz2 c.bz2; bunzip2 c.bz2
ln a.bz2 c.bz2; bunzip2 -f c.bz2
ln a.bz2 c.bz2; bunzip2 -t c.bz2
bunzip2 /dev/null

bunzip2 a.bz2 ./a.bz2
bunzip2 -k a.bz2 a.bz2
mv b.bz2 a.bz; bunzip2 a.bz2 a.bz
cp -p $F/long.bz2 a.bz; bunzip2 -f a.bz a.bz2
bzip2 <a.bz2 >a.bz2.bz2; rm a.bz2; bunzip2 a.bz2.bz2 a.bz2
bzip2 <b.bz2 >a.bz2.bz2; bunzip2 a.bz2 a.bz2.bz2
bzip2 <a.bz2 >a.bz2.bz2; rm a.bz2; bunzip2 a.bz2.bz2 $PWD/a.bz2
mv b.bz2 c; bzip2 c; mv c.bz2 a.bz2.bz2; ln -s . here; bunzip2 -f a.bz2.bz2 here/a.bz2
for i in {100..400}; do echo $i; done | split -l1 --filter='bzip2 >$FILE.bz2'; ulimit -n 40; bzcat x*; bunzip2 x*

cp -p $F/bad.bz2 .; bunzip2 a.bz2 bad.bz2
cp -p $F/cut.bz2 .; bunzip2 cut.bz2
bunzip2 -t $F/cut.bz2
bunzip2 <$F/bad.bz2 >/dev/null
cp -p $F/a c.bz2; bunzip2 c.bz2 a.bz2
: >c.bz2; bunzip2 c.bz2
bunzip2 </dev/null
bunzip2 -c $F/a b.bz2
bunzip2 -cf $F/a b.bz2 $F/long
bunzip2 -f <$F/a
printf x >c; printf BZh0 >d; bunzip2 -cf c d
printf BZh >c; bunzip2 -cf c
bunzip2 -cf </dev/null
bunzip2 -cf $F/bad.bz2 >/dev/null
bunzip2 -tf $F/a
echo junk >>a.bz2; bunzip2 -c a.bz2
echo junk >>a.bz2; bunzip2 -qc a.bz2
head -c 100000 /dev/zero >>a.bz2; chmod 600 a.bz2; bunzip2 a.bz2

bzcat $F/long.bz2 | head -c 1
bunzip2 -c a.bz2 b.bz2 >/dev/full
tar -cjf t.tar.bz2 -C $F a b; tar -I bunzip2 -xf t.tar.bz2 && rm t.tar.bz2
`

func TestScriptsAgreeWithBunzip2(t *testing.T) { compareScripts(t, "", sameAsBunzip2) }

// compareScripts runs each line of scripts, after setup, with our programs and with bzip2's own.
func compareScripts(t *testing.T, setup, scripts string) {
	for script := range strings.FieldsFuncSeq(scripts, func(r rune) bool { return r == '\n' }) {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			ours, theirs := newShell(t, true), newShell(t, false)
			got, want := ours.run(setup+script), theirs.run(setup+script)
			if got.status != want.status || (got.stderr == "") != (want.stderr == "") {
				t.Errorf("%s\nended with %d %q\ntheirs with %d %q", script, got.status, got.stderr, want.status, want.stderr)
			}
			if contentOf(got.stdout) != contentOf(want.stdout) {
				t.Errorf("%s\nprinted %s\ntheirs %s", script, identify(got.stdout), identify(want.stdout))
			}
			if got, want := ours.filesInDetail(), theirs.filesInDetail(); got != want {
				t.Errorf("%s\nleft\n %s\ntheirs left\n %s", script, got, want)
			}
		})
	}
}

const untouched = "a.bz2=a.bz2 b.bz2=b.bz2"

// An expectation says what a script must do. Its stderr and files are regular expressions for the whole text.
type expectation struct {
	script string
	status int
	stdout string // as identify names it
	stderr string
	files  string
}

func (want expectation) check(t *testing.T) {
	t.Parallel()
	sh := newShell(t, true)
	got := sh.run(want.script)
	matches := func(pattern, text string) bool { return regexp.MustCompile(`^(?s:` + pattern + `)$`).MatchString(text) }
	if got.status != want.status || identify(got.stdout) != want.stdout ||
		!matches(want.stderr, got.stderr) || !matches(want.files, sh.files()) {
		t.Errorf("\n got %#v\nwant %#v", expectation{want.script, got.status, identify(got.stdout), got.stderr, sh.files()}, want)
	}
}

func checkAll(t *testing.T, expectations map[string]expectation) {
	for name, want := range expectations {
		t.Run(name, want.check)
	}
}

// These are the differences that docs/commands.md lists.
func TestIntendedDifferences(t *testing.T) {
	checkAll(t, map[string]expectation{
		"suffixes in any case": {
			script: `mv a.bz2 A.BZ2; mv b.bz2 B.Tbz; bunzip2 A.BZ2 B.Tbz`, files: "A=a B.tar=b"},
		"a name that is all suffix": {
			script: `mv a.bz2 .bz2; mv b.bz2 ..bz2; bunzip2 -q .bz2 ..bz2`, files: `..bz2.out=b .bz2.out=a`},
		"- is standard input": {
			script: `bunzip2 a.bz2 - <b.bz2`, stdout: "b", files: "a=a b.bz2=b.bz2"},
		"damage does not stop the next file": {
			script: `cp $F/bad.bz2 .; bunzip2 bad.bz2 a.bz2`, status: 2, stderr: ".+", files: "a=a b.bz2=b.bz2 bad.bz2=bad.bz2"},
		"-t outranks other flags": {
			script: `bunzip2 -tdf a.bz2 && bunzip2 -tc a.bz2 && bzcat -t a.bz2`, files: untouched},
		"-f alone refuses other data": {
			script: `cp $F/a a.bz2; bunzip2 -f a.bz2`, status: 2, stderr: "clbunzip2: a.bz2: not a bzip2 file\n", files: "a.bz2=a b.bz2=b.bz2"},
		"-f keeps the old output until the new one is whole": {
			script: `cp $F/bad.bz2 a.bz2; echo old >a; bunzip2 -f a.bz2`, status: 2, stderr: ".+", files: "a=old a.bz2=bad.bz2 b.bz2=b.bz2"},
		"-cf passes a whole pipe": {
			script: `cat $F/long | bunzip2 -cf`, stdout: "long", files: untouched},
		"-cf does not print the compressed data": {
			script: `echo junk | cat a.bz2 - >c; bunzip2 -qcf c; rm c`, stdout: "a", files: untouched},
		"an input with trailing data is kept": {
			script: `(head -c 99999 /dev/zero; echo) >>a.bz2; bunzip2 -f a.bz2`,
			stderr: `.*trailing data at byte \d+ ignored\n.*kept.*`, files: `a=a a.bz2=\(.*\) b.bz2=b.bz2`},
		"a link to nowhere is an output that exists": {
			script: `ln -s nowhere a; bunzip2 a.bz2`, status: 1, stderr: ".*a already exists.*", files: "a=special " + untouched},
		"-V, -L and -h print on standard output": {
			script: `for f in V L h; do bunzip2 -$f a.bz2; done | grep -cE 'MIT|^Examples'`, stdout: "3", files: untouched},
		"-q hides no error": {
			script: `bunzip2 -q /dev/null; bunzip2 -qt $F/cut.bz2`, status: 2, stderr: ".*regular.*unexpectedly.*", files: untouched},
		"a closed standard output is /dev/null": {
			script: `bunzip2 -c a.bz2 >&-`, files: untouched},
		"words in BZIP2 are not files": {
			script: `BZIP2=b.bz2 bunzip2 <a.bz2`, stdout: "a", files: untouched},
	})
}

func TestEitherProgramGoesBothWays(t *testing.T) {
	for _, program := range []Program{Clbzip2, Clbunzip2} {
		as := "export PROGRAM=" + string(program) + "; "
		checkAll(t, map[string]expectation{
			string(program) + " by its name": {
				script: as + `bunzip2 a.bz2 b.bz2 && bzip2 a && bzip2 -t a.bz2 && bzcat a.bz2`, stdout: "a", files: "a.bz2=a.bz2 b=b"},
			string(program) + " by a flag": {
				script: as + `bzip2 -d a.bz2 && BZIP2=-d bzip2 b.bz2 && BZIP2=-d bunzip2 -z a && bzip2 -dcf $F/a`,
				stdout: "a", files: "a.bz2=a.bz2 b=b"},
			string(program) + " speaks under its own name": {
				script: as + `bzip2 --help | grep -c "^Usage: $PROGRAM "; bzip2 missing`,
				status: 1, stdout: "1", stderr: string(program) + ": missing: no such file.*", files: untouched},
		})
	}
}

func TestMessages(t *testing.T) {
	checkAll(t, map[string]expectation{
		"damage": {
			script: `bunzip2 <$F/bad.bz2`, status: 2, stdout: "a", stderr: `clbunzip2: \(stdin\): .*block 1\b.* \d{3,}.*CRC.*\n`, files: untouched},
		"truncation": {
			script: `bunzip2 <$F/cut.bz2`, status: 2, stdout: "a", stderr: `.*ends unexpectedly.*block 1\b.* \d{3,}.*\n`, files: untouched},
		"in the files' order": {
			script: `bunzip2 -tv $F/long.bz2 missing a.bz2`, status: 1, files: untouched,
			stderr: `.*long.bz2: 3.1 MB in .* on the host; the host took 2 of 2 blocks\n.*missing: no such file.*\n.*a.bz2: 3.0 kB .*\n`},
		"names stay text": {
			script: `bunzip2 $'\e[2J\xff'; bunzip2 $'--\e'`, status: 1, stderr: `clbunzip2: "\\x1b\[2J\\xff": [^\x1b]*`, files: untouched},
		"a full standard output is reported once": {
			script: `bzcat a.bz2 b.bz2 >/dev/full`, status: 1, stderr: "[^\n]*standard output: no space left on device\n", files: untouched},
		"help that cannot be written": {
			script: `bunzip2 --help >/dev/full || bunzip2 -V >/dev/full`, status: 1, files: untouched,
			stderr: "(clbunzip2: cannot write to standard output: no space left on device\n){2}"},
		"no output is named unless it was written": {
			script: `bunzip2 $F/a`, status: 2, stderr: "[^\n]*: not a bzip2 file\n", files: untouched},
		"a URL": {
			script: `bunzip2 file:///a.bz2 || bunzip2 -t file:///a.bz2`, status: 1, stderr: "([^\n]*is a URL[^\n]*\n){2}", files: untouched},
		"a path that looks like a URL": {
			script: `mkdir file:; mv a.bz2 file:; bunzip2 file://a.bz2 file://c.bz2`, status: 1, stderr: ".*c.bz2: no such file.*", files: "b.bz2=b.bz2 file:/a=a"},
		"a device's limit does not bind the host": {
			script: `bunzip2 --device host --memory 1MiB -c a.bz2`, stdout: "a", files: untouched},
		"the last of a repeated flag wins": {
			script: `bunzip2 --device 99 --device host -n 0 -n 1 -c a.bz2`, stdout: "a", files: untouched},
		"threads":        {script: `bunzip2 -cn1 a.bz2 && bunzip2 -t -n 99 a.bz2`, stdout: "a", files: untouched},
		"no threads":     {script: `bunzip2 -n 0 a.bz2`, status: 1, stderr: ".*at least 1.*", files: untouched},
		"its own output": {script: `bunzip2 -cf a.bz2 >>a.bz2`, status: 1, stderr: ".*also the output.*", files: untouched},
		"bad memory":     {script: `bunzip2 --memory lots a.bz2`, status: 1, stderr: ".*such as 128MiB.*", files: untouched},
		"bad device":     {script: `bunzip2 --device 99 a.bz2`, status: 1, stderr: ".*no device 99.*", files: untouched},
		"bad flag in the environment": {
			script: `BZIP=-x bunzip2 a.bz2`, status: 1, stderr: `.*in \$BZIP: .*`, files: untouched},
	})
}
