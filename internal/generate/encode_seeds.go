package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// These repeat constants of the package bwt.
const (
	positionBytes = 4
	positionBits  = 20
	pairBits      = 16
	keyBits       = 40
	tag           = 1 << 61
)

// listBits looks up the bits of a byte at a time.
func listBits() {
	TEXT("listBitsAsm", NOSPLIT, "func(dst []uint32, words []uint64)")
	words, left := slice("words")
	to, orders := base("dst"), packingOrders()
	start, step := broadcast(VPBROADCASTD, zero()), broadcast(VPBROADCASTD, constant(8))
	whileAtLeast(left, 1, 1, func() {
		for i := range wordBytes {
			mask := byteAt(at(words, i))
			VMOVDQU(apply(VPADDD, start, apply(VPMOVZXBD, element(orders, mask, wordBytes))), at(to, 0))
			VPADDD(step, start, start)
			LEAQ(element(to, onesIn(mask), positionBytes), to)
		}
		ADDQ(U8(wordBytes), words)
	})
	VZEROUPPER()
	RET()
}

// placeEntries prefetches the place of a later entry, since the places are scattered over more than the near caches hold.
func placeEntries() {
	const ahead = 16
	TEXT("placeEntriesAsm", NOSPLIT, "func(entries []uint64, positions []uint32, data []byte, next *[65536]uint32)")
	entries, data, next := base("entries"), base("data"), param("next")
	from, left := slice("positions")
	tagged := constant(tag)
	// read returns a position, the big-endian word there, and the element of next for its pair.
	read := func(i int) (position, word GPVirtual, counter Mem) {
		position = GP64()
		MOVL(at(from, i*positionBytes), position.As32())
		word = copyOf(element(data, position, 1))
		BSWAPQ(word)
		pair := copyOf(word)
		SHRQ(U8(64-pairBits), pair)
		return position, word, element(next, pair, 4)
	}
	place := func() {
		position, word, counter := read(0)
		index := GP64()
		SHLQ(U8(pairBits), word)
		SHRQ(U8(64-keyBits), word)
		SHLQ(U8(positionBits), word)
		ORQ(tagged, position)
		ORQ(position, word)
		MOVL(counter, index.As32())
		MOVQ(word, element(entries, index, entryBytes))
		INCL(index.As32())
		MOVL(index.As32(), counter)
		ADDQ(U8(positionBytes), from)
	}
	whileAtLeast(left, ahead+1, 1, func() {
		_, _, counter := read(ahead)
		index := GP64()
		MOVL(counter, index.As32())
		PREFETCHT0(element(entries, index, entryBytes).Offset(vectorBytes))
		place()
	})
	whileAtLeast(left, 1, 1, place)
	RET()
}
