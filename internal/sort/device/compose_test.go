package device

import (
	"reflect"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/primitive"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// waits counts the calls during f in which the host waits for a queue. No other test may be using the driver.
func waits(f func()) (count int) {
	defer cl.PlantFaults(func(call string) bool {
		if call == "clFinish" || call == "clWaitForEvents" {
			count++
		}
		return false
	})()
	f()
	return count
}

// One queue fills a buffer, scans it into multiples of a large number, sorts those with their positions, and sorts the
// positions back. The two sorts share their scratch.
func TestFillScanAndTwoSortsShareAQueue(t *testing.T) {
	d := gputest.Device(t)
	const n, factor = 700, 0x9e3779b1
	wantKeys, wantValues := make([]uint32, n), make([]uint32, n)
	for i := range wantKeys {
		wantKeys[i], wantValues[i] = uint32(i)*factor, uint32(i)
	}
	slices.Sort(wantKeys)
	slices.Reverse(wantValues)

	for _, c := range []struct {
		name      string
		job       Job
		wantWaits bool
	}{
		{"radix without a survey", Job{Algorithm: Radix, NoSurvey: true}, false},
		{"radix with a survey", Job{Algorithm: Radix}, true},
		{"bitonic", Job{Algorithm: Bitonic}, false},
		{"quick", Job{Algorithm: Quick}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			pairsJob := c.job
			pairsJob.Checks = CheckNever // which would wait for their result
			pairsJob.Len, pairsJob.Order, pairsJob.Tuning = n, key.OrderOf[uint32](false), &shrunken
			aloneJob := pairsJob
			aloneJob.Order.Descending = true
			pairsJob.ValueSize, pairsJob.Numbered = wordSize, true
			pairs, alone := mustPlan(t, d, pairsJob), mustPlan(t, d, aloneJob)

			sizes := pairs.Scratch.Max(alone.Scratch)
			buffers, err := d.Account(0).Alloc(t.Context(), append(sizes.List(), wordBytes(n), wordBytes(n), primitive.ScanScratch)...)
			if err != nil {
				t.Fatal(err)
			}
			defer buffers.Release()
			scratch, own := sizes.Assign(buffers), buffers[len(sizes.List()):]
			keys, values, chunkSums := own[0], own[1], own[2]

			q := d.Queue()
			waited := waits(func() {
				q.Fill(keys, 0, wordBytes(n), factor)
				primitive.Scan(q, keys, n, chunkSums)
				pairs.Enqueue(q, Data{Keys: keys, Values: values}, scratch)
				alone.Enqueue(q, Data{Keys: values}, scratch)
			})
			gotKeys, gotValues := readWords(q, keys, n), readWords(q, values, n)
			if err := q.Close(); err != nil || !slices.Equal(gotKeys, wantKeys) || !slices.Equal(gotValues, wantValues) {
				t.Errorf("a wrong result, or the error %v", err)
			}
			if (waited > 0) != c.wantWaits {
				t.Errorf("the host waited %d times", waited)
			}
		})
	}
}

func TestScratchListsEachFieldOnce(t *testing.T) {
	var sizes ScratchSizes
	var want []int64
	fields := reflect.ValueOf(&sizes).Elem()
	for i := range fields.NumField() {
		fields.Field(i).SetInt(int64(i + 1))
		want = append(want, int64(i+1))
	}
	if got := sizes.List(); !slices.Equal(got, want) {
		t.Errorf("got the sizes %v, want %v", got, want)
	}
}
