// Clbzip2 compresses files to bzip2, on a GPU where that is faster. It can replace bzip2, lbzip2 and pbzip2.
//
// Run clbzip2 --help for its flags.
package main

import "github.com/blocksort/blocksort/cmd/internal/bzcmd"

func main() { bzcmd.Main(bzcmd.Clbzip2) }
