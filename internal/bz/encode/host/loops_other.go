//go:build !amd64 || purego

package host

func collapse(dst, data []byte) (written, read int) { return collapseGo(dst, data) }

func findHeads(h *heads, chunk []byte, previous byte) int { return findHeadsGo(h, chunk, previous) }

func moveToFront(list *mtfList, data []byte) { moveToFrontGo(list, data) }

func writeSymbols(symbols []uint16, indices []byte, offsets []uint16, lastHead int) int {
	return writeSymbolsGo(symbols, indices, offsets, lastHead)
}

func countGroups(h *histogram, symbols []uint16, change int32) { countGroupsGo(h, symbols, change) }

func findPaths(steps []pathStep, symbols []uint16, costOf *[symbolSlots]costs) {
	findPathsGo(steps, symbols, costOf)
}

func packGroup(out []byte, bit uint, symbols *symbolGroup, table *codeTable) uint {
	return packGroupGo(out, bit, symbols, table)
}
