// Inverse move-to-front, in parallel.
//
// What a chunk of symbols does to the list is a permutation, whatever the list holds. So each chunk is
// decoded from the identity, giving PLACES in its starting list, and composing the chunks' permutations gives
// those lists.
//
// Symbols 0 and 1 are the digits of a run of zeros, and any other is a list index plus one. The k-th digit s
// of a run stands for 2^(k + s) copies of the list's front, whatever the other digits are. So every symbol
// becomes a Repeat: a place, and above it the logarithm of its count.

typedef ushort Repeat;
#define RUN_DIGITS 2
#define MAX_DIGITS 20 // 2^20 copies are too many for a block already, and larger shifts would wrap

#define LIST_WORDS (BYTE_VALUES / 8)
#define COMPOSE_AHEAD 8

INLINE ulong identity_word(uint word) {
    return 0x0706050403020100UL + word * 0x0808080808080808UL;
}

// Drops the byte at `place`, moves those below it up, and puts `incoming` at the bottom.
INLINE ulong push_in(ulong word, uint place, uint incoming) {
    ulong moved = ~0UL >> (56 - 8 * place);
    return (word & ~moved) | ((word << 8 | incoming) & moved);
}

// Most indices are small, so the list's first word is a register. The other words are interleaved with those
// of the group's other items.
INLINE uint move_to_front(ulong *head, local ulong *tail, uint index) {
    uchar entry = *head >> index % 8 * 8;
    if (index >= 8) {
        uint carry = *head >> 56;
        for (uint passed = 1; passed < index / 8; passed++, tail += MTF_ITEMS) {
            ulong word = *tail;
            *tail = word << 8 | carry;
            carry = word >> 56;
        }
        entry = *tail >> index % 8 * 8;
        *tail = push_in(*tail, index % 8, carry);
    }
    *head = push_in(*head, min(index, 7u), entry);
    return entry;
}

INLINE uint digits_before(global const ushort *symbols, uint at) {
    uint digits = 0;
    while (digits < min(at, (uint)MAX_DIGITS) && symbols[at - 1 - digits] < RUN_DIGITS)
        digits++;
    return digits;
}

// An item takes a chunk. Out go a Repeat for each symbol, the chunk's permutation and its length in bytes.
// With no `zero_runs`, symbol 1 is index 0.
kernel GROUP_OF(MTF_ITEMS) void decode_chunks(global const Block *blocks, uint first,
                                              global const ushort *symbols, uint symbol_stride,
                                              uint zero_runs, global Repeat *repeats, global ulong *lists,
                                              global uint *chunk_lengths) {
    local ulong tails[LIST_WORDS - 1][MTF_ITEMS];
    global const Block *block = blocks + first + block_row();
    uint begin = get_global_id(0) * CHUNK;
    if (block->verdict != GOOD || begin >= block->symbols)
        return;
    size_t base = block_row() * symbol_stride, chunk = (base + begin) / CHUNK;
    uint end = min(begin + CHUNK, block->symbols), digits = digits_before(symbols + base, begin), length = 0;

    ulong head = identity_word(0);
    for (uint word = 1; word < LIST_WORDS; word++)
        tails[word - 1][item_id()] = identity_word(word);

    Piece next = load_piece(symbols + base + begin);
    for (uint at = begin; at < end; at += SYMBOLS_A_PIECE) {
        Piece in = next, out = {{0}};
        if (at + SYMBOLS_A_PIECE < end)
            next = load_piece(symbols + base + at + SYMBOLS_A_PIECE);
#pragma unroll
        for (uint i = 0; i < SYMBOLS_A_PIECE; i++) {
            uint symbol = at + i < end ? half_of(in, i) : 0;
            bool digit = zero_runs && symbol < RUN_DIGITS;
            uint log_count = digit ? min(digits + symbol, (uint)MAX_DIGITS) : 0;
            digits = digit ? digits + 1 : 0;
            length += at + i < end ? 1 << log_count : 0;
            uint place = move_to_front(&head, &tails[0][item_id()], (max(symbol, 1u) - 1) % BYTE_VALUES);
            out.words[i / 2] |= (log_count << 8 | place) << i % 2 * 16;
        }
        *(global uint4 *)(repeats + base + at) = as_vector(out);
    }

    chunk_lengths[chunk] = length;
    lists[chunk * LIST_WORDS] = head;
    for (uint word = 1; word < LIST_WORDS; word++)
        lists[chunk * LIST_WORDS + word] = tails[word - 1][item_id()];
}

// A group takes a block, and an item one place of the list. Each chunk's permutation is replaced by the list
// that the chunk starts from.
kernel GROUP_OF(BYTE_VALUES) void compose_lists(global const Block *blocks, uint first,
                                                global const uchar *values, global uchar *lists,
                                                uint symbol_stride) {
    local uchar list[2][BYTE_VALUES];
    size_t index = first + block_row();
    uint chunks = blocks[index].verdict == GOOD ? divide_up(blocks[index].symbols, CHUNK) : 0;
    global uchar *own = lists + block_row() * (symbol_stride / CHUNK) * BYTE_VALUES + item_id();

    uchar value = values[index * BYTE_VALUES + item_id()];
    for (uint chunk = 0; chunk < chunks; chunk += COMPOSE_AHEAD) {
        uchar sources[COMPOSE_AHEAD]; // loaded together, to wait for memory once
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

// A warp takes a block. Each chunk's length is replaced by its offset, and their sum is the block's length.
kernel GROUP_OF(WARP) void sum_chunks(global Block *blocks, uint first, global uint *chunk_lengths,
                                      uint symbol_stride) {
    local uint scratch[WARP];
    global Block *block = blocks + first + block_row();
    uint chunks = block->verdict == GOOD ? divide_up(block->symbols, CHUNK) : 0, length = 0;
    chunk_lengths += block_row() * (symbol_stride / CHUNK);

    for (uint done = 0; done < chunks; done += WARP) {
        uint chunk = done + item_id();
        // Capped, a block's chunks cannot add up to 2^32.
        GroupSum sum =
            group_sum(scratch, chunk < chunks ? min(chunk_lengths[chunk], MAX_LENGTH + 1u) : 0, WARP);
        if (chunk < chunks)
            chunk_lengths[chunk] = length + sum.before;
        length += sum.total;
    }
    barrier(CLK_GLOBAL_MEM_FENCE); // every lane has read the verdict
    if (item_id() == 0 && block->verdict == GOOD) {
        block->length = length;
        block->verdict = length <= MAX_LENGTH && block->origin < length ? GOOD : DAMAGED;
    }
}
