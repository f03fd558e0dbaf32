//go:build !linux

package bzcmd

import "os"

func growPipe(*os.File) {}
