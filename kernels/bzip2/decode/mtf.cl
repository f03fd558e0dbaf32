// Inverse move-to-front, in parallel.
//
// A serial decoder keeps a list of byte values. For each index it outputs the byte at that index, and moves
// it to the front. How a chunk of symbols reorders the list does not depend on what the list holds. So:
//
// 1. decode_chunks decodes every chunk at once, starting from the list 0, 1, ... 255. What comes out is not
//    bytes, but positions in the list that the chunk really starts from. The list that is left at the end is
//    the permutation that the chunk applies.
// 2. compose_lists applies those permutations in order, which gives each chunk's real starting list.
// 3. sum_chunks scans the chunks' lengths, which gives each chunk's offset in the last column.
//
// zeros.cl then looks up the bytes and writes them. Composing permutations is from Weißenberger and Schmidt,
// "Massively Parallel Inverse Block-sorting Transforms for bzip2 Decompression on GPUs", 2024.
//
// Zero runs are decoded along the way. Symbols 0 and 1 are the digits of a run of the index 0, and any other
// symbol is an index plus one. The digit s, when k digits come just before it, stands for 2^(k + s) copies of
// the byte at the front of the list. So every symbol stands for a power of two of copies of one byte.

// Needs: MAX_BLOCK_LENGTH, MTF_CHUNK, MTF_GROUP_SIZE
#include "bzip2/decode/block.cl"
#include "bzip2/decode/chunks.cl"
#include "common/scan.cl"
#include "common/vector.cl"

// A Repeat is what one symbol stands for:
//
//     bits 15 to 8   the base-2 logarithm of the number of copies
//     bits 7 to 0    the position of the byte in its chunk's starting list
typedef ushort Repeat;

// Logarithms are capped at this, because a shift by 32 or more would wrap round. 2^20 copies are already too
// many for a block, so sum_chunks still sees the damage.
#define MAX_LOG_COPIES 20

// A move-to-front list is kept in 64-bit words of eight entries. The entry nearest the front is the lowest
// byte.
//
// This is word n of the list 0, 1, ... 255.
INLINE ulong identity_list_word(uint n) {
    return 0x0706050403020100UL + n * 0x0808080808080808UL;
}

// Removes byte `index` from a word of the list, moves the bytes below it up by one, and puts `incoming`
// lowest.
INLINE ulong shift_into_list_word(ulong word, uint index, uint incoming) {
    ulong kept = ~0xFFUL << (8 * index);
    return (word & kept) | ((word << 8 | incoming) & ~kept);
}

// Most indices are small, so the first word of a work-item's list is a register. The later entries are in
// local memory, in vectors that lie MTF_GROUP_SIZE apart. They are interleaved with those of the other
// work-items, to avoid bank conflicts. Half of the last vector is spare.
#define LIST_VECTORS (BYTE_VALUES / VECTOR_BYTES)

// Sets a work-item's later entries to those of the list 0, 1, ... 255.
INLINE void reset_later(local uint4 *later) {
    for (uint n = 0; n < LIST_VECTORS; n++)
        later[n * MTF_GROUP_SIZE] =
            as_uint4((ulong2)(identity_list_word(2 * n + 1), identity_list_word(2 * n + 2)));
}

// Stores a work-item's whole list.
INLINE void store_list(global ulong2 *to, ulong first_word, local const uint4 *later) {
    ulong previous = first_word;
    for (uint n = 0; n < LIST_VECTORS; n++) {
        ulong2 words = as_ulong2(later[n * MTF_GROUP_SIZE]);
        to[n] = (ulong2)(previous, words.x);
        previous = words.y;
    }
}

// Removes the later entry at `index` and returns it. Those before it move up by one, and `incoming` comes
// first.
INLINE uint shift_into_later(local uint4 *later, uint index, uint incoming) {
    local uint4 *own = later + index / VECTOR_BYTES * MTF_GROUP_SIZE;
    uint within = index % VECTOR_BYTES;
    uint entry = ((local uchar *)own)[within];
    ulong2 words = as_ulong2(*own);
#pragma unroll 2
    for (uint passed = 0; passed < index / VECTOR_BYTES; passed++) {
        uint4 v = later[passed * MTF_GROUP_SIZE];
        later[passed * MTF_GROUP_SIZE] = v << 8 | (uint4)(incoming, v.xyz >> 24);
        incoming = v.w >> 24;
    }
    // s7 is the first word's top byte. A shift would compile to a funnel shift, which Oclgrind lacks.
    ulong second = shift_into_list_word(words.y, within % 8, as_uchar8(words.x).s7);
    ulong first = shift_into_list_word(words.x, min(within, 7u), incoming);
    *own = as_uint4((ulong2)(first, within < 8 ? words.y : second));
    return entry;
}

// Moves the entry at `index` to the front of a work-item's list, and returns it.
INLINE uint move_to_front(ulong *first_word, local uint4 *later, uint index) {
    uint within = min(index, 7u);
    uint entry = (*first_word >> (8 * within)) & 0xFF;
    if (index >= 8)
        entry = shift_into_later(later, index - 8, entry);
    *first_word = shift_into_list_word(*first_word, within, entry);
    return entry;
}

// How many run digits come just before the symbol `at`, up to MAX_LOG_COPIES. A run can span two chunks.
INLINE uint run_digits_before(global const ushort *symbols, uint at) {
    uint digits = 0;
    while (digits < min(at, (uint)MAX_LOG_COPIES) && symbols[interleaved(at - 1 - digits)] < RUN_DIGITS)
        digits++;
    return digits;
}

// A work-item owns one chunk of MTF_CHUNK symbols, and a list of its own. A work-group's work-items share
// only the array that holds their lists.
//
// In: each block's symbols. If `zero_runs` is 0, no symbol is a run digit: each is an index plus one.
// Out: a Repeat for each symbol. For each chunk, its permutation in `lists`, and its length in bytes.
kernel GROUP_OF(MTF_GROUP_SIZE) void decode_chunks(global const BlockState *blocks, uint first_block,
                                                   global const ushort *symbols, uint symbol_stride,
                                                   uint zero_runs, global Repeat *repeats,
                                                   global ulong2 *lists, global uint *chunk_lengths) {
    local uint4 later_vectors[LIST_VECTORS][MTF_GROUP_SIZE];
    local uint4 *later = &later_vectors[0][item_id()];
    global const BlockState *block = blocks + first_block + block_in_launch();
    uint begin = get_global_id(0) * MTF_CHUNK;
    if (block->verdict != BLOCK_GOOD || begin >= block->symbols)
        return;
    size_t base = block_in_launch() * symbol_stride;
    size_t chunk = (base + begin) / MTF_CHUNK;
    uint end = min(begin + MTF_CHUNK, block->symbols);
    uint digits = run_digits_before(symbols + base, begin);
    uint length = 0;

    ulong first_word = identity_list_word(0);
    reset_later(later);

    // Take a vector of symbols at a time. The next is loaded early, to hide the wait for memory.
    symbols += base + interleaved(begin);
    repeats += base + interleaved(begin);
    Vector next = load_vector(symbols);
    for (uint at = begin; at < end; at += VECTOR_USHORTS) {
        Vector in = next;
        Vector out = {{0}};
        symbols += CHUNK_VECTOR_STRIDE;
        if (at + VECTOR_USHORTS < end)
            next = load_vector(symbols);
#pragma unroll
        for (uint i = 0; i < VECTOR_USHORTS; i++) {
            uint symbol = vector_ushort(in, i); // junk past the block's end, whose results nothing uses
            bool is_digit = zero_runs && symbol < RUN_DIGITS;
            uint log_copies = is_digit ? min(digits + symbol, (uint)MAX_LOG_COPIES) : 0;
            digits = is_digit ? digits + 1 : 0;
            length += at + i < end ? 1 << log_copies : 0;
            // Both digits mean the index 0. The remainder keeps even a corrupt symbol inside the list.
            uint position = move_to_front(&first_word, later, (max(symbol, 1u) - 1) % BYTE_VALUES);
            out.words[i / 2] |= (log_copies << 8 | position) << (i % 2 * 16);
        }
        *(global uint4 *)repeats = vector_to_uint4(out);
        repeats += CHUNK_VECTOR_STRIDE;
    }

    chunk_lengths[chunk] = length;
    store_list(lists + chunk * LIST_VECTORS, first_word, later);
}

// compose_lists loads this many permutations together, so that it waits for memory once for all of them.
#define COMPOSE_AHEAD 8

// A work-group owns one block, and goes through its chunks in order. Work-item n owns position n of the list.
//
// In: each block's alphabet, which is its first list, and in `lists` each chunk's permutation.
// Out: in `lists`, in place of each permutation, the list of bytes that the chunk starts from.
kernel GROUP_OF(BYTE_VALUES) void compose_lists(global const BlockState *blocks, uint first_block,
                                                global const uchar *alphabets, global uchar *lists,
                                                uint symbol_stride) {
    local uchar list[2][BYTE_VALUES]; // used in turn, so that one barrier for each chunk is enough
    size_t block_index = first_block + block_in_launch();
    global const BlockState *block = blocks + block_index;
    uint chunks = block->verdict == BLOCK_GOOD ? divide_up(block->symbols, MTF_CHUNK) : 0;
    global uchar *own = lists + block_in_launch() * (symbol_stride / MTF_CHUNK) * BYTE_VALUES + item_id();

    uchar value = alphabets[block_index * BYTE_VALUES + item_id()]; // the byte now at this position
    for (uint chunk = 0; chunk < chunks; chunk += COMPOSE_AHEAD) {
        uchar sources[COMPOSE_AHEAD]; // for each chunk, the position whose byte it moves to this one
#pragma unroll
        for (uint i = 0; i < COMPOSE_AHEAD; i++)
            sources[i] = chunk + i < chunks ? own[(chunk + i) * BYTE_VALUES] : 0;
#pragma unroll
        for (uint i = 0; i < COMPOSE_AHEAD; i++) {
            if (chunk + i < chunks)
                own[(chunk + i) * BYTE_VALUES] = value;
            list[i % 2][item_id()] = value;
            group_sync();
            value = list[i % 2][sources[i]];
        }
    }
}

// A work-group is one warp, and owns one block. It scans WARP chunks at a time, with one for each lane.
//
// In: each chunk's length in bytes.
// Out: in place of each length, the chunk's offset in the last column. In the BlockState, the block's length
// and a verdict: the block is damaged if it is too long, or if its origin is not one of its rows.
kernel GROUP_OF(WARP) void sum_chunks(global BlockState *blocks, uint first_block, global uint *chunk_lengths,
                                      uint symbol_stride) {
    local uint scratch[WARP];
    global BlockState *block = blocks + first_block + block_in_launch();
    uint chunks = block->verdict == BLOCK_GOOD ? divide_up(block->symbols, MTF_CHUNK) : 0;
    uint length = 0;
    chunk_lengths += block_in_launch() * (symbol_stride / MTF_CHUNK);

    for (uint done = 0; done < chunks; done += WARP) {
        uint chunk = done + item_id();
        // The cap keeps a damaged block's sum from overflowing to a length that looks valid.
        uint own_length = chunk < chunks ? min(chunk_lengths[chunk], MAX_BLOCK_LENGTH + 1u) : 0;
        GroupSum sum = group_sum(scratch, own_length, WARP);
        if (chunk < chunks)
            chunk_lengths[chunk] = length + sum.before;
        length += sum.total;
    }
    barrier(CLK_GLOBAL_MEM_FENCE); // every lane must have read the old verdict before it changes
    if (item_id() == 0 && block->verdict == BLOCK_GOOD) {
        block->length = length;
        block->verdict = length <= MAX_BLOCK_LENGTH && block->origin < length ? BLOCK_GOOD : BLOCK_DAMAGED;
    }
}
