package multi

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/table"
)

// A TablePlan is a sort of a table of at least two rows.
type TablePlan struct {
	plan  Plan
	table table.Table
	job   device.TableJob
}

// PlanTable plans the sort of a table. It ignores the job's strategy, and all of its device.Job but the Tuning.
func (j Job) PlanTable(t table.Table) TablePlan {
	j.Job, j.Strategy = device.Job{Len: t.Len, Tuning: j.Tuning}, P2P
	job := device.TableJob{Len: t.Len, Tuning: j.Tuning}
	for _, field := range t.Fields {
		if field.Texts != nil {
			job.TextBytes = max(job.TextBytes, field.Texts.Size(j.Workers))
		}
	}
	return TablePlan{Plan{j, 1}, t, job}
}

// Fits reports whether the first device can hold all that the sort needs.
func (p TablePlan) Fits() bool {
	d := p.plan.Devices[0]
	return p.job.Fits(d, d.Account(p.plan.MemoryLimit)) == nil
}

// Sort returns the rows in sorted order. If the first device cannot do it all, the host breaks the ties, and has the devices
// sort the long ones in chunks.
func (p TablePlan) Sort(ctx context.Context) ([]int, error) {
	if p.Fits() {
		order, err := p.sortOnDevice(ctx)
		if !errors.Is(err, device.ErrTooDeep) && !errors.Is(err, gpu.ErrNoMemory) {
			return order, caller.Surface(err)
		}
	}
	return host.SortTable(p.plan.Workers, p.table, func(words []int64) error { return p.sortWords(ctx, words) })
}

// sortOnDevice uploads one column at a time, and only as long as some rows tie.
func (p TablePlan) sortOnDevice(ctx context.Context) (order []int, err error) {
	d := p.plan.Devices[0]
	s, err := p.job.Start(ctx, d, d.Account(p.plan.MemoryLimit))
	if err != nil {
		return nil, err
	}
	defer s.Close()
	for fields := p.table.Fields; len(fields) > 0 && s.Tied() && err == nil; {
		if fields[0].Texts != nil {
			err = p.byStrings(ctx, s, fields[0], len(fields) == 1)
			fields = fields[1:]
		} else {
			packed := table.Pack(p.plan.Workers, table.Table{Len: p.table.Len, Fields: fields})
			err = p.byCodes(ctx, s, packed, packed.Fields() == len(fields))
			fields = fields[packed.Fields():]
		}
	}
	if err != nil {
		return nil, err
	}
	err = p.plan.step(ctx, Download, d, func() (err error) {
		order, err = s.Order()
		return err
	})
	// The device has had one column at a time, so only the host can check the rows.
	if err == nil && !d.Trusted() && !p.table.IsOrder(p.plan.Workers, order) {
		return nil, d.Fault(errors.New("the sort failed its check: the rows are out of order"))
	}
	return order, err
}

func (p TablePlan) byCodes(ctx context.Context, s *device.TableSort, packed table.Packed, last bool) error {
	const codeSize = 8
	if packed.Width == 0 {
		return nil
	}
	words, _ := s.Column()
	upload := func() error {
		return words.UploadFrom(ctx, 0, codeSize*int64(p.table.Len), gpu.UsualSpread, func(piece []byte, at int64) {
			packed.Write(piece, int(at/codeSize))
		})
	}
	return p.uploadAndSort(ctx, upload, func() error { return s.ByCodes(ctx, packed.Width, last) })
}

func (p TablePlan) byStrings(ctx context.Context, s *device.TableSort, field table.Field, last bool) error {
	words, text := s.Column()
	upload := func() error {
		joined := field.Texts.Join(p.plan.Workers)
		if err := words.Upload(ctx, 0, gpu.Bytes(joined.Offsets)); err != nil {
			return err
		}
		return text.UploadFrom(ctx, 0, joined.Offsets[p.table.Len], gpu.UsualSpread, joined.Write)
	}
	return p.uploadAndSort(ctx, upload, func() error { return s.ByStrings(ctx, field.Descending, last) })
}

func (p TablePlan) uploadAndSort(ctx context.Context, upload, sort func() error) error {
	if err := p.plan.step(ctx, Upload, p.plan.Devices[0], upload); err != nil {
		return err
	}
	return p.plan.step(ctx, Sort, p.plan.Devices[0], sort)
}

// sortWords has the devices sort the words of a tie for host.SortTable. That uses the words as indexes, so the result is
// checked under any driver.
func (p TablePlan) sortWords(ctx context.Context, words []int64) error {
	job := p.plan.Job
	job.Job = device.Job{Algorithm: device.Radix, Len: len(words), Order: key.OrderOf[int64](false), Tuning: job.Tuning}
	job.Strategy = Heterogeneous // which never reports lost data; the words are not the caller's
	plan, err := job.Plan()
	if err != nil {
		return err
	}
	before, _ := p.inspect(words)
	if err := plan.Sort(ctx, Slices{Keys: gpu.Bytes(words)}); err != nil {
		return err
	}
	if after, sorted := p.inspect(words); after != before || !sorted {
		return fmt.Errorf("%w: a sort of %d rows gave a wrong result", gpu.ErrDevice, len(words))
	}
	return nil
}

// inspect returns a hash of the words that does not depend on their order, and whether they are sorted.
func (p TablePlan) inspect(words []int64) (hash uint64, sorted bool) {
	const multiplier = 0x9e3779b97f4a7c15
	var total atomic.Uint64
	var unsorted atomic.Bool
	p.plan.Workers.EachChunk(len(words), func(_, start, end int) {
		var sum uint64
		for _, word := range words[start:end] {
			high, low := bits.Mul64(uint64(word), multiplier)
			sum += high ^ low
		}
		total.Add(sum)
		unsorted.CompareAndSwap(false, !slices.IsSorted(words[max(start-1, 0):end]))
	})
	return total.Load(), !unsorted.Load()
}
