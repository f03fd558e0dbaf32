// Command generate writes all of the generated assembly. It is a module of its own, so that the library does not
// depend on avo. Run `go generate` in this folder after any change to it.
package main

//go:generate go run . -out ../bz/encode/host/loops_amd64.s host
//go:generate go run . -out ../bz/encode/host/bwt/loops_amd64.s bwt
//go:generate go run . -out ../sort/host/quick/avx2_int32_amd64.s avx2_int32
//go:generate go run . -out ../sort/host/quick/avx2_int64_amd64.s avx2_int64
//go:generate go run . -out ../sort/host/quick/avx512_int32_amd64.s avx512_int32
//go:generate go run . -out ../sort/host/quick/avx512_int64_amd64.s avx512_int64

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
)

// functions lists the generators of the functions of each file of assembly.
var functions = map[string][]func(){
	"host": {collapse, findHeads, moveToFront, writeSymbols, findPaths, countGroups, packGroup},
	"bwt": {
		listBits, placeEntries, sortFew, partition, commonLength,
		selectRows, placeRows("placeForwardAsm", 1), placeRows("placeBackwardAsm", -1), lastColumn,
	},
	"avx2_int32":   quickFunctions(newAVX2(4)),
	"avx2_int64":   quickFunctions(newAVX2(8)),
	"avx512_int32": quickFunctions(newAVX512(4)),
	"avx512_int64": quickFunctions(newAVX512(8)),
}

func main() {
	flag.Parse()
	generators, ok := functions[flag.Arg(0)]
	if !ok {
		log.Fatalf("there is no file of assembly called %q", flag.Arg(0))
	}
	ConstraintExpr("!purego")
	for _, generate := range generators {
		generate()
	}
	Generate()
}
