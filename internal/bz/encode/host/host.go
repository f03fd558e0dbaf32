// Package host encodes bzip2 blocks on the CPU, and gives exactly the bytes of reference.Compress.
//
// A Cutter collapses a stream's byte runs and cuts it into blocks (cutter.go). That is serial, and fast. Each block then
// goes to an Encoder on any thread, which runs the other stages:
//
//  1. The BWT gives the last column (package bwt).
//  2. Move-to-front and zero runs give the symbols (symbols.go, mtf.go).
//  3. A search gives the Huffman tables and the selectors (tables.go, counts.go, huffman.go).
//  4. The symbols are written in their Huffman codes (pack.go).
package host
