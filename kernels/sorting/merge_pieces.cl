// Merges the sorted pieces of ranges, in rounds that each double the length of the sorted runs.

#include "sorting/key.cl"
#include "sorting/pieces.cl"
#include "sorting/value.cl"

// Returns how many keys of a sorted run go before a key with this canonical code. If the run comes earlier in
// the input, keys with the same code do too.
INLINE uint count_before(global const Key *run, uint length, Key code, bool is_earlier, Key flip) {
    uint low = 0, high = length;
    while (low < high) {
        uint middle = low + (high - low) / 2;
        Key other = canonical_code_of_key(run[middle], flip);
        if (other < code || (is_earlier && other == code))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// One round, which merges runs of `run_length` keys in pairs. A run that has no partner is copied. Work-group
// p owns piece p. Its work-items take the keys in turn, and find their places by a search in the other run.
kernel void merge_pieces(global const Key *restrict in, global const Value *restrict values_in,
                         global Key *restrict out, global Value *restrict values_out, ulong flip,
                         global const Piece *pieces, uint run_length) {
    Piece piece = pieces[get_group_id(0)];
    uint run = piece.own.start / run_length, first = piece.whole.start + piece.own.start;
    bool is_second = run % 2;
    uint other_start = min((ulong)(run ^ 1) * run_length, (ulong)piece.whole.length);
    uint other_length = min(piece.whole.length - other_start, run_length);
    global const Key *other = in + piece.whole.start + other_start;

    for (uint at = first + item_id(); at < first + piece.own.length; at += get_local_size(0)) {
        Key key = in[at];
        uint others = count_before(other, other_length, canonical_code_of_key(key, flip), is_second, flip);
        uint place = at - is_second * run_length + others;
        out[place] = key;
        WITH_VALUES(values_out[place] = values_in[at]);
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
