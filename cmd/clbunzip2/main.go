// Clbunzip2 decompresses bzip2 files, on a GPU where that is faster. It can replace bunzip2 and bzcat.
//
// Run clbunzip2 --help for its flags.
package main

import "github.com/blocksort/blocksort/cmd/internal/bzcmd"

func main() { bzcmd.Main(bzcmd.Clbunzip2) }
