// Finding where blocks end.
//
// A block ends with the first piece that reaches its boundary, and the boundaries are evenly spaced in the
// text. So every cut can be found at once, given the position of each tile's text.
//
// How much text a tile gives depends on the tiles before it only through its first run, which may have
// started earlier. Each tile is therefore measured as if that run started with the tile, and the scan that
// adds up the lengths corrects them.

// Needs: INPUT_GROUP_SIZE, TILE_SCAN_GROUP_SIZE, LONGEST_PIECE
#include "bzip2/encode/pieces.cl"

// A position at which a block is due to end. The Go type of the same name has the same layout.
typedef struct {
    uint span;
    uint position;
} Boundary;

// The span that a tile belongs to.
INLINE global const InputSpan *span_of_tile(global const InputSpan *spans, uint count, uint tile) {
    while (count > 1) {
        uint step = count / 2;
        if (spans[step].begin <= tile * INPUT_TILE)
            spans += step;
        count -= step;
    }
    return spans;
}

// A work-group owns one tile, and a work-item one chunk.
//
// In: the input and its spans.
// Out: the first three fields of each InputTile.
kernel GROUP_OF(INPUT_GROUP_SIZE) void measure_pieces(global const uchar *input,
                                                      global const InputSpan *spans, uint span_count,
                                                      global InputTile *tiles) {
    local uint scratch[SCRATCH_WORDS(INPUT_GROUP_SIZE)];
    uint index = get_group_id(0);
    InputChunk chunk;
    find_pieces(&chunk, scratch, input, index, span_of_tile(spans, span_count, index)->end, 0);

    global InputTile *tile = tiles + index;
    if (chunk.run_ends && chunk.last_run_end.before == 0)
        tile->first_run_end = item_id() * INPUT_CHUNK + popcount(bytes_before_first(chunk.run_ends)) + 1;
    if (item_id() == 0) {
        tile->length = chunk.text.total;
        tile->last_run_end = chunk.last_run_end.total;
        if (chunk.last_run_end.total == 0)
            tile->first_run_end = 0;
    }
}

// The true length of a tile's text, if `open` bytes of its first piece lie before it.
INLINE uint tile_text_length(global const InputTile *tile, uint open) {
    bool ended = tile->first_run_end != 0;
    uint first_run = ended ? tile->first_run_end : INPUT_TILE;
    uint as_measured = collapsed_length(first_run, ended);
    uint in_truth = collapsed_length(open + first_run, ended) - collapsed_length(open, false);
    return tile->length - as_measured + in_truth;
}

// The offset at which the run that is open after a tile starts, given the same for the tile before.
INLINE uint run_start_after(global const InputTile *tiles, uint tile, uint run_start) {
    return tiles[tile].last_run_end ? tile * INPUT_TILE + tiles[tile].last_run_end : run_start;
}

// A work-group owns one span, and a work-item an equal number of its consecutive tiles.
//
// In: the tiles from measure_pieces.
// Out: the other fields of each InputTile, and each span's text_end.
kernel GROUP_OF(TILE_SCAN_GROUP_SIZE) void place_tiles(global InputSpan *spans, global InputTile *tiles) {
    local uint scratch[SCRATCH_WORDS(TILE_SCAN_GROUP_SIZE)];
    global InputSpan *span = spans + get_group_id(0);
    uint span_first = span->begin / INPUT_TILE, span_end = divide_up(span->end, INPUT_TILE);
    uint per_item = divide_up(span_end - span_first, TILE_SCAN_GROUP_SIZE);
    uint first = span_first + item_id() * per_item, end = min(first + per_item, span_end);

    uint run_start = 0;
    for (uint tile = first; tile < end; tile++)
        run_start = run_start_after(tiles, tile, run_start);
    run_start = max(group_max(scratch, run_start, TILE_SCAN_GROUP_SIZE).before, span->begin);

    uint length = 0;
    for (uint tile = first; tile < end; tile++) {
        uint open = (tile * INPUT_TILE - run_start) % LONGEST_PIECE;
        tiles[tile].open = open;
        tiles[tile].position = length;
        length += tile_text_length(tiles + tile, open);
        run_start = run_start_after(tiles, tile, run_start);
    }
    GroupSum text = group_sum(scratch, length, TILE_SCAN_GROUP_SIZE);

    for (uint tile = first; tile < end; tile++)
        tiles[tile].position += span->overhang + text.before;
    if (item_id() == 0)
        span->text_end = span->overhang + text.total;
}

// The last of a span's tiles whose text starts before a position.
INLINE uint last_tile_before(global const InputTile *tiles, global const InputSpan *span, uint position) {
    uint tile = span->begin / INPUT_TILE;
    for (uint count = divide_up(span->end, INPUT_TILE) - tile; count > 1; count -= count / 2)
        if (tiles[tile + count / 2].position < position)
            tile += count / 2;
    return tile;
}

// Moves a cut forward, a piece at a time, until it reaches a boundary or the offset `end`.
INLINE void advance_cut(Cut *cut, global const uchar *input, uint end, uint boundary) {
    while (cut->position < boundary && cut->offset < end) {
        global const uchar *piece = input + cut->offset;
        uint bytes = 1, most = min(end - cut->offset, (uint)LONGEST_PIECE);
        while (bytes < most && piece[bytes] == piece[0])
            bytes++;
        cut->offset += bytes;
        cut->position += collapsed_length(bytes, true);
    }
}

// A work-group owns one boundary. It takes the tile that gives the last byte of text before the boundary. The
// work-item whose chunk gives that byte finds the cut.
//
// In: the input, and the spans and tiles from place_tiles.
// Out: a cut for each boundary. It is the span's end if the span's text does not go past the boundary.
kernel GROUP_OF(INPUT_GROUP_SIZE) void find_cuts(global const uchar *input, global const InputSpan *spans,
                                                 global const InputTile *tiles,
                                                 global const Boundary *boundaries, global Cut *cuts) {
    local uint scratch[SCRATCH_WORDS(INPUT_GROUP_SIZE)];
    global const InputSpan *span = spans + boundaries[get_group_id(0)].span;
    uint boundary = min(boundaries[get_group_id(0)].position, span->text_end);
    uint tile = last_tile_before(tiles, span, boundary);
    InputChunk chunk;
    find_pieces(&chunk, scratch, input, tile, span->end, tiles[tile].open);

    uint position = tiles[tile].position + chunk.text.before;
    if (position < boundary && boundary <= position + chunk.length) {
        // Start where the chunk's first piece does.
        Cut cut = {tile * INPUT_TILE + item_id() * INPUT_CHUNK - chunk.open,
                   position - collapsed_length(chunk.open, false)};
        advance_cut(&cut, input, span->end, boundary);
        cuts[get_group_id(0)] = cut;
    }
}
