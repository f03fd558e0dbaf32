// What the search's kernels share. They find the selected lines of a text with an automaton's table, in four
// launches:
//
// 1. walk_chunks walks all chunks at once, each from a guess at the state in which it starts.
// 2. mend_lines corrects the lines for which a guess was wrong.
// 3. want_lines finds the chunks that the host needs: those of the hits, and of their context.
// 4. gather_chunks puts these side by side, for one download.
//
// Each byte gets a mark of two bits, which says whether it ends a line, and whether that line is selected.
// A hit is a line whose mark is MARK_SELECTED or MARK_UNSURE. The host decides the unsure ones, and also the
// text's first line, which began before the text did.
//
// Needs: SEARCH_CHUNK, SEARCH_TILE

#include "common/vector.cl"

// As in package automaton. A table's entry has a mark in its top two bits, and the next state in the others.
#define MARK_SELECTED 2u
#define MARK_UNSURE 3u
#define MARK_BITS 2
#define MARK_SHIFT (32 - MARK_BITS)
#define STATE_MASK ((1u << MARK_SHIFT) - 1)

// A word holds the marks of one vector, with the first byte's in its lowest bits.
#define MARK_WORDS (SEARCH_CHUNK / VECTOR_BYTES)
#define LOW_MARK_BITS 0x55555555u

// These three return the low bit of each of a word's marks that is of their kind.

INLINE uint terminators_in(uint marks) {
    return (marks | marks >> 1) & LOW_MARK_BITS;
}

INLINE uint hits_in(uint marks) {
    return marks >> 1 & LOW_MARK_BITS;
}

INLINE uint unsure_in(uint marks) {
    return marks & hits_in(marks);
}

// An automaton's buffer has the class of each byte value, and then its table.
INLINE global const uint *table_of(global const uchar *automaton) {
    return (global const uint *)(automaton + BYTE_VALUES);
}

// The states that the kernels need to know. The last two stay as they are to the end of a line.
typedef struct {
    uint mid_line, matched, unsure;
} NamedStates;

// What walk_chunks found in SEARCH_CHUNK bytes. After the last chunk's record there is one more, whose
// `entry` is the state at the end of the text.
typedef struct __attribute__((aligned(VECTOR_BYTES))) {
    uint entry;         // the guess at the state before its first byte
    uint exit;          // the state after its last; right if it has a terminator, or if `entry` is right
    ushort terminators; // how many it has
    ushort head;        // how many bytes come before the first
    uint lines_before;  // how many terminators the earlier chunks of its tile have
} SearchChunk;

// SEARCH_TILE consecutive chunks. Tiles let a work-item cross a long line in few steps.
typedef struct {
    uint terminators;
    uint wrong_guesses;            // how many of its chunks' entries differ from the exit before them in it
    uint selected;                 // how many of its marks are MARK_SELECTED
    uint exit;                     // in the last tile, the state at the end of the text
    uint wanted[SEARCH_TILE / 32]; // a bit for each chunk that the host needs
} SearchTile;
