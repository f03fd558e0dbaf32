// Command generate writes all of the generated assembly. It is a module of its own, so that the library does not
// depend on avo. Run `go generate` in this folder after any change to it.
package main

//go:generate go run . -out ../bz/encode/host/loops_amd64.s host
//go:generate go run . -out ../bz/encode/host/bwt/loops_amd64.s bwt

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
)

// functions lists the generators of each package's functions.
var functions = map[string][]func(){
	"host": {collapse, findHeads, moveToFront, writeSymbols, findPaths, countGroups, packGroup},
	"bwt": {
		listBits, placeEntries, sortFew, partition, commonLength,
		selectRows, placeRows("placeForwardAsm", 1), placeRows("placeBackwardAsm", -1), lastColumn,
	},
}

func main() {
	flag.Parse()
	generators, ok := functions[flag.Arg(0)]
	if !ok {
		log.Fatalf("there is no assembly for the package %q", flag.Arg(0))
	}
	ConstraintExpr("!purego")
	for _, generate := range generators {
		generate()
	}
	Generate()
}
