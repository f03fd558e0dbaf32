package main

import (
	"encoding/binary"
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The sizes of a general register and of an AVX2 register.
const (
	wordBytes   = 8
	vectorBytes = 32
)

// at returns the memory at an offset from a pointer.
func at(pointer Register, offset int) Mem { return Mem{Base: pointer, Disp: offset} }

// element returns the memory of an element, of so many bytes, of an array.
func element(array, index Register, size int) Mem {
	return Mem{Base: array, Index: index, Scale: uint8(size)}
}

// param loads a parameter that fills a register.
func param(name string) Register { return Load(Param(name), GP64()) }

// base loads the pointer of a parameter that is a slice.
func base(name string) Register { return Load(Param(name).Base(), GP64()) }

// slice loads the pointer and the length of a parameter.
func slice(name string) (pointer, length Register) {
	return base(name), Load(Param(name).Len(), GP64())
}

// constant returns a new register that holds a value.
func constant(value uint64) GPVirtual { return copyOf(U64(value)) }

// zero returns a new register that holds 0.
func zero() GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

// copyOf returns a new register that holds a copy of a word.
func copyOf(from Op) GPVirtual {
	r := GP64()
	MOVQ(from, r)
	return r
}

// byteAt returns a new register that holds a byte of memory.
func byteAt(from Mem) GPVirtual {
	r := GP64()
	MOVBLZX(from, r.As32())
	return r
}

// addressOf returns a new register that points to memory.
func addressOf(m Mem) GPVirtual {
	r := GP64()
	LEAQ(m, r)
	return r
}

// onesIn returns a new register that holds the number of bits that are set in another.
func onesIn(bits Register) GPVirtual {
	count := GP64()
	POPCNTQ(bits, count)
	return count
}

// vectorOf returns a new vector register that holds the contents of memory.
func vectorOf(from Mem) VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}

// broadcast returns a new vector register in whose lanes the instruction, such as VPBROADCASTD, has put a word's low bits.
func broadcast(instruction func(...Op), word Register) VecVirtual {
	v := YMM()
	VMOVQ(word, v.AsX())
	instruction(v.AsX(), v)
	return v
}

// apply returns a new vector register that holds the result of an instruction. As everywhere in Go's assembly, the
// operands are in the reverse of Intel's order: apply(VPCMPGTD, a, b) tests whether a < b.
func apply(instruction func(...Op), operands ...Op) VecVirtual {
	v := YMM()
	instruction(append(operands, v)...)
	return v
}

// joinHalves returns a vector that has the half i of a, and then the half j of b.
func joinHalves(a VecVirtual, i int, b VecVirtual, j int) VecVirtual {
	v := YMM()
	VPERM2F128(U8(i|(2+j)<<4), b, a, v)
	return v
}

var tables = map[string]Mem{}

// table returns read-only memory that holds the elements, which fill whole words. The first call with a name defines it.
func table[T uint8 | uint16 | uint32 | uint64](name string, elements []T) Mem {
	if _, ok := tables[name]; !ok {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		data, err := binary.Append(nil, binary.LittleEndian, elements)
		if err != nil {
			panic(err)
		}
		for offset := 0; offset < len(data); offset += wordBytes {
			DATA(offset, U64(binary.LittleEndian.Uint64(data[offset:])))
		}
	}
	return tables[name]
}

// lanesOf lists which of so many lanes have their bit set in a mask, and then the others.
func lanesOf(mask, lanes int) []byte {
	var set, others []byte
	for lane := range byte(lanes) {
		if mask>>lane&1 != 0 {
			set = append(set, lane)
		} else {
			others = append(others, lane)
		}
	}
	return slices.Concat(set, others)
}

// packingOrders returns a pointer to a word for each mask of eight lanes, which holds its lanesOf. A shuffle in that
// order packs the mask's lanes together.
func packingOrders() Register {
	var orders []byte
	for mask := range 1 << 8 {
		orders = append(orders, lanesOf(mask, 8)...)
	}
	return addressOf(table("packingOrders", orders))
}

var labels int

// newLabel returns a label that has not been used.
func newLabel(name string) LabelRef {
	labels++
	return LabelRef(fmt.Sprint(name, labels))
}

// skipIf generates a conditional jump, such as JZ, over the body.
func skipIf(jump func(Op), body func()) {
	end := newLabel("skip")
	jump(end)
	body()
	Label(string(end))
}

// whileAtLeast generates the loop `for ; left >= least; left -= step { body() }`.
func whileAtLeast(left Register, least, step int, body func()) {
	loop, check := newLabel("loop"), newLabel("check")
	JMP(check)
	Label(string(loop))
	body()
	SUBQ(U32(step), left)
	Label(string(check))
	CMPQ(left, U32(least))
	JGE(loop)
}
