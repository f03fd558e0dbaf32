// Package host decodes bzip2 blocks on the CPU. A Decoder gives the same results and errors as reference.Trace, in
// three fast passes:
//
//  1. Huffman codes are decoded straight into the links of the inverse BWT, with no symbols or last column stored in
//     between (lookup.go, links.go).
//  2. Many cursors follow the links at once, so that their cache misses overlap. That gives the text (walk.go).
//  3. Byte runs are found a word at a time and expanded, and the CRC is computed (expand.go, decoded.go).
//
// On amd64 the inner loop of each pass also has a form in assembly, which the build tag purego leaves out.
package host
