package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/blocksort/blocksort/ocl"
)

// Name returns a file's name in a form that is safe to print. A name that holds anything but printable text, such as
// a terminal's escape sequence or bytes that are not UTF-8, is quoted as a Go string.
func Name(name string) string {
	unprintable := func(r rune) bool { return !strconv.IsGraphic(r) }
	if name == "" || name[0] == '"' || !utf8.ValidString(name) || strings.ContainsFunc(name, unprintable) {
		return strconv.QuoteToGraphic(name)
	}
	return name
}

// Counted formats a number of things, such as "1 block" or "2 blocks".
func Counted(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// Bytes formats a size, such as "40 MB".
func Bytes(n int64) string {
	return humanize.Bytes(uint64(n))
}

// Rate formats the speed of n bytes in the time given, such as "1.2 GB/s".
func Rate(n int64, took time.Duration) string {
	return Bytes(int64(float64(n)/max(took, time.Microsecond).Seconds())) + "/s"
}

// Version returns the module's version as the go command recorded it, with the toolchain and the platform.
func Version() string {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	return fmt.Sprintf("%s, %s %s/%s", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// DeviceNames joins the names of the devices that did some work. With no device, it returns "the host".
func DeviceNames(devices []*ocl.Device) string {
	if len(devices) == 0 {
		return "the host"
	}
	names := make([]string, len(devices))
	for i, d := range devices {
		names[i] = d.Info().Name
	}
	return strings.Join(names, " and ")
}
