package bzcmd

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// helpForm takes the program, its summary, the flags and its examples.
const helpForm = `Usage: %s [FLAG...] [FILE...]
%s
Flags:
%s
-1 to -9 set the block size for compressing, from 100 to 900 kB. The default is -9.
The usual flags of lbzip2 and pbzip2 are accepted, and -pN is the same as -n N. Flags in
the variables BZIP2 and BZIP count too. 'blocksort devices' lists the devices by number.

Examples:%s
Exit status: 0 done; 1 wrong usage, or a file could not be read or written;
2 damaged or not bzip2; 3 a fault of this program or of the device.
`

var summaries = map[Program]string{
	Clbzip2: `
Compresses files to bzip2, on a GPU where that is faster. Each FILE is replaced by
FILE.bz2, once that has been decoded and found to match. With no file, or with -, it
compresses standard input to standard output.
`,
	Clbunzip2: `
Decompresses bzip2 files, on a GPU where that is faster. Each FILE.bz2 is replaced
by FILE. With no file, or with -, it decompresses standard input to standard output.
`,
}

var examples = map[Program]string{
	Clbzip2: `
  clbzip2 dump.xml                       replace dump.xml by dump.xml.bz2
  clbzip2 -kv --index dump.xml           keep it, show the rate, and write an index too
  clbzip2 -d dump.xml.bz2                decompress
  tar -I clbzip2 -cf source.tar.bz2 src  make an archive
`,
	Clbunzip2: `
  clbunzip2 dump.xml.bz2                   replace dump.xml.bz2 by dump.xml
  clbunzip2 -c logs/*.bz2 | grep ERROR     read many files, and keep them
  clbunzip2 -tv --device gpu dump.xml.bz2  check a file on the GPU, and show the rate
  tar -I clbunzip2 -xf source.tar.bz2      unpack an archive
`,
}

func (p Program) help(flags *pflag.FlagSet) string {
	return fmt.Sprintf(helpForm, p, summaries[p], cli.TidyUsage(flags.FlagUsagesWrapped(88)), examples[p])
}

func (p Program) version() string {
	return fmt.Sprintf("%s %s\nPart of blocksort, which is free software under the MIT licence.\n", p, cli.Version())
}
