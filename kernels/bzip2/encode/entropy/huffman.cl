// Making a table's Huffman code from its counts, as CodeLengths in internal/bz/reference defines it.
//
// A symbol weighs twice its count, but no less than a floor, and the floor doubles until no code is longer
// than LONGEST_CODE. Building a tree is serial work, so the trees for all floors are built side by side.

// Needs: MAX_HUFFMAN_TABLES, MAX_TABLE_SYMBOLS, LONGEST_CODE, BLOCK_GROUP_SIZE
#include "bzip2/encode/entropy/block.cl"

// The floors are 1, 2, 4, ... 512. A tree that is 18 deep weighs at least 6,765 floors, the 20th Fibonacci
// number. With the last floor, no block has that much weight.
#define WEIGHT_FLOORS 10

// A HuffmanLeaf has a symbol's count above the symbol, so leaves sort by count and then by symbol.
typedef uint HuffmanLeaf;

#define LEAF_SYMBOL_BITS 9

// The joined nodes of a tree are numbered in the order in which they are made, so the last is the root.
typedef struct {
    uint joined[MAX_TABLE_SYMBOLS - 1];     // a joined node's weight, until it is replaced by its parent
    ushort leaf_parents[MAX_TABLE_SYMBOLS]; // in the order of the sorted leaves
} HuffmanTree;

// Joins the two lightest nodes until one is left. Joined nodes are made in order of weight, so the lightest
// node is the first unused leaf or the first unused joined node. In a tie it is the leaf.
INLINE void build_tree(local HuffmanTree *tree, local const HuffmanLeaf *sorted, uint leaves, uint floor) {
    uint next_leaf = 0, next_joined = 0;
    for (uint node = 0; node < leaves - 1; node++) {
        uint weight = 0;
#pragma unroll
        for (uint child = 0; child < 2; child++) {
            uint leaf =
                next_leaf < leaves ? max(2 * (sorted[next_leaf] >> LEAF_SYMBOL_BITS), floor) : UINT_MAX;
            uint joined = next_joined < node ? tree->joined[next_joined] : UINT_MAX;
            weight += min(leaf, joined);
            if (leaf <= joined)
                tree->leaf_parents[next_leaf++] = node;
            else
                tree->joined[next_joined++] = node;
        }
        tree->joined[node] = weight;
    }
}

INLINE uint leaf_depth(local const HuffmanTree *tree, uint leaves, uint leaf) {
    uint depth = 1;
    for (uint node = tree->leaf_parents[leaf]; node < leaves - 2; node = tree->joined[node])
        depth++;
    return depth;
}

// Sorts a work-group's leaves, by counting for each how many are less.
INLINE void sort_huffman_leaves(local const HuffmanLeaf *leaves, uint count, local HuffmanLeaf *sorted) {
    for (uint i = item_id(); i < count; i += BLOCK_GROUP_SIZE) {
        uint own = leaves[i], rank = 0;
        for (uint other = 0; other < count; other++)
            rank += leaves[other] < own;
        sorted[rank] = own;
    }
}

// A work-group owns one table of one block. A work-item owns some of its symbols, and the first WEIGHT_FLOORS
// build a tree each.
//
// In: each section's counts.
// Out: the table's code lengths.
kernel GROUP_OF(BLOCK_GROUP_SIZE) void fit_tables(global CodedBlock *blocks, uint stride,
                                                  global const Section *sections) {
    local HuffmanLeaf leaves[MAX_TABLE_SYMBOLS], sorted[MAX_TABLE_SYMBOLS];
    local HuffmanTree trees[WEIGHT_FLOORS];
    local uchar is_too_deep[WEIGHT_FLOORS];
    global CodedBlock *block = blocks + block_in_launch();
    if (get_group_id(0) >= block->tables)
        return;
    uint first_entry = get_group_id(0) * TABLE_ENTRIES, symbols = block->table_symbols;
    uint section_count = divide_up(block->groups, SECTION_GROUPS);
    sections += block_sections_at(stride);

    for (uint symbol = item_id(); symbol < symbols; symbol += BLOCK_GROUP_SIZE) {
        uint count = 0;
        for (uint section = 0; section < section_count; section++)
            count += sections[section].counts[first_entry + symbol];
        leaves[symbol] = count << LEAF_SYMBOL_BITS | symbol;
    }
    group_sync();
    sort_huffman_leaves(leaves, symbols, sorted);
    group_sync();
    if (item_id() < WEIGHT_FLOORS) {
        build_tree(&trees[item_id()], sorted, symbols, 1u << item_id());
        is_too_deep[item_id()] = leaf_depth(&trees[item_id()], symbols, 0) > LONGEST_CODE; // none is deeper
    }
    group_sync();

    uint tree = 0;
    while (tree < WEIGHT_FLOORS - 1 && is_too_deep[tree])
        tree++;
    for (uint leaf = item_id(); leaf < symbols; leaf += BLOCK_GROUP_SIZE) {
        uint symbol = sorted[leaf] & ((1u << LEAF_SYMBOL_BITS) - 1);
        block->lengths[first_entry + symbol] = leaf_depth(&trees[tree], symbols, leaf);
    }
    end_in_step();
}

// A SymbolCode has a Huffman code above its length.
typedef uint SymbolCode;

#define SYMBOL_CODE_LENGTH_BITS 8

INLINE uint symbol_code_bits(SymbolCode code) {
    return code >> SYMBOL_CODE_LENGTH_BITS;
}

INLINE uint symbol_code_length(SymbolCode code) {
    return code & ((1u << SYMBOL_CODE_LENGTH_BITS) - 1);
}

// A work-group is one warp, and owns one table of one block. Lane n owns the symbols of n bits. Codes are
// given out in order of length, and within a length in order of symbol.
//
// In: the table's code lengths.
// Out: a SymbolCode for each of its entries, which is 0 for a length of 0.
kernel GROUP_OF(WARP) void assign_codes(global CodedBlock *blocks) {
    local uchar lengths[TABLE_ENTRIES];
    global CodedBlock *block = blocks + block_in_launch();
    uint first_entry = get_group_id(0) * TABLE_ENTRIES, own_length = lane_id();
    for (uint symbol = lane_id(); symbol < TABLE_ENTRIES; symbol += WARP)
        lengths[symbol] = block->lengths[first_entry + symbol];
    group_sync();

    uint code = 0; // the first that does not start with a shorter code
    for (uint symbol = 0; symbol < TABLE_ENTRIES; symbol++)
        code +=
            lengths[symbol] > 0 && lengths[symbol] < own_length ? 1u << (own_length - lengths[symbol]) : 0;
    for (uint symbol = 0; symbol < TABLE_ENTRIES; symbol++)
        if (lengths[symbol] == own_length)
            block->codes[first_entry + symbol] =
                own_length > 0 ? code++ << SYMBOL_CODE_LENGTH_BITS | own_length : 0;
}
