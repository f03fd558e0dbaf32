// The BWT of blocks with so many long repeats that comparing their rotations would take too long. This is
// prefix doubling, as in Manber and Myers, "Suffix Arrays", 1993, but three ranks fit in a key, so each round
// triples the bytes by which the rotations are sorted. A radix sort runs between the two kernels.
//
// Up to 16 blocks are sorted together. Each has a row of work-groups and `stride` keys. A key's highest four
// bits are that row's number, so each block's keys stay in its own part of the array.
//
// Needs: FIRST_KEY_BYTES, RANKED_PER_ITEM

#include "bzip2/encode/bwt/rotations.cl"

// It matches repetitiveBlock in Go.
typedef struct {
    uint number, length; // of the block in its batch
    uint origin;
    uint findings; // of the round
} RepetitiveBlock;

#define TIE_SPLIT 1 // rotations that had the same rank were told apart
#define MIXED_TIE 2 // rotations that have the same rank have different labels

#define RANKS_PER_KEY 3
#define BLOCK_KEY_SHIFT (RANKS_PER_KEY * POSITION_BITS)

INLINE ulong key_of_bytes(global const uchar *text, uint length, uint position) {
    ulong key = 0;
    for (uint i = 0; i < FIRST_KEY_BYTES; i++) {
        key = key << 8 | text[position];
        position = wrap_position(position + 1, length);
    }
    return key;
}

INLINE ulong key_of_ranks(global const uint *ranks, uint length, uint position, uint depth) {
    // A rotation that is ranked by all its bytes needs no second rank, and then any will do.
    depth = min(depth, length);
    ulong key = 0;
    for (uint i = 0; i < RANKS_PER_KEY; i++) {
        key = key << POSITION_BITS | ranks[position];
        position = wrap_position(position + depth, length);
    }
    return key;
}

// A work-item makes the key and the entry of one rotation. The ranks order the rotations by their first
// `depth` bytes. In the first round that is 0, and the key comes from the text. Keys past the text's end sort
// last.
kernel void make_rank_keys(global const RepetitiveBlock *blocks, uint stride, global const uchar *texts,
                           global const uint *ranks, uint depth, global ulong *keys, global uint *entries) {
    RepetitiveBlock block = blocks[get_group_id(1)];
    global const uchar *text = texts + block.number * stride;
    uint position = get_global_id(0), offset = block_offset(stride, 1), entry = 0;
    ulong key = (1ul << BLOCK_KEY_SHIFT) - 1;
    if (position < block.length) {
        key = depth == 0 ? key_of_bytes(text, block.length, position)
                         : key_of_ranks(ranks + offset, block.length, position, depth);
        entry = new_entry(position, last_byte_of(text, block.length, position));
    }
    keys[offset + position] = (ulong)get_group_id(1) << BLOCK_KEY_SHIFT | key;
    entries[offset + position] = entry;
}

// The first row whose key equals that of `row`. It is not before row `low`.
INLINE uint first_equal_row(global const ulong *keys, uint low, uint row) {
    if (row == 0 || keys[row - 1] != keys[row])
        return row;
    if (keys[low] == keys[row])
        return low;
    for (uint high = row - 1; low < high;) {
        uint middle = (low + high) / 2;
        if (keys[middle] < keys[row])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// What the round shows about a row and the one before it.
INLINE uint findings_at(global const ulong *keys, global const uint *entries, uint row) {
    ulong difference = keys[row - 1] ^ keys[row];
    if (difference == 0)
        return entry_label(entries[row - 1]) != entry_label(entries[row]) ? MIXED_TIE : 0;
    return difference >> (RANKS_PER_KEY - 1) * POSITION_BITS == 0 ? TIE_SPLIT : 0;
}

// A work-item takes RANKED_PER_ITEM rows of the sorted keys. It gives the rotation in each its rank, which is
// the number of smaller keys. It also writes the last column and the origin, which are right after the last
// round.
kernel void assign_ranks(global RepetitiveBlock *blocks, uint stride, global const ulong *keys,
                         global const uint *entries, global uint *ranks, global uchar *columns) {
    local uint group_findings;
    if (item_id() == 0)
        group_findings = 0;
    group_sync();

    global RepetitiveBlock *block = blocks + get_group_id(1);
    uint offset = block_offset(stride, 1), length = block->length, column = block->number * stride;
    uint first = get_group_id(0) * get_local_size(0) * RANKED_PER_ITEM;
    uint end = min(first + (uint)get_local_size(0) * RANKED_PER_ITEM, length), rank = 0, findings = 0;
    for (uint row = first + item_id(); row < end; row += get_local_size(0)) {
        uint entry = entries[offset + row];
        rank = first_equal_row(keys + offset, rank, row);
        ranks[offset + entry_position(entry)] = rank;
        columns[column + row] = (uchar)entry_label(entry);
        if (entry_label(entry) >= ORIGIN_LABEL)
            block->origin = rank;
        if (row > 0)
            findings |= findings_at(keys + offset, entries + offset, row);
    }

    // Were each warp to write to the block's findings, those writes would take most of the time.
    if (findings != 0)
        atomic_or(&group_findings, findings);
    group_sync();
    if (item_id() == 0 && group_findings != 0)
        atomic_or(&block->findings, group_findings);
}
