// Package kernels holds the OpenCL C source of every kernel, which is compiled at run time.
//
// The files include nothing: a program is a list of them, joined in order. Their names and contents are no part of
// the library's interface, and may change in any release.
package kernels

import "embed"

// FS has the folders common, bzip2 and sorting.
//
//go:embed common bzip2 sorting
var FS embed.FS
