// The splitters: the rows at which the walks of walk.cl start and end. One row in 32 is a splitter.
// Each has a slot, in which its walk stores the bytes that it passes.
//
// Splitters come in clusters of 32 neighbouring rows, with one cluster in each region of SPLITTER_REGION
// rows. Neighbouring rows tend to link to neighbouring rows, so a warp's first loads fall in few cache lines.
// A hashed sample picks the cluster in each region, because the links of periodic data can miss evenly spaced
// splitters for thousands of steps. The sample is salted so that the origin is a splitter.

// Needs: SPLITTER_REGION
#include "bzip2/decode/block.cl"
#include "bzip2/decode/sample.cl"

#define CLUSTER_ROWS 32
#define CLUSTERS_PER_REGION (SPLITTER_REGION / CLUSTER_ROWS)

// The salt that makes the block's origin a splitter.
INLINE uint splitter_salt(global const BlockState *block) {
    return sample_salt_for(block->origin / CLUSTER_ROWS, CLUSTERS_PER_REGION);
}

// How many splitters a block has, counting any that lie past its last row.
INLINE uint splitter_count(global const BlockState *block) {
    return divide_up(block->length, SPLITTER_REGION) * CLUSTER_ROWS;
}

// The slot of the walk that starts at `row`, which must be a splitter.
INLINE uint slot_of_splitter(uint row) {
    return row / SPLITTER_REGION * CLUSTER_ROWS + row % CLUSTER_ROWS;
}

// The inverse of slot_of_splitter.
INLINE uint splitter_of_slot(uint slot, uint salt) {
    return sample_member(slot / CLUSTER_ROWS, CLUSTERS_PER_REGION, salt) * CLUSTER_ROWS + slot % CLUSTER_ROWS;
}

INLINE bool is_splitter(uint row, uint salt) {
    return sample_contains(row / CLUSTER_ROWS, CLUSTERS_PER_REGION, salt);
}
