// Merges the sorted pieces of ranges, in rounds that each double the length of the sorted runs.
//
// Needs: MERGE_PER_ITEM

#include "common/tile.cl"
#include "sorting/key.cl"
#include "sorting/pieces.cl"
#include "sorting/value.cl"

// Counts, for each of the work-item's keys, how many keys of a sorted run go before it. If the run comes
// earlier in the input, equal keys do too. The searches all take the same steps, so that their loads overlap.
INLINE void count_before(uint *counts, const Key *keys, global const Key *run, uint length, bool is_earlier,
                         Key flip) {
    UNROLL for (uint i = 0; i < MERGE_PER_ITEM; i++) counts[i] = 0;
    for (uint undecided = length; undecided > 0; undecided /= 2) {
        uint step = undecided - undecided / 2;
        UNROLL for (uint i = 0; i < MERGE_PER_ITEM; i++) {
            Key own = canonical_code_of_key(keys[i], flip);
            Key other = canonical_code_of_key(run[counts[i] + step - 1], flip);
            counts[i] += other < own || (is_earlier && other == own) ? step : 0;
        }
    }
}

// One round, which merges runs of `run_length` keys in pairs. A run that has no partner is copied. The grid
// has a column of work-groups for each piece. A work-item owns up to MERGE_PER_ITEM of the piece's keys, and
// finds their places by a search in the other run.
kernel void merge_pieces(global const Key *restrict in, global const Value *restrict values_in,
                         global Key *restrict out, global Value *restrict values_out, ulong flip,
                         global const Piece *pieces, uint run_length) {
    Piece piece = pieces[get_group_id(0)];
    uint items = get_local_size(0), offset = get_group_id(1) * MERGE_PER_ITEM * items + item_id();
    if (offset >= piece.own.length)
        return;
    uint first = piece.whole.start + piece.own.start + offset, left = piece.own.length - offset;
    // Past the piece's end its last key stands in, so that the searches need no condition.
    Key keys[MERGE_PER_ITEM];
    UNROLL for (uint i = 0; i < MERGE_PER_ITEM; i++) keys[i] = in[first + min(i * items, left - 1)];

    uint run = piece.own.start / run_length;
    bool is_second = run % 2;
    uint other_start = min((ulong)(run ^ 1) * run_length, (ulong)piece.whole.length);
    uint other_length = min(piece.whole.length - other_start, run_length);
    uint others[MERGE_PER_ITEM];
    count_before(others, keys, in + piece.whole.start + other_start, other_length, is_second, flip);

    UNROLL for (uint i = 0; i < MERGE_PER_ITEM; i++) {
        uint at = first + i * items, place = at - is_second * run_length + others[i];
        if (i * items < left) {
            out[place] = keys[i];
            WITH_VALUES(values_out[place] = values_in[at]);
        }
    }
}

// Work-item p describes piece p of consecutive ranges of `range_length` keys, as a piece and as a range.
kernel void cut_into_pieces(uint range_length, uint piece_length, uint count, global Piece *pieces,
                            global KeyRange *ranges) {
    uint p = get_global_id(0), per_range = divide_up(range_length, piece_length);
    if (p >= count)
        return;
    KeyRange whole = {p / per_range * range_length, range_length};
    uint start = p % per_range * piece_length, length = min(range_length - start, piece_length);
    pieces[p] = (Piece){whole, {start, length}};
    ranges[p] = (KeyRange){whole.start + start, length};
}
