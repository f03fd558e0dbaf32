// Running the automaton. A chunk's true first state depends on all of its line before it, but most automata
// soon forget: after a few bytes they are in the same state wherever they began. So each chunk is walked from
// the state that a short run-up gives. After a chunk's first terminator the guess no longer matters.
//
// Needs: SEARCH_HOT_ENTRIES

#include "common/scan.cl"
#include "common/tile.cl"
#include "search/chunk.cl"

// The automaton, as a work-group sees it. The table's first rows are the states that the fewest bytes lead
// to, in which most of a text is walked. They are copied to local memory, which serves a warp's 32 different
// addresses much sooner than the cache does.
typedef struct {
    global const uint *entries;
    local const uint *hot_entries;
    local const uchar *classes;
} Table;

// Moves *state over a vector, and returns the marks of its bytes.
INLINE uint walk_vector(const Table *table, Vector bytes, uint *state) {
    uint marks = 0;
#pragma unroll
    for (uint i = 0; i < VECTOR_BYTES; i++) {
        uint at = *state + table->classes[vector_byte(bytes, i)];
        uint entry = at < SEARCH_HOT_ENTRIES ? table->hot_entries[at] : table->entries[at];
        marks = marks >> MARK_BITS | (entry & ~STATE_MASK);
        *state = entry & STATE_MASK;
    }
    return marks;
}

// Walks the chunk at `text`, writes its marks, and fills in its record but for lines_before.
INLINE void walk_chunk(const Table *table, global const uchar *text, global uint4 *marks,
                       SearchChunk *chunk) {
    uint state = chunk->entry;
    for (uint at = 0; at < SEARCH_CHUNK; at += VECTOR_WORDS * VECTOR_BYTES) {
        // Neighbouring work-items are a cache line apart, so each takes much of its line at once.
        // Mesa 25.0 would miscompile an array of Vectors that is filled by load_vector.
        uint4 bytes[VECTOR_WORDS];
        UNROLL for (uint i = 0; i < VECTOR_WORDS; i++) bytes[i] = ((global const uint4 *)(text + at))[i];
        Vector found;
        UNROLL for (uint i = 0; i < VECTOR_WORDS; i++) {
            found.words[i] = walk_vector(table, vector_from_uint4(bytes[i]), &state);
            uint ends = terminators_in(found.words[i]);
            if (chunk->terminators == 0)
                chunk->head += popcount(~ends & (ends - 1)) / MARK_BITS;
            chunk->terminators += popcount(ends);
        }
        *marks++ = vector_to_uint4(found);
    }
    chunk->exit = state;
}

// A work-item owns one of the `count` chunks that start at the aligned offset `start`, and a work-group a
// tile. They write all the marks, chunks and tiles.
kernel GROUP_OF(SEARCH_TILE) void walk_chunks(global const uchar *restrict text, uint start, uint count,
                                              global const uchar *restrict automaton, uint entry_count,
                                              NamedStates states, global uint4 *marks,
                                              global SearchChunk *chunks, global SearchTile *tiles) {
    global const uint *entries = table_of(automaton);
    local uchar classes[BYTE_VALUES];
    local uint hot_entries[SEARCH_HOT_ENTRIES + 1], exits[SEARCH_TILE], scratch[SCRATCH_WORDS(SEARCH_TILE)];
    for (uint i = item_id(); i < BYTE_VALUES; i += SEARCH_TILE)
        classes[i] = automaton[i];
    for (uint i = item_id(); i < min(entry_count, (uint)SEARCH_HOT_ENTRIES); i += SEARCH_TILE)
        hot_entries[i] = entries[i];
    group_sync();

    Table table = {entries, hot_entries, classes};
    uint c = get_global_id(0);
    SearchChunk chunk = {states.mid_line, 0, 0, 0, 0};
    if (c < count) {
        global const uchar *bytes = text + start + c * SEARCH_CHUNK;
        if (c > 0)
            walk_vector(&table, load_vector(bytes - VECTOR_BYTES), &chunk.entry);
        walk_chunk(&table, bytes, marks + c * (MARK_WORDS / VECTOR_WORDS), &chunk);
    }
    exits[item_id()] = chunk.exit;
    group_sync();

    // One sum has the terminators in its low half, and the wrong guesses in its high half.
    uint is_wrong = item_id() > 0 && chunk.entry != exits[item_id() - 1];
    GroupSum sum = group_sum(scratch, chunk.terminators | is_wrong << 16, SEARCH_TILE);
    chunk.lines_before = sum.before & 0xFFFF;
    if (c < count)
        chunks[c] = chunk;
    if (c == count - 1)
        chunks[count].entry = chunk.exit;
    if (item_id() == 0)
        tiles[get_group_id(0)] = (SearchTile){sum.total & 0xFFFF, sum.total >> 16, 0, 0, {0}};
    end_in_step();
}

// A work-item owns the line that is unfinished at the end of its chunk, if the line starts there. It carries
// the true state through the line's later chunks, and walks one again only if its guess was another state.
// Then it corrects the mark of the line's terminator, or the state at the end of the text.
//
// Some automata never forget, and all their guesses may be wrong. So after `most_redone` chunks the work-item
// gives up, and the line is unsure.
kernel GROUP_OF(SEARCH_TILE) void mend_lines(global const uchar *restrict text, uint start, uint count,
                                             global const uchar *restrict automaton, NamedStates states,
                                             uint most_redone, global uint *marks, global SearchChunk *chunks,
                                             global const SearchTile *tiles) {
    global const uchar *classes = automaton;
    global const uint *table = table_of(automaton);
    uint c = get_global_id(0);
    if (c >= count || chunks[c].terminators == 0)
        return;
    uint state = chunks[c].exit, redone = 0;
    for (c++; c < count; c++) {
        SearchChunk chunk = chunks[c];
        bool is_settled = state == states.matched || state == states.unsure, is_right = state == chunk.entry;
        global const SearchTile *tile = &tiles[c / SEARCH_TILE];
        if (c % SEARCH_TILE == 0 && tile->terminators == 0 &&
            (is_settled || (is_right && tile->wrong_guesses == 0))) {
            c = min(c + SEARCH_TILE, count) - 1;
            state = is_settled ? state : chunks[c].exit;
            continue;
        }
        if (is_right) {
            if (chunk.terminators > 0)
                return;
            state = chunk.exit;
            continue;
        }

        global const uchar *bytes = text + start + c * SEARCH_CHUNK;
        if (!is_settled && ++redone > most_redone) {
            state = states.unsure;
        } else if (!is_settled) {
            for (uint i = 0; i < chunk.head; i++)
                state = table[state + classes[bytes[i]]] & STATE_MASK;
        }
        if (chunk.terminators > 0) {
            uint mark = table[state + classes[bytes[chunk.head]]] >> MARK_SHIFT;
            uint shift = chunk.head % VECTOR_BYTES * MARK_BITS;
            global uint *word = &marks[c * MARK_WORDS + chunk.head / VECTOR_BYTES];
            *word = (*word & ~(MARK_UNSURE << shift)) | mark << shift;
            return;
        }
    }
    chunks[count].entry = state;
}
