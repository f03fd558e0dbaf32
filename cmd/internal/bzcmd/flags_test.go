package bzcmd

import (
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
)

func TestNoReleasedFlagIsGone(t *testing.T) {
	flags := new(settings).flags()
	cmdtest.WantReleasedFlags(t, append(cmdtest.FlagLines(string(Clbunzip2), flags), cmdtest.FlagLines(string(Clbzip2), flags)...))
}

// mustParse parses a command line, with no flags in the environment.
func mustParse(t *testing.T, program Program, args ...string) *settings {
	t.Helper()
	s, err := parseCommandLine(program, args, func(string) string { return "" })
	if err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	return s
}

func TestTheNameAndTheFlagsPickTheDirection(t *testing.T) {
	const z, d, cat = "compress", "decompress", "decompress to standard output"
	for line, want := range map[string]struct{ clbzip2, clbunzip2 string }{
		"clbzip2":            {z, z},
		"/usr/bin/bzip2":     {z, z},
		"lbzip2":             {z, z},
		"PBZIP2.EXE":         {z, z},
		"clbunzip2":          {d, d},
		"LBUNZIP2.exe":       {d, d},
		"clbzip2-1.0":        {z, d},
		"/unzip/zcat/other":  {z, d},
		"clbzcat":            {cat, cat},
		"bz2cat":             {cat, cat},
		"bzcat -z":           {z + " to standard output", z + " to standard output"},
		"bzip2 -d":           {d, d},
		"bunzip2 -z":         {z, z},
		"bzip2 -dz":          {z, z},
		"bzip2 -z -d":        {d, d},
		"bzip2 -tz":          {"test", "test"},
		"x --compress=false": {z, d},
	} {
		for program, want := range map[Program]string{Clbzip2: want.clbzip2, Clbunzip2: want.clbunzip2} {
			s := mustParse(t, program, strings.Fields(line)...)
			got := d
			switch {
			case s.compress:
				got = z
			case s.test:
				got = "test"
			}
			if s.stdout {
				got += " to standard output"
			}
			if got != want {
				t.Errorf("%s as %q: would %s, want %s", program, line, got, want)
			}
		}
	}
}

func TestTheFlagsOfOtherCompressors(t *testing.T) {
	type result struct {
		level, threads int
		keep           bool
		files          string
	}
	for line, want := range map[string]result{
		"-n 4 -u --sequential":               {9, 4, false, "-"},
		"-Sk5 a":                             {5, 0, true, "a"},
		"-p4 -m500 -r -l -5 a":               {5, 4, false, "a"},
		"-b15vk a":                           {9, 0, true, "a"},
		"-S1024 -3p12k a":                    {3, 12, true, "a"},
		"-m100n 3 a":                         {9, 3, false, "a"},
		"-m 500M -m2G a":                     {9, 0, false, "a"},
		"-p 2 -m 500 a":                      {9, 2, false, "a"},
		"--ignore-trailing-garbage=1 --read": {9, 0, false, "-"},
		"--memory=1GiB p4 -- -p4k":           {9, 0, false, "p4 -p4k"},
		"--best -4 --fast --loadavg -n2 -p3": {1, 3, false, "-"},
	} {
		for _, program := range []Program{Clbzip2, Clbunzip2} {
			s := mustParse(t, program, strings.Fields(string(program)+" "+line)...)
			if got := (result{s.level, s.threads, s.keep, strings.Join(s.files, " ")}); got != want {
				t.Errorf("%s %s: got %+v, want %+v", program, line, got, want)
			}
		}
	}
}
