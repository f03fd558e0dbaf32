// The start of a round with pivot keys: each open rotation is compared with the pivot of its range, which is
// the range's first entry. Most matches are short, and one work-item finds their end. A few run for hundreds
// of kilobytes, and would keep the whole device waiting for that work-item. Those are listed, and a second
// kernel shares each among a team of work-items.
//
// Both kernels can be launched with any number of work-groups for each block.
//
// Needs: LONG_MATCH, LARGEST_MATCH_TEAM

#include "bzip2/encode/bwt/lists.cl"

// Returns the match, as rotations.cl describes it, if it ends in the words `offset` bytes after two
// positions. Otherwise it returns a match as long as the reach.
INLINE uint match_ending_at(Rotations r, uint position, uint pivot, uint offset) {
    ulong own = text_word(r, wrap_position(position + offset, r.length));
    ulong other = text_word(r, wrap_position(pivot + offset, r.length));
    return own == other ? full_match(r) : 2 * (offset + (uint)clz(own ^ other) / 8) + (own > other);
}

// A listed match packs three numbers of POSITION_BITS bits.
INLINE ulong listed_match(uint position, uint pivot, uint row) {
    return position | (ulong)pivot << POSITION_BITS | (ulong)row << 2 * POSITION_BITS;
}

// Compares the first LONG_MATCH bytes, and lists the match if it may go on.
INLINE void start_match(Rotations r, uint entry, uint pivot_entry, uint row, global ulong *list) {
    uint position = entry_position(entry), pivot = entry_position(pivot_entry), match = full_match(r);
    for (uint offset = 0; offset < min(r.reach, (uint)LONG_MATCH) && match == full_match(r);
         offset += KEY_BYTES)
        match = match_ending_at(r, position, pivot, offset);
    r.matches[row] = match;
    if (match == full_match(r) && r.reach > LONG_MATCH && position != pivot)
        list[atomic_inc(&r.state->long_matches)] = listed_match(position, pivot, row);
}

// A work-group starts the matches of the rows from `first` to `end`, in the range that starts at row `range`.
INLINE void start_range_matches(Rotations r, global const uint *entries, uint range, uint first, uint end,
                                global ulong *list) {
    for (uint row = first + item_id(); row < end; row += get_local_size(0))
        start_match(r, entries[row], entries[range], row, list);
}

// A work-item takes one entry at a time, from the lists of all three kinds of range.
kernel void start_matches(ROTATION_PARAMETERS, global const ShortEntry *short_list,
                          global const MediumRange *ranges, global const SplitChunk *chunks,
                          global const uint *entries, global ulong *list) {
    Rotations r = BLOCK_ROTATIONS(true);
    if (r.reach == 0)
        return;
    uint rows = block_offset(stride, 1);
    for (uint i = get_global_id(0); i < r.state->short_entries; i += get_global_size(0)) {
        ShortEntry e = short_list[rows + i];
        uint pivot = short_list[rows + i - short_range_index(e)].entry;
        start_match(r, e.entry, pivot, short_entry_row(e), list + rows);
    }
    for (uint i = get_group_id(0); i < r.state->medium_ranges; i += get_num_groups(0)) {
        MediumRange range = ranges[block_offset(stride, MEDIUM_SPACING) + i];
        start_range_matches(r, entries + rows, range.row, range.row, range.row + range.size, list + rows);
    }
    for (uint i = get_group_id(0); i < r.state->chunks; i += get_num_groups(0)) {
        SplitChunk chunk = chunks[block_offset(stride, CHUNK_SPACING) + i];
        uint first = chunk.row + chunk.offset;
        start_range_matches(r, entries + rows, chunk.row, first, first + chunk_size(chunk), list + rows);
    }
}

// How many words a member of a team compares at a time, so that their loads overlap.
#define MATCH_STEP_WORDS 4

// A member of a team compares every word whose number, modulo the team's size, is its own. It stops when it
// learns that the match has ended before its next word. It returns how many words it compared.
INLINE uint finish_match(Rotations r, ulong listed, uint member, uint team) {
    uint position = entry_position(listed), pivot = entry_position(listed >> POSITION_BITS);
    global uint *result = &r.matches[listed >> 2 * POSITION_BITS];
    uint offset = LONG_MATCH + member * KEY_BYTES, match = full_match(r), words = 0;
    for (; offset < match / 2; words += MATCH_STEP_WORDS) {
#pragma unroll
        for (uint k = 0; k < MATCH_STEP_WORDS; k++) {
            match = min(match, match_ending_at(r, position, pivot, min(offset, r.reach - KEY_BYTES)));
            offset += team * KEY_BYTES;
        }
        match = min(match, atomic_min(result, match));
    }
    return words;
}

// The block's work-items form teams, which are larger the fewer the listed matches are.
kernel void finish_matches(ROTATION_PARAMETERS, global const ulong *list) {
    Rotations r = BLOCK_ROTATIONS(true);
    uint count = r.state->long_matches;
    if (count == 0)
        return;
    uint items = get_global_size(0), steps = r.reach / (MATCH_STEP_WORDS * KEY_BYTES);
    uint wanted = clamp(min(items / count, steps / 4), 1u, (uint)LARGEST_MATCH_TEAM);
    uint team = 1 << (31 - clz(wanted)), words = 0;
    for (uint i = get_global_id(0) / team; i < count; i += items / team)
        words += finish_match(r, list[block_offset(stride, 1) + i], get_global_id(0) % team, team);
    if (words > 0)
        atomic_add(&r.state->words_compared, words);
}
