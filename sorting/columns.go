package sorting

import (
	"fmt"
	"slices"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/table"
)

// A Column is one key of each row of a table, and the direction in which [ArgsortColumns] sorts by it. It refers to the slice
// that it was made from, and never changes it. The zero Column is not valid.
type Column struct {
	len    int
	fields []table.Field
}

// NumberColumn sorts rows by numbers, in the order of [Sort].
func NumberColumn[K Key](keys []K) Column {
	return Column{len(keys), []table.Field{table.Numbers(keys)}}
}

// StringColumn sorts rows by strings, in the order of [SortStrings].
func StringColumn[S ~string | ~[]byte](keys []S) Column {
	return Column{len(keys), []table.Field{table.Strings(keys)}}
}

// Bytes16Column sorts rows by keys of 16 bytes, such as UUIDs or IPv6 addresses. The first byte is the most significant.
func Bytes16Column[K ~[16]byte](keys []K) Column { return Column{len(keys), table.Bytes16(keys)} }

// TimeColumn sorts rows by instants of any year, whatever their locations. It is the order of [time.Time.Compare], but
// always by the wall clock: readings of the monotonic clock are ignored.
func TimeColumn(times []time.Time) Column { return Column{len(times), table.Times(times)} }

// Descending returns the column with the greatest key first. Rows with equal keys still keep their order.
func (c Column) Descending() Column {
	c.fields = slices.Clone(c.fields)
	for i := range c.fields {
		c.fields[i].Descending = true
	}
	return c
}

// ArgsortColumns returns the positions of a table's rows in sorted order: by the first column, rows that tie by the second,
// and so on. Rows that tie in all columns keep their order. The option [Descending] reverses the direction of every column.
//
// It is an [ErrArgument] if there is no column, or if their lengths differ. Segments, an algorithm and a strategy are an
// [ErrOption].
func ArgsortColumns(columns []Column, opts ...Option) ([]int, error) {
	t, err := tableOf(columns)
	if err != nil {
		return nil, err
	}
	c, err := newPlainCall("columns", t.Len, opts)
	if err != nil {
		return nil, err
	}
	return c.sortTable(t)
}

func tableOf(columns []Column) (table.Table, error) {
	if len(columns) == 0 {
		return table.Table{}, fmt.Errorf("%w: there is no column to sort by", ErrArgument)
	}
	t := table.Table{Len: columns[0].len}
	for i, column := range columns {
		if column.fields == nil {
			return t, fmt.Errorf("%w: column %d is the zero Column", ErrArgument, i)
		}
		if column.len != t.Len {
			return t, fmt.Errorf("%w: column %d has %d rows, and column 0 has %d", ErrArgument, i, column.len, t.Len)
		}
		t.Fields = append(t.Fields, column.fields...)
	}
	return t, nil
}

// sortTable returns the rows in sorted order. It may change t.Fields.
func (c *call) sortTable(t table.Table) ([]int, error) {
	for i := range t.Fields {
		t.Fields[i].Descending = t.Fields[i].Descending != c.Descending
	}
	onHost := func() ([]int, error) { return host.SortTable(c.workers(), t, nil) }
	onDevices := func(on []*gpu.Device) ([]int, error) {
		if t.Len < 2 {
			return onHost()
		}
		order, err := c.multiJob(on, device.Job{}).PlanTable(t).Sort(c.Context)
		return order, c.explain(err)
	}
	if t.Len < warmFrom {
		return c.placeOrder(onlyWhereNamed, onDevices, onHost)
	}
	suits := func(d *gpu.Device) bool {
		return c.worthUploading(t) && c.multiJob([]*gpu.Device{d}, device.Job{}).PlanTable(t).Fits()
	}
	return c.placeOrder(func(placed place.Call, onDevices func([]*gpu.Device) error, onHost func() error) error {
		return placed.RunMeasured(tableWorkload(t.Len), int64(t.Len), c.usefulThreads(), suits, onDevices, onHost)
	}, onDevices, onHost)
}

// worthUploading reports whether the host copies a table's strings in less time than it takes to sort its rows. A device gets
// every byte of a string, whereas the host reads only as many as it needs.
func (c *call) worthUploading(t table.Table) bool {
	var bytes int64
	for _, field := range t.Fields {
		if field.Texts != nil {
			bytes += field.Texts.Size(c.workers())
		}
	}
	return float64(bytes)*copyByte < float64(t.Len)/rowsPerSecond*float64(time.Second)
}
