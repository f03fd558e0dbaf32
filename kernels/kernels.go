// Package kernels holds the OpenCL C source of every kernel, which is compiled at run time. The files' names and
// contents are no part of the library's interface, and may change in any release.
//
// A file declares what it needs at its top, in two kinds of line that start in the first column:
//
//	// Needs: KEY, SWEEP_GROUP_SIZE
//	#include "common/warp.cl"
//
// A Needs line names macros that the Go code must define, and may be repeated. An include names another file by its
// path from this folder. The library resolves includes itself and places each file once, ahead of the files that
// include it. So a file has no include guard, and an include cannot depend on an #if.
//
// Any files may be built into one program, so no two of them may define the same name.
package kernels

import "embed"

// FS has the folders common, bzip2, search and sorting.
//
//go:embed common bzip2 search sorting
var FS embed.FS
