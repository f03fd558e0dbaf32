// Finding the pieces of byte runs in a tile of input.
//
// A run is cut into pieces of LONGEST_PIECE bytes, counted from its start. The text has a piece's first
// RUN_THRESHOLD bytes, which we call literals. If there are that many, a count of the other bytes follows. We
// let the piece's last byte give that count, so each byte of input gives 0, 1 or 2 bytes of text.
//
// What it gives depends only on the next byte, and on how far into its piece it is. A work-item compares
// neighbouring bytes to find the ends of runs in its chunk, and a scan tells it where the last run before the
// chunk ended. The rest is arithmetic on masks, in which bit i stands for the chunk's byte i.

// Needs: INPUT_GROUP_SIZE, LONGEST_PIECE
#include "bzip2/encode/input.cl"
#include "common/scan.cl"

#define INPUT_CHUNK_WORDS (INPUT_CHUNK / 4)

// What a work-item knows about its chunk.
typedef struct {
    uint words[INPUT_CHUNK_WORDS];

    uint run_ends;         // the last byte of each run
    GroupMax last_run_end; // as in InputTile: the last before the chunk, and the last of the tile
    uint open;             // how many bytes of the chunk's first piece lie before the chunk
    uint piece_ends;       // the last byte of each piece
    uint literals;         // the bytes that are copied to the text
    uint counts;           // the bytes that give a count

    uint length;   // of the chunk's text
    GroupSum text; // the length of the tile's text: before the chunk, and in all
} InputChunk;

// The length of the text that a run's first `bytes` bytes give. `ended` says that the run has no more.
INLINE uint collapsed_length(uint bytes, bool ended) {
    uint rest = bytes % LONGEST_PIECE;
    return bytes / LONGEST_PIECE * (RUN_THRESHOLD + 1) + min(rest, (uint)RUN_THRESHOLD) +
           (ended && rest >= RUN_THRESHOLD);
}

// A mask of a chunk's first n bytes. n may be negative, or more than the chunk has.
INLINE uint first_bytes_mask(int n) {
    return n >= INPUT_CHUNK ? ~0u : (1u << max(n, 0)) - 1;
}

// A mask of the bytes before the first that is in `mask`.
INLINE uint bytes_before_first(uint mask) {
    return ~mask & (mask - 1);
}

// How many bytes there are up to and including the last that is in `mask`.
INLINE uint bytes_through_last(uint mask) {
    return INPUT_CHUNK - clz(mask);
}

// A mask of the four bytes of `word` that differ from the byte after them. Plain shifts in place of
// upsample and mul_hi would become funnel shifts, which Oclgrind lacks.
INLINE uint bytes_unlike_next(uint word, uint next_word) {
    uint difference = word ^ (uint)(upsample(next_word, word) >> 8);
    uint top_bits = (((difference & 0x7F7F7F7F) + 0x7F7F7F7F) | difference) & 0x80808080; // of nonzero bytes
    // The product has bits 7, 15, 23 and 31 side by side, from bit 32 on.
    return mul_hi(top_bits, 0x02040810u) & 0xF;
}

// Loads a chunk's words, and returns a mask of its bytes that differ from the byte after them.
INLINE uint load_input_chunk(InputChunk *chunk, global const uchar *from) {
#pragma unroll
    for (uint i = 0; i < INPUT_CHUNK_WORDS; i += VECTOR_WORDS) {
        Vector v = load_vector(from + 4 * i);
#pragma unroll
        for (uint j = 0; j < VECTOR_WORDS; j++)
            chunk->words[i + j] = v.words[j];
    }
    uint differing = 0, next_word = from[INPUT_CHUNK];
#pragma unroll
    for (int i = INPUT_CHUNK_WORDS - 1; i >= 0; i--) {
        differing = differing << 4 | bytes_unlike_next(chunk->words[i], next_word);
        next_word = chunk->words[i];
    }
    return differing;
}

// Sets the masks that follow from `run_ends` and `open`. `present` has the bytes before the input's end.
INLINE void mark_pieces(InputChunk *chunk, uint present) {
    // A chunk is shorter than a full piece, so only its first piece can be ended by being full.
    uint room = LONGEST_PIECE - chunk->open;
    uint full = room <= INPUT_CHUNK ? 1u << (room - 1) : 0;
    chunk->piece_ends = chunk->run_ends | (full & bytes_before_first(chunk->run_ends) & present);

    // `joined` has the bytes that are in one piece with the next byte, from four bytes before the chunk on.
    uint joined_before = (0xF0 >> min(chunk->open, 4u)) & 0xF;
    ulong joined = (ulong)~chunk->piece_ends << 4 | joined_before;
    uint fourth_or_later = (joined >> 3) & (joined >> 2) & (joined >> 1);
    uint fifth_or_later = fourth_or_later & joined;
    chunk->literals = present & ~fifth_or_later;
    chunk->counts = chunk->piece_ends & fourth_or_later;
}

// Fills in the work-item's chunk of a tile. The whole work-group makes the call. The input is taken to stop
// at the offset `end`, and `open` is as in InputTile.
INLINE void find_pieces(InputChunk *chunk, local uint *scratch, global const uchar *input, uint tile,
                        uint end, uint open) {
    uint start = item_id() * INPUT_CHUNK, offset = tile * INPUT_TILE + start;
    int left = (int)end - (int)offset;
    uint present = first_bytes_mask(left), has_next = first_bytes_mask(left - 1);
    chunk->run_ends = (load_input_chunk(chunk, input + offset) | ~has_next) & present;

    uint last_run_end = chunk->run_ends ? start + bytes_through_last(chunk->run_ends) : 0;
    chunk->last_run_end = group_max(scratch, last_run_end, INPUT_GROUP_SIZE);
    uint run_start = chunk->last_run_end.before;
    chunk->open = (run_start > 0 ? start - run_start : open + start) % LONGEST_PIECE;
    mark_pieces(chunk, present);

    chunk->length = popcount(chunk->literals) + popcount(chunk->counts);
    chunk->text = group_sum(scratch, chunk->length, INPUT_GROUP_SIZE);
}
