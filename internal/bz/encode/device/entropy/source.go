package entropy

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// The sizes of the kernels' work, which are the same on every device and change no result. A name that ends in GroupSize
// is the number of work-items in a work-group. The kernels' block.cl explains the terms.
const (
	warpSize   = 32
	byteValues = 256

	columnChunk     = 8192 // the bytes of a last column whose runs one warp encodes
	sectionPaths    = 4    // a section's counts must fit 16 bits
	sectionSymbols  = sectionPaths * reference.PathGroups * format.GroupSize
	blockGroupSize  = 128 // of the kernels that give a work-group a whole block or table
	headerGroupSize = 256
)

// The room for each of the kernels' types. The build checks that the structs fit.
const (
	wordBytes        = 4
	columnRunBytes   = 4
	symbolBytes      = 2
	columnChunkBytes = 784
	sectionBytes     = 4136
	codedBlockBytes  = 8892
)

// Stages lists the kernels of each stage, in order.
var Stages = []struct {
	Name    string
	Kernels []string
}{
	{"column runs", []string{"find_column_runs", "find_alphabet"}},
	{"move-to-front", []string{"start_lists", "place_symbols", "encode_runs", "index_bytes"}},
	{"table search", []string{"seed_tables", "choose_tables", "fit_tables"}},
	{"packing", []string{"index_selectors", "measure_sections", "measure_blocks", "assign_codes", "pack_headers", "pack_symbols"}},
}

// Source returns the program, which is the same for every device.
func Source() gpu.Source { return recipe{}.Source() }

// A recipe lets a device find the program without making its source again.
type recipe struct{}

func (recipe) Source() gpu.Source {
	var symbolsForExtraTable []string
	for _, symbols := range reference.SymbolsForExtraTable {
		symbolsForExtraTable = append(symbolsForExtraTable, strconv.Itoa(symbols))
	}
	const folder = "bzip2/encode/entropy/"
	return gpu.Source{
		Files: []string{
			folder + "column.cl", folder + "alphabet.cl", folder + "mtf.cl", folder + "zeros.cl", folder + "tables.cl",
			folder + "huffman.cl", folder + "selectors.cl", folder + "pack.cl", folder + "header.cl",
		},
		Defines: map[string]any{
			"MAX_BLOCK_LENGTH":    format.MaxLength,
			"MAX_HUFFMAN_TABLES":  format.MaxTables,
			"MAX_TABLE_SYMBOLS":   format.MaxTableSymbols,
			"SYMBOL_GROUP_LENGTH": format.GroupSize,
			"BLOCK_MAGIC":         fmt.Sprintf("%#xUL", uint64(format.BlockMagic)),
			"BLOCK_CRC_BITS":      format.CRCBits,
			"ORIGIN_BITS":         format.OriginBits,
			"TABLE_COUNT_BITS":    format.TableCountBits,
			"SELECTOR_COUNT_BITS": format.SelectorCountBits,
			"FIRST_LENGTH_BITS":   format.FirstLengthBits,

			"LONGEST_CODE":            reference.LongestCode,
			"OUT_OF_RANGE_COST":       reference.OutOfRangeCost,
			"SWITCH_COST":             reference.SwitchCost,
			"PATH_GROUPS":             reference.PathGroups,
			"SYMBOLS_FOR_EXTRA_TABLE": strings.Join(symbolsForExtraTable, ", "),
			"MOST_HEADER_BITS":        mostHeaderBits(format.MaxLength),

			"COLUMN_CHUNK":      columnChunk,
			"SECTION_PATHS":     sectionPaths,
			"BLOCK_GROUP_SIZE":  blockGroupSize,
			"HEADER_GROUP_SIZE": headerGroupSize,

			"COLUMN_CHUNK_BYTES": columnChunkBytes,
			"SECTION_BYTES":      sectionBytes,
			"CODED_BLOCK_BYTES":  codedBlockBytes,
		},
	}
}
