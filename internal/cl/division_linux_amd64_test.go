//go:build !noopencl

package cl_test

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/cl/internal/divide"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func needPoCL(t *testing.T) {
	if gputest.Runtime() != "pocl" {
		t.Skip("the kernel is x86 assembly, which only PoCL compiles")
	}
}

// divisions has every way to encode a division. RCX holds zero, and RSI and R13 point to zeros.
var divisions = []string{
	"divb %cl", "divw %cx", "divl %ecx", "idivq %rcx",
	"divl (%rsi)", "divl 4(%rsi)", "divl 1024(%rsi)",
	"divl (%r13)", "idivq 8(%r13)", "divw 1024(%r13)",
	"divl (%rsi,%rcx,4)", "divl 4(%rsi,%rcx,4)", "divl 1024(%r13,%rcx,4)", "divl 4(%r13,%rcx,4)", "divl 0(,%rsi,1)",
	"jmp 2f; 1: .long 0; 2: divl 1b(%rip)",
}

// runDivisions runs a kernel that follows each division with an increment, and returns how many of those ran. A handler
// that resumes at the wrong byte misses one, or crashes.
func runDivisions(t *testing.T) uint32 {
	code := strings.ReplaceAll("mov %rsi, %r13; "+strings.Join(divisions, "; incl %edi; ")+"; incl %edi", "%", "%%")
	source := fmt.Sprintf(`kernel void divide(global uint *zeros) {
		uint count = 0;
		__asm__ volatile(%q : "+D"(count) : "S"(zeros), "c"(0L) : "rax", "rdx", "r13", "memory");
		zeros[0] = count;
	}`, code)
	d := gputest.Device(t)
	program, err := d.Program(gpu.Source{Text: source})
	if err != nil {
		t.Fatal(err)
	}
	const size = 2048
	zeros, err := d.Account(0).Alloc(t.Context(), size)
	if err != nil {
		t.Fatal(err)
	}
	defer zeros.Release()
	count := make([]uint32, 1)
	q := d.Queue()
	q.Fill(zeros[0], 0, size, 0)
	q.Run(program, "divide", gpu.Groups(1, 1), zeros[0])
	if err := errors.Join(q.Read(gpu.Bytes(count), zeros[0], 0), q.Close()); err != nil {
		t.Fatal(err)
	}
	return count[0]
}

func TestEveryEncodingOfADivisionIsSkipped(t *testing.T) {
	needPoCL(t)
	gputest.InOwnProcess(t, func() {
		if count := runDivisions(t); int(count) != len(divisions) {
			t.Errorf("%d increments of %d ran", count, len(divisions))
		}
	})
}

func TestGoStillGetsItsOwnSignals(t *testing.T) {
	needPoCL(t)
	gputest.InOwnProcess(t, func() {
		runDivisions(t)
		checkGoSignals(t)
		// This hook runs inside a launch, when the handler takes a kernel to be running.
		defer cl.PlantFaults(func(call string) bool {
			if call == "clEnqueueNDRangeKernel" {
				checkGoSignals(t)
			}
			return false
		})()
		runDivisions(t)
	})
}

func checkGoSignals(t *testing.T) {
	var zero uint64
	var nowhere *uint64
	for name, fault := range map[string]func(){
		"a division in Go":       func() { zero = 1 / zero },
		"a division in assembly": func() { divide.Unchecked(1, 0) },
		"a nil dereference":      func() { zero = *nowhere },
	} {
		func() {
			defer func() {
				if _, ok := recover().(runtime.Error); !ok {
					t.Errorf("%s did not panic", name)
				}
			}()
			fault()
		}()
	}

	received := make(chan os.Signal, 1)
	signal.Notify(received, syscall.SIGUSR1)
	defer signal.Stop(received)
	if err := syscall.Kill(os.Getpid(), syscall.SIGUSR1); err != nil {
		t.Fatal(err)
	}
	<-received
}
