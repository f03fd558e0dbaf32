// Choosing what to download. A line is wanted from the terminator before it to its own, so the host can cut
// whole lines out of any row of wanted chunks.

#include "common/scan.cl"
#include "search/chunk.cl"

// What the host needs.
typedef struct {
    uint before, after; // how many lines of context go with a hit
    uint only_unsure;   // it counts the selected lines without seeing them, so only unsure lines are hits
    uint last_line;     // it needs the unfinished line at the end of the text, even if that is not unsure
    uint most_chunks;   // it downloads no more than this, so a longer range need not be followed to its end
} Wants;

// The buffers that a work-item consults on its way from a hit to the ends of its context.
typedef struct {
    global const uint *marks;
    global const SearchChunk *chunks;
    global SearchTile *tiles;
    uint count; // of the chunks
    Wants wants;
} Walked;

INLINE uint wanted_hits(const Walked *text, uint marks) {
    return text->wants.only_unsure ? unsure_in(marks) : hits_in(marks);
}

// Takes a chunk's terminators from *needed. After a chunk that has a hit none are needed, because its own
// work-item goes on at least as far. That keeps the work linear however much context is wanted.
INLINE void cross_chunk(const Walked *text, uint c, int *needed) {
    uint terminators = text->chunks[c].terminators;
    *needed -= terminators;
    for (uint i = 0; i < MARK_WORDS && terminators > 0 && *needed > 0; i++)
        if (wanted_hits(text, text->marks[c * MARK_WORDS + i]))
            *needed = 0;
}

// Returns the first chunk of the shortest range that ends before `end` and has `needed` terminators.
INLINE uint reach_back(const Walked *text, uint end, int needed) {
    uint c = end;
    while (needed > 0 && c > 0 && end - c <= text->wants.most_chunks) {
        if (c % SEARCH_TILE == 0 && text->tiles[c / SEARCH_TILE - 1].terminators == 0)
            c -= SEARCH_TILE;
        else
            cross_chunk(text, --c, &needed);
    }
    return c;
}

// Returns the end of the shortest range that starts at `first` and has `needed` terminators.
INLINE uint reach_forward(const Walked *text, uint first, int needed) {
    uint c = first;
    while (needed > 0 && c < text->count && c - first <= text->wants.most_chunks) {
        if (c % SEARCH_TILE == 0 && text->tiles[c / SEARCH_TILE].terminators == 0)
            c += SEARCH_TILE;
        else
            cross_chunk(text, c++, &needed);
    }
    return min(c, text->count);
}

INLINE void want_range(const Walked *text, uint first, uint end) {
    while (first < end) {
        uint bit = first % 32, bits = min(32 - bit, end - first);
        atomic_or(&text->tiles[first / SEARCH_TILE].wanted[first % SEARCH_TILE / 32], ~0u >> (32 - bits)
                                                                                                 << bit);
        first += bits;
    }
}

// Wants the hits that end in a chunk, with their context. Returns how many of its lines are selected.
INLINE uint want_hits(const Walked *text, uint c) {
    uint selected = 0;
    int before = 0, after = -1; // the chunk's terminators before its first hit, and after its last if any
    for (uint i = 0; i < MARK_WORDS; i += VECTOR_WORDS) {
        Vector marks = load_vector(&text->marks[c * MARK_WORDS + i]);
#pragma unroll
        for (uint j = 0; j < VECTOR_WORDS; j++) {
            uint word = marks.words[j], ends = terminators_in(word), hits = wanted_hits(text, word);
            selected += popcount(hits_in(word) & ~word);
            if (after < 0)
                before += popcount(ends & ~hits & (hits - 1));
            if (hits)
                after = popcount(ends >> (31 - clz(hits))) - 1;
            else if (after >= 0)
                after += popcount(ends);
        }
    }
    if (after >= 0)
        want_range(text, reach_back(text, c, (int)text->wants.before + 1 - before),
                   reach_forward(text, c + 1, (int)text->wants.after - after));
    return selected;
}

// A work-item owns a chunk, and a work-group a tile. They fill in the rest of the tiles' records. The
// text's first and last lines may be hits too, which only the host can tell, so they are treated as hits.
kernel GROUP_OF(SEARCH_TILE) void want_lines(uint count, NamedStates states, Wants wants,
                                             global const uint *marks, global const SearchChunk *chunks,
                                             global SearchTile *tiles) {
    local uint scratch[SCRATCH_WORDS(SEARCH_TILE)];
    Walked text = {marks, chunks, tiles, count, wants};
    uint c = get_global_id(0), selected = c < count ? want_hits(&text, c) : 0;
    if (c == 0)
        want_range(&text, 0, reach_forward(&text, 0, wants.after + 1));
    if (c == count - 1) {
        tiles[get_group_id(0)].exit = chunks[count].entry;
        bool is_whole = wants.last_line || chunks[count].entry == states.unsure;
        want_range(&text, is_whole ? reach_back(&text, count, wants.before + 1) : c, count);
    }
    selected = group_sum(scratch, selected, SEARCH_TILE).total;
    if (item_id() == 0)
        tiles[get_group_id(0)].selected = selected;
    end_in_step();
}

// The bytes of the text that belong to no chunk: `lead` of them before `start`, and `rest` from `end` on.
typedef struct {
    uint start, end, lead, rest;
} TextEdges;

// A work-item owns one vector of one of the `count` chunks in `list`. All that the host needs goes to `out`:
//
// - the room of one chunk, which ends with the text's lead;
// - the bytes of the chunks;
// - the room of one chunk, which starts with the text's rest;
// - for each chunk its marks, and then its lines_before.
kernel GROUP_OF(SEARCH_TILE) void gather_chunks(global const uchar *text, TextEdges edges,
                                                global const uint *list, uint count, global const uint *marks,
                                                global const SearchChunk *chunks, global uchar *out) {
    uint item = get_global_id(0), place = item / MARK_WORDS, i = item % MARK_WORDS;
    global uchar *bytes = out + SEARCH_CHUNK, *rest = bytes + count * SEARCH_CHUNK;
    if (item < edges.lead)
        out[SEARCH_CHUNK - edges.lead + item] = text[edges.start - edges.lead + item];
    if (item < edges.rest)
        rest[item] = text[edges.end + item];
    if (place >= count)
        return;
    uint c = list[place];
    ((global uint4 *)bytes)[item] =
        vector_to_uint4(load_vector(text + edges.start + c * SEARCH_CHUNK + i * VECTOR_BYTES));
    global uint *notes = (global uint *)(rest + SEARCH_CHUNK) + place * (MARK_WORDS + 1);
    notes[i] = marks[c * MARK_WORDS + i];
    if (i == 0)
        notes[MARK_WORDS] = chunks[c].lines_before;
}
