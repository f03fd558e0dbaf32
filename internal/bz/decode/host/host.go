// Package host decodes bzip2 blocks in Go.
//
// Trace runs the plain stages one after another, and keeps what each one made.
// They are the reference for the kernels, and for a Decoder, which does the same
// work in three fast passes:
//
//  1. Huffman codes become the links of the inverse BWT, with no symbols or
//     column stored in between (lookup.go, links.go).
//  2. Many lanes walk the links at once, so that their cache misses overlap (walk.go).
//  3. Byte runs are found a word at a time and expanded, and the CRC is checked (expand.go).
//
// On amd64 the inner loops are also in assembly, which the build tag purego leaves out.
package host
