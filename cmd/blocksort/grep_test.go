//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// grepTexts are the files that a script finds. Ours are compressed in tiny blocks, unless their names have "plain".
func grepTexts() map[string]string {
	var numbers strings.Builder
	for n := 1; n <= 120; n++ {
		fmt.Fprintln(&numbers, n)
	}
	return map[string]string{
		"a": "one two three\nOne Two\n\nfoo_bar foo-bar foobar\nfoo\na.b a*b a+b (a|b) [x] {1} ^$ \\ -v =x\naaa ab abab\n" +
			"café CAFÉ cafe über Straße\nслово и Слова\n  indented\ttab 42\nsing singing, ringing!\nthe end\n",
		"b":       "two\nno newline at the end, foo",
		"crlf":    "one\r\ntwo\r\n\r\nfoo\r\n",
		"nuls":    "one\ntwo\x00foo\x00\x00three\nfoo\x00last",
		"latin":   "caf\xe9 au lait\nCAF\xe9S\n\xff\xfe foo\n",
		"scripts": "हिन्दी\nकि\nक\n٣\nⅫ\nǅ\nª\n2³\ne\u0301\n世界\n",
		"numbers": numbers.String(),
		"empty":   "",
		"plain":   "foo in plain text\nBZh is not first\n",
		"-v":      "foo with a dash\n",

		"logs/app.log.plain": "foo today\n", "logs/app.log.1": "bar\nfoo yesterday\n", "logs/old/app.log.2": "foo long ago\n", "logs/old/none": "bar\n",
	}
}

// sameAsGNUGrep has a script on each line. With our grep and with GNU's, each must give the same output and status, and
// agree on whether anything is said on standard error. GNU's lists a folder in the disk's order, hence the sorting.
const sameAsGNUGrep = `
grep foo a; grep foo b; grep missing a; grep '' b crlf empty; grep foo plain
grep foo a b plain empty
grep foo <a; cat b | grep foo; cat plain | grep foo - a; grep -H foo <b; grep -H --label=x foo <b; grep foo - - <a
for text in '' B BZ BZh BZh0 BZx; do printf "$text" | grep -c ''; done
grep -e one -e end a; grep -e -v a; grep -e=x a; grep -ie one a; grep --regexp=foo --regexp end a; grep $'one\nend' a; grep $'one\n' a
printf 'one\nend' >p; grep -f p a; grep -f p -e foo a; grep -f - a <p; grep -Ff p a; grep -vf p a
printf 'one\r\nend\r\n' >p; grep -f p a crlf; printf 'one\n\n' >p; grep -cf p a; grep -xf p a
grep -f /dev/null a; grep -cf /dev/null a; grep -vf /dev/null b; grep -Lf /dev/null a; grep -vof /dev/null b; grep -f missing a
seq 100 10100 >p; grep -Fxf p numbers; grep -of p numbers; grep -iwof p numbers
grep -F 'a*b' a; grep -F '[x]' a; grep -F '\' a; grep -Fo -e a -e aba -e ab a; grep -Fc '' a; grep -Fw foo a; grep -Fix ONE\ two a
grep -i one a; grep -io café a; grep -i СЛОВ a; grep -io '[[:lower:]]ne' a; grep -i --no-ignore-case one a
grep -v foo a b; grep -vc foo a b; grep -v '' a; grep -vc '' a; grep -vx '' a; grep -vo foo a
grep -w foo a; grep -wo 'foo.*' a; grep -wob 'a*b*' a; grep -w caf a; grep -wo 'sing\|singing' a; grep -wo -e -bar -e bar a; grep -wc '' a
grep -x foo a b crlf; grep -xE 'foo|two' a b; grep -xw foo a; grep -xo 'f.*' a; grep -xc '' a
grep -c foo a; grep -c foo a b empty; grep -ch foo a b; grep -cH foo a; grep -co o a; grep -cZ foo a b; grep -c missing a
grep -l foo a numbers b; grep -l missing a; grep -lv foo a empty; grep -lZ foo a b; grep -lc foo a numbers; grep -l foo <a
grep -L foo a numbers empty; grep -L foo a; grep -L foo numbers; grep -lL foo a numbers; grep -Ll foo a numbers
grep -q foo a; grep -q missing a; grep -q foo missing a; grep -qc foo a; grep -qL foo numbers; grep --silent foo a
grep -q foo a missing
grep foo missing a; grep -c foo missing a; grep -L foo missing; grep foo ''
grep -s foo missing a; grep -s foo logs; grep -sc foo logs a; grep -sL foo logs
grep foo logs
grep -m2 1 numbers numbers; grep -cm3 1 numbers; grep -m1 -v 1 numbers; grep -m 2 -A3 1 numbers; grep -om1 o a; grep -m -1 foo a
grep -m0 foo a; grep -cm0 foo a; grep -Lm0 foo a; grep -m 99999999999999999999 foo a
grep -n foo a b; grep -b foo a b; grep -nbH foo a; grep -nbo 'o\+' a; grep -nZ foo a b; grep -nv '[0-8]' numbers
grep -o 'a\|ab\|aba' a; grep -o 'x*' a; grep -o '^.' a; grep -o '.$' a; grep -ob 'é\|ü.' a; grep -oE '[a-z]+ing' a; grep -o -e '^a' -e 'b$' a
grep -H foo a; grep -h foo a b; grep -Hh foo a b; grep -hH foo a
grep -a foo nuls latin; grep --text -c '' nuls
grep $'caf\xe9' latin; grep -Fo $'\xe9' latin; grep -Fob $'\xff\xfe' latin
grep -r foo logs | sort; grep -r foo logs/ | sort; grep -rh foo logs | sort; grep -r foo a; grep -rc foo logs a | sort; grep -rL foo logs
cd logs; grep -r foo | sort; grep -r foo . | sort; grep -rl foo ./old
ln -s ../a logs/link; mkfifo logs/pipe; ln -s logs top; grep -r foo logs | sort; grep -rl foo top | sort; rm logs/pipe; grep -Rl foo logs | sort
ln -s .. logs/old/up; grep -Rl foo logs | sort
ln -s nowhere logs/link; grep -Rl foo logs | sort
grep -rl --include='*.[12]' foo logs | sort; grep -rl --exclude='*.[!1]' foo logs | sort; grep -rl --exclude-dir=old foo logs | sort; grep --exclude=a foo a b
grep -r foo logs >logs/out; sort logs/out
grep -z foo nuls; grep -zn 'one.two' nuls; grep -zc '' nuls a; grep -zx foo nuls; grep -z '^foo' nuls; grep -z 'one$' nuls; grep -zob 'e[^x]t' nuls; grep -zA0 foo nuls
grep -A2 0 numbers; grep -B2 0 numbers; grep -C1 -n 5 numbers; grep -A1 -C3 50 numbers; grep -C3 -B0 50 numbers; grep -A0 0 numbers; grep -C200 60 numbers
grep -2 50 numbers; grep -12 50 numbers; grep -n1 50 numbers; grep -1n 50 numbers; grep -1 -3 50 numbers; grep -nA3 50 numbers; grep --context=1 50 numbers
grep -nb -C1 foo numbers a empty b plain; grep -vC1 '[1-8]' numbers; grep -cC1 foo a b; grep -oC1 foo a b; grep -onvC1 '[1-8]' numbers
grep -A1 --group-separator=== 0 numbers; grep -A1 --no-group-separator 0 numbers; grep -A1 --group-separator= 0 numbers
grep --color=always foo a; grep --color=always -nbH -C1 'o\+' a crlf; grep --colour=always -on foo a b; grep --color=always -vC1 foo a; grep --color=always 'x*' b
grep --color=always -c foo a b; grep --color=always -l foo a; grep --color=always -iw -e FOO -e one a; grep --color=always -A0 0 numbers; grep --color=always -Z foo a b
grep --color foo a; grep --color=auto foo a; grep --color=never foo a; grep --color=always --color=never foo a
for c in 'mt=4:fn=:ne' 'sl=1:cx=2:mc=3' 'sl=1:cx=2:rv:ms=' 'ln=5:se=x:bn=6'; do for v in -i -v; do GREP_COLORS=$c grep --color=always -nbC1 $v o a crlf; done; done
grep foo a -n; grep -n -- -v a; grep foo -- -v; grep -- foo a -v; grep -inH foo a; grep --line-number --invert-match --count foo a; grep --inv --max-c 1 foo a; grep --line-buffered foo a
grep
grep -k foo a
grep --nonsense foo a
grep --in foo a
grep --count=1 foo a
grep foo a -A
grep -Ax foo a
grep -A-1 foo a
grep -m x foo a
grep -EF foo a
grep -EE foo a; grep -G 'a+b' a
grep 'a\{2,\}' a; grep '\(ab\)\{2\}' a; grep 'a+b' a; grep '(a|b)' a; grep '{1}' a; grep '*b' a; grep '^*' a; grep 'a\?b$' a; grep ' ^\$ ' a; grep '^$' a crlf
grep -E 'a{2,}' a; grep -E '(ab){2}' a; grep -E 'a\+b' a; grep -E '^(foo|the)' a; grep -E '\{1}' a; grep -E 'b)' a; grep -oE 'a{,2}b' a; grep -cE '(|x)' a
grep -o '[]x[]' a; grep -o '[\]' a; grep -o '[^[:alnum:][:space:]]' a; grep -o '[[:upper:]][[:alpha:]]*' a; grep -o '\w*\s\S' a; grep -o '\W\W' a
grep -o '\<foo\>' a; grep -o '\<.' a; grep -o '.\>' a; grep -o '\<[a-z]*\>' a; grep -o '\<.*ing\>' a; grep -o '\Bing\b' a; grep -c '\<' a
grep '\<über\>' a; grep 'caf\>' a; grep -io '\bслов.\b' a; grep -wo '\<foo' a; grep -x '\<foo' a; grep -v '\bfoo\b' a; grep -o -e '\<s' -e 'in' a
grep -w क scripts; grep -wo क scripts; grep -wio -e क -e é scripts; grep 'क\>' scripts; grep -o '\w*' scripts; grep -o '\W' scripts
for c in alpha alnum upper lower punct graph; do grep -o "[[:$c:]]" scripts; done
grep '\(' a
grep -E '(' a
grep '[a' a
grep '[:alpha:]' a
grep '[z-a]' a
grep 'a\{2' a
grep 'a\' a
grep -P '\d\d' a; grep -oP '\bs.*?g' a; grep -iP 'ONE(?: two)$' a; grep -wP 'fo+' a; grep -oP '\Qa*b' a
grep foo a >/dev/full
seq 100000 >plain; grep '' plain | head -n 1
for n in {100..400}; do cp b x$n; done; ulimit -n 40; grep -nC1 two x*
`

// A grepShell runs scripts in which grep is ours, or GNU's.
type grepShell struct {
	env   []string
	files map[string][]byte
}

func newGrepShell(t *testing.T, ours bool) grepShell {
	t.Helper()
	command, sh := "grep -a", grepShell{files: map[string][]byte{}}
	if ours {
		command = cmdtest.Build(t, "blocksort") + " grep"
	}
	sh.env = append(os.Environ(), "GREP="+command, "LC_ALL=C.UTF-8", "GREP_COLORS=", "BLOCKSORT_DEVICE=")
	for name, text := range grepTexts() {
		sh.files[name] = []byte(text)
		if ours && !strings.Contains(name, "plain") {
			sh.files[name] = synth.Blocks(slices.Collect(slices.Chunk([]byte(text), 17))...)
		}
	}
	return sh
}

// run runs a script in a new directory. Each status of grep's is printed after its output.
func (sh grepShell) run(t *testing.T, script string) (stdout, stderr string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	c := exec.CommandContext(ctx, "bash", "-c", `exec 3>&1; grep() { command $GREP "$@"; echo "status $?" >&3; }; `+script)
	c.Dir, c.Env, c.WaitDelay = t.TempDir(), sh.env, time.Second
	for name, data := range sh.files {
		if err := os.MkdirAll(filepath.Join(c.Dir, filepath.Dir(name)), 0o777); err != nil {
			t.Fatal(err)
		}
		overwrite(t, filepath.Join(c.Dir, name), data)
	}
	var out, errs strings.Builder
	c.Stdout, c.Stderr = &out, &errs
	if err := c.Run(); c.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return out.String(), errs.String()
}

func TestGrepAgreesWithGNUGrep(t *testing.T) {
	ours, theirs := newGrepShell(t, true), newGrepShell(t, false)
	for script := range strings.Lines(strings.TrimSpace(sameAsGNUGrep)) {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			got, gotErrors := ours.run(t, script)
			want, wantErrors := theirs.run(t, script)
			if got != want || (gotErrors == "") != (wantErrors == "") {
				t.Errorf("%s printed\n%q, %q\nand GNU grep\n%q, %q", script, got, gotErrors, want, wantErrors)
			}
		})
	}
}

// randomPattern returns an extended expression whose meaning POSIX and GNU's manual define: no anchor is repeated, and no
// repeated group can be empty.
func randomPattern(r *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	var pattern string
	for range 1 + r.IntN(3) {
		switch r.IntN(6) {
		case 0:
			pattern += pick(`^`, `$`, `\<`, `\>`, `\b`, `\B`)
		case 1:
			if depth > 0 {
				pattern += "(" + randomPattern(r, depth-1) + "|" + randomPattern(r, depth-1) + ")"
				break
			}
			fallthrough
		default:
			pattern += pick("a", "b", "é", " ", "-", ".", "[^a]", "[a-]", `\w`, `\W`, "[[:alpha:]]", "(a-|b)") + pick("", "", "", "*", "+", "?", "{2}", "{,2}")
		}
	}
	return pattern
}

func TestGrepFindsWhatGNUGrepFinds(t *testing.T) {
	r, letters := rand.New(rand.NewPCG(1, 2)), []string{"a", "a", "b", "b", "é", " ", " ", "-"}
	var text strings.Builder
	for range 100 {
		for range r.IntN(8) {
			text.WriteString(letters[r.IntN(len(letters))])
		}
		text.WriteString("\n")
	}
	path := writeFile(t, "text", []byte(text.String()))
	toBasic := strings.NewReplacer("(", `\(`, ")", `\)`, "|", `\|`, "+", `\+`, "?", `\?`, "{", `\{`, "}", `\}`)
	for i := range 300 {
		args := []string{[]string{"-n", "-ob", "-xn"}[i%3], "-Ee", randomPattern(r, 1), path}
		if i%2 == 0 {
			args[1], args[2] = "-e", toBasic.Replace(args[2])
		}
		gnu := exec.CommandContext(t.Context(), "grep", args...)
		gnu.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
		want, _ := gnu.Output()
		if got, _ := blocksort(t, cli.Status(gnu.ProcessState.ExitCode()), append([]string{"grep"}, args...)...); got != string(want) {
			t.Errorf("%q printed\n%q\nand GNU grep\n%q", args, got, want)
		}
	}
}

func TestAFaultInGrepHasItsOwnStatus(t *testing.T) {
	d := gputest.Device(t)
	defer device.EngineFor(d, 0).PlantFault(device.Walk)()
	stdout, stderr := blocksort(t, cli.Fault, "grep", "--device", gputest.Number(d), "e", writeFile(t, "a.bz2", threeBlocks()), "missing")
	if wantText(t, stderr, "a.bz2", d.Info().Name, "missing"); stdout != "" {
		t.Errorf("printed %q", stdout)
	}
}

func TestGrepOnItsOwn(t *testing.T) {
	sh := newGrepShell(t, true)
	damaged := synth.FromData([]byte("o three\nfoo four\n"))
	damaged.CRC ^= 1
	sh.files["bad"] = synth.NewStream(9).Add(synth.FromData([]byte("foo one\nfoo two, fo")), damaged).End().Bytes()
	sh.files["large"] = synth.Blocks([]byte("foo\n"), append(bytes.Repeat([]byte("x"), 6<<20), "\nfoo\n"...))
	device := "--device " + gputest.Number(gputest.Device(t))

	for _, c := range []struct{ script, stdout, stderr string }{ // stderr is a regular expression
		{`grep -h foo bad b`, "foo one\nno newline at the end, foo\nstatus 2\n", `blocksort: bad: damaged: block 1 at byte \d+: .*CRC.*\n`},
		{`grep foo bad 2>&1 | cut -c 1-14 >out; cat out`, "status 2\nfoo one\nblocksort: bad\n", ``},
		{`grep -sc foo bad; grep -L missing bad; grep -l foo bad`, "1\nstatus 2\nstatus 2\nbad\nstatus 0\n", `(.*damaged.*\n){2}`},
		{`head -c 60 numbers | grep -x 1`, "1\nstatus 2\n", `blocksort: \(standard input\): ends unexpectedly: .*\n`},
		{`cp plain p.bz2; grep foo p.bz2`, "status 2\n", `blocksort: p.bz2: not a bzip2 file\n`},
		{`gzip <plain >p.gz; grep -c missing p.gz; grep -s missing p.gz; cat p.gz | grep missing`, "0\n" + strings.Repeat("status 1\n", 3), `(blocksort: .*: warning: gzip data is searched as it is.*\n){2}`},
		{`echo junk >>a; grep -c foo a`, "2\nstatus 0\n", `blocksort: a: trailing data .*\n`},
		{`grep -nh foo empty large large`, "1:foo\n3:foo\n1:foo\n3:foo\nstatus 0\n", ``},
		{`grep -rc foo logs`, "logs/app.log.1:1\nlogs/app.log.plain:1\nlogs/old/app.log.2:1\nlogs/old/none:0\nstatus 0\n", ``},
		{`grep ` + device + ` -hnx -e foo -e 77 a numbers`, "5:foo\n77:77\nstatus 0\n", ``},

		// The pipe stays open until grep has ended, so it must stop early.
		{`mkfifo p; exec 4<>p; cat numbers >&4; grep -m1 77 <p`, "77\nstatus 0\n", ``},
		{`mkfifo p; exec 4<>p; cat numbers >&4; grep -q 77 <p`, "status 0\n", ``},
		{`mkfifo p; exec 4<>p; echo 7 >&4; grep -l 7 p`, "p\nstatus 0\n", ``},

		{`for k in 1 2 3 4 5; do $GREP -h --part $k/5 '' numbers; done | cmp - <(seq 120)`, "", ``},
		{`for k in 1 2 3; do $GREP -z --part $k/3 o nuls; done | cmp - <($GREP -z o nuls)`, "", ``},
		{`grep -c --part 1/2 foo plain; grep -c --part 2/2 foo plain`, "1\nstatus 0\n0\nstatus 1\n", ``},
		{`grep -q --part 1/1 four bad`, "status 2\n", `blocksort: bad: damaged at byte .*\n`},
		{`cat a | grep --part 1/2 foo`, "status 2\n", `.*not a pipe\n`},
		{`for f in n b A1 B1 0; do grep --part 1/2 -$f foo a; done`, strings.Repeat("status 2\n", 5), `(.*--part goes with none.*\nTry 'blocksort grep --help'.\n){5}`},

		{`grep '\(a\)\1' a; grep -P '(a)\1' a`, "status 2\nstatus 2\n", `(blocksort: the pattern .*back-references.* not supported.*\n){2}`},
		{`grep -P 'a(?=b)' a; grep -P '(?<!a)b' a`, "status 2\nstatus 2\n", `(.*lookahead and lookbehind are not supported.*\n){2}`},
		{`grep -P 'a\Kb' a; grep -P 'a++' a; grep -P '(' a`, "status 2\nstatus 2\nstatus 2\n", `.*\\K is not.*\n.*possessive.*\n.*missing closing \)\n`},
		{`grep -oP 'a|ab' <<<ab`, "ab\nstatus 0\n", ``},
		{`grep -Fiwo $'caf\xe9' latin`, "caf\xe9\nstatus 0\n", ``},
		{`grep --color=pink foo a`, "status 2\n", `.*always, never or auto\n.*\n`},
		{`grep --device 99 foo a; grep --memory 1 foo a`, "status 2\nstatus 2\n", `.*no device 99.*\n.*too small.*\n`},
		{`grep --help >out; command grep -c -e '^  -h, --no-filename' -e '^Usage' out`, "status 0\n2\n", ``},
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			stdout, stderr := sh.run(t, c.script)
			if stdout != c.stdout || !regexp.MustCompile(`^`+c.stderr+`$`).MatchString(stderr) {
				t.Errorf("%s\nprinted %q, %q\nwant    %q, %q", c.script, stdout, stderr, c.stdout, c.stderr)
			}
		})
	}
}
