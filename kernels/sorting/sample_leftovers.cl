// Lists the work that sample_finish.cl leaves undone. There are two kinds:
//   - A leaf of several tiles, which chance or a misleading sample has made too long. Its tiles are pieces
//     for merge_pieces.cl, unless all its keys are equal.
//   - A tile with values whose keys do not fit into words together with their positions. It is a range for
//     sort_ranges.cl.

#include "sorting/pieces.cl"
#include "sorting/stable_words.cl"
#include "sorting/strips.cl"
#include "sorting/value.cl"

// The host sets this to zero, and reads it afterwards.
typedef struct {
    uint tiles;          // how many are not empty
    uint ranges, pieces; // the lengths of the two lists
    uint longest_leaf;   // of those that have pieces
} LeftoverCounts;

// Work-item t looks at tiles[t]. The empty tiles come last.
kernel void list_leftovers(global const NodeTile *tiles, uint slots, global const uint *leaf_starts,
                           global const Key *splitters, uint leaves_per_root, ulong flip,
                           global KeyRange *ranges, global Piece *pieces, global LeftoverCounts *counts) {
    uint t = get_global_id(0);
    if (t >= slots || tiles[t].length == 0)
        return;
    if (t + 1 == slots || tiles[t + 1].length == 0)
        counts->tiles = t + 1;
    NodeTile tile = tiles[t];
    LeafBounds bounds = leaf_bounds(splitters, tile.node, leaves_per_root);
    if (bounds.least == bounds.greatest)
        return;
    if (HAS_VALUES && !words_hold_keys(bounds.least, bounds.greatest, flip))
        ranges[atomic_inc(&counts->ranges)] = (KeyRange){tile.place, tile.length};

    uint earlier = tile.start - leaf_starts[tile.node];
    uint leaf_length = leaf_starts[tile.node + 1] - leaf_starts[tile.node];
    if (leaf_length > tile.length) {
        pieces[atomic_inc(&counts->pieces)] =
            (Piece){{tile.place - earlier, leaf_length}, {earlier, tile.length}};
        atomic_max(&counts->longest_leaf, leaf_length);
    }
}
