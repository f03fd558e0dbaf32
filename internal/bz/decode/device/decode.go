package device

import (
	"context"
	"errors"

	"github.com/blocksort/blocksort/internal/gpu"
)

// Decode runs one batch, and delivers the candidates of each span in order. It may stop early in any span, when the
// batch or the span's client has no more room. If the first span's client has room, that span makes progress unless
// other batches hold the memory for its output.
//
// Every Result that it delivers lies within its span and its Output, even if the device is faulty.
func (e *Engine) Decode(ctx context.Context, spans []Span) error {
	var input, expected int64
	for _, span := range spans {
		input += span.Size()
		expected += span.Expected
	}
	return e.withBatch(ctx, input, expected, func(b *batch) error { return newDecoding(b, spans).run() })
}

// A decoding is one call of Decode. It takes the spans' candidates through a batch's stages and back to the clients.
//
// The later stages need more memory for each block, and how much is known only from the stage before. So all the
// candidates go through the first Huffman pass together, but then go on in as many rounds as it takes for their
// symbols to fit. Each round of symbols is cut into rounds whose texts fit, and each of those into rounds whose output
// fits. The parameters `symbols` and `texts` below are the first two kinds of round.
type decoding struct {
	batch  *batch
	input  *batchInput
	ticket ticket
}

func newDecoding(b *batch, spans []Span) *decoding {
	return &decoding{batch: b, input: newBatchInput(spans, b.capacity)}
}

func (d *decoding) run() error {
	b, admission := d.batch, d.batch.engine.admission
	d.ticket = admission.join()
	defer admission.leave(d.ticket)

	if err := d.findCandidates(); err != nil {
		return err
	}
	all := round{count: len(b.blocks)}
	b.writeStates(all)
	b.uploadCRCTables()
	b.readHeaders(all)
	b.findSymbolGroups(all)
	if err := b.readStates(all, Huffman); err != nil {
		return err
	}

	admission.await(d.ticket, b.tuning.Admitted)
	err := b.inRounds(all, b.fitWorkspace(symbolStride), d.runSymbolRound)
	if errors.Is(err, errNoOutputMemory) {
		return nil // the clients will ask again for what was not delivered
	}
	return err
}

// findCandidates uploads the input, and gives the batch a block for each candidate that it has room for.
func (d *decoding) findCandidates() error {
	// Each thread of an upload takes one of the device's pinned staging buffers. The workers share this many threads,
	// which leaves some buffers for downloads.
	const threadsOfAllWorkers = 24
	b := d.batch
	spread := gpu.Spread{Threads: min(threadsOfAllWorkers/b.plan.Workers, gpu.UsualSpread.Threads), Piece: gpu.StagingSize / 2}
	if err := b.input.UploadFrom(b.ctx, 0, d.input.size, spread, d.input.copyTo); err != nil {
		return err
	}
	magics, searched, err := b.findMagics(d.input.size)
	if err != nil {
		return err
	}
	b.blocks = d.input.listCandidates(magics, searched, blocksFor(b.capacity))
	return nil
}

// runSymbolRound runs the remaining stages on a round whose symbols fit the workspace.
func (d *decoding) runSymbolRound(symbols round) error {
	if !d.input.anyWantedFrom(symbols.first) {
		return nil
	}
	b := d.batch
	b.decodeSymbols(symbols)
	b.inverseMTF(symbols, withZeroRuns)
	if err := b.readStates(symbols, MoveToFront); err != nil {
		return err
	}
	return b.inRounds(symbols, b.fitWorkspace(textStride), func(texts round) error { return d.runTextRound(symbols, texts) })
}

// runTextRound runs the remaining stages on the part of a round of symbols whose texts fit the workspace.
func (d *decoding) runTextRound(symbols, texts round) error {
	if !d.input.anyWantedFrom(texts.first) {
		return nil
	}
	b := d.batch
	b.expandZeros(symbols, texts)
	b.inverseBWT(texts)
	b.measureRuns(texts)
	if err := b.readStates(texts, ByteRuns); err != nil {
		return err
	}
	return b.inRounds(texts, d.layOutOutput, func(r round) error { return d.runOutputRound(texts, r) })
}

// runOutputRound runs the last stages on the part of a round of texts that layOutOutput has put in one output, and
// delivers the results.
func (d *decoding) runOutputRound(texts, r round) error {
	if !d.input.anyWantedIn(r) {
		return nil
	}
	output, err := d.newOutput(r)
	if err != nil {
		return err
	}
	defer output.Release()
	b := d.batch
	b.writeStates(r)
	b.expandRuns(texts, r, output.Buffer)
	b.checkCRCs(r, output.Buffer)
	if err := b.readStates(r, CRC); err != nil {
		return err
	}
	output.Buffer.AllowEviction()
	d.deliver(r, output)
	return nil
}
